"""A search that starts from an adapted pipeline, and tunes its candidates under its heads."""

import json
from xml.etree import ElementTree

import pytest
import spacy
import tiny
import torch

from spacy_clbt import ClbtError, adapt_pipeline
from spacy_clbt.pipeline.saving import save_pipeline
from spacy_clbt.search import loop, offering
from spacy_clbt.search.loop import Search
from spacy_clbt.search.masking import set_mask
from spacy_clbt.search.start import read_the_mean
from spacy_clbt.search.trainer import Trainer
from spacy_clbt.training.checkpoint import Checkpoint

TEXT = "Ana likes tea and Luis reads the books of Ana. They don't know."


@pytest.fixture(autouse=True)
def known_times(monkeypatch):
    """Seconds for the sources adapted, characters, other and words, in place of a clock's."""
    monkeypatch.setattr(loop, "time_sources", lambda nlp, sentences: [2.0, 0.5, 4.0, 0.25])


@pytest.fixture(scope="module")
def start(pipeline, tmp_path_factory):
    with pytest.warns(UserWarning, match="licence"):
        nlp = adapt_pipeline(pipeline, tiny.TREEBANK, epochs=2)
    save_pipeline(nlp, folder := tmp_path_factory.mktemp("start") / "adapted", "")
    return folder


@pytest.fixture
def config(start, encoder):
    config = tiny.search_config({"other": {"name": encoder, "layers": [3], "tune": 1}})
    config["paths"]["tuned"] = str(start)
    return config.merge({"search": {"steps": 6}})


def tried(search):
    return [" ".join(search.record.names(step.mask)) for step in search.record.steps]


def test_each_encoder_is_tried_alone_and_no_mask_is_trained_twice(config, tmp_path, monkeypatch):
    masks = []
    monkeypatch.setattr(
        Trainer, "run_step", lambda _, n, mask, start: masks.append(mask) or (sum(mask), start)
    )
    search = Search(config.merge({"search": {"steps": 30}}), tmp_path)
    search.run()
    assert tried(search)[:3] == ["adapted", "other", "adapted other"]
    assert len(masks) == len(set(masks)) == len(set(tried(search))) < 30
    assert len(set(tried(search)[:8])) == 8
    assert all("adapted" in names or "other" in names for names in tried(search))
    picture = ElementTree.parse(tmp_path / "speed.svg")
    dots, names = picture.findall("{*}circle"), picture.findall("{*}text")[-len(masks) :]
    assert len(dots) == len({name.get("y") for name in names}) == len(masks)
    assert names[0].text == "4.00 adapted + characters + other + words (chosen)"
    assert dots[-1].get("fill") != dots[0].get("fill")  # No dot hides the chosen one.


def test_start_is_paired_with_each_encoder_and_weighs_half(config, start, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "time_sources", lambda nlp, sentences: [1.0] * 5)
    config["search"]["encoders"] = {name: {"pipeline": str(start)} for name in "ab"}
    search = Search(config, tmp_path)
    opening = [" ".join(search.record.names(mask)) for mask in search.opening_masks()]
    assert opening == ["adapted", "a", "b", "a adapted", "adapted b", "a adapted b"]
    weight = search.nlp.get_pipe("dep_graph").network.project.weight
    width, before = search.nlp.get_pipe("a").encoder.width, weight.clone()
    set_mask(search.nlp, (True,) * 5)
    read_the_mean(search.nlp)
    shares = torch.tensor([0.25, 0.5, 0.25]).repeat_interleave(width)
    torch.testing.assert_close(weight[:, : 3 * width], before[:, : 3 * width] * shares)


def test_where_nothing_gains_the_result_parses_as_the_start(config, start, tmp_path):
    config["search"]["source_price"] = 100.0
    config["training"]["optimizer"]["learn_rate"]["initial_rate"] = 1.0  # Training only harms.
    search = Search(config, tmp_path)
    search.run()
    save_pipeline(search.finish()[0], tmp_path / "best", "")
    best = spacy.load(tmp_path / "best")
    assert best.pipe_names == ["clbt_segmenter", "adapted", "dep_graph"]
    assert best(TEXT)._.conllu == spacy.load(start)(TEXT)._.conllu


def test_parser_begins_with_the_mean_of_the_encoders_in_the_starts_space(config, start, tmp_path):
    def projected(nlp):
        doc, parser = nlp(TEXT, disable=["dep_graph"]), nlp.get_pipe("dep_graph")
        return parser.network.project(torch.from_numpy(parser.embedder.predict([doc])[0]))

    config["search"]["encoders"] = {"other": {"pipeline": str(start)}}
    config["paths"]["train"] = str(tiny.SAMPLE / "en-train.conllu")
    nlp, wanted = Search(config, tmp_path).nlp, projected(spacy.load(start))
    set_mask(nlp, (True,) * 4)
    read_the_mean(nlp)
    assert (projected(nlp) - wanted).norm() < 0.05 * wanted.norm()


def test_candidate_is_tuned_once_and_resumes(config, encoder, tmp_path, monkeypatch, capsys):
    def weights(folder):
        return Search(config, folder).nlp.get_pipe("other").encoder.transformer.state_dict()

    def killed(self, step, state):
        save(self, step, state)
        if step == 3:
            raise KeyboardInterrupt

    unbroken, save = weights(tmp_path / "unbroken"), Checkpoint.save
    published = offering.load_pretrained(encoder, [3]).transformer.state_dict()
    for layer, has_learned in ((1, False), (2, True)):
        name = f"encoder.layer.{layer}.output.dense.weight"
        assert torch.equal(unbroken[name].half(), published[name].half()) != has_learned
    monkeypatch.setattr(Checkpoint, "SECONDS", 0)
    monkeypatch.setattr(Checkpoint, "save", killed)
    with pytest.raises(KeyboardInterrupt):
        weights(tmp_path)
    torch.testing.assert_close(weights(tmp_path), unbroken, atol=0, rtol=0)
    assert "Resuming from step 3" in capsys.readouterr().err
    monkeypatch.setattr(offering, "fine_tune", pytest.fail)
    weights(tmp_path)


def test_longer_search_goes_on_as_an_unbroken_one(config, tmp_path):
    Search(config.merge({"search": {"steps": 2}}), tmp_path / "a").run()
    searches = [Search(config, tmp_path / name) for name in "ab"]
    assert [len(search.record.steps) for search in searches] == [2, 0]
    for search in searches:
        search.run()
    assert searches[0].record.steps == searches[1].record.steps


def test_model_that_cannot_read_the_script_is_left_out(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loop, "time_sources", lambda nlp, sentences: [1.0] * 3)
    row = "{}\t{}\t_\tNOUN\t_\t_\t{}\t{}\t_\t_\n"
    words = enumerate(["அவள்", "புத்தகம்", "படித்தாள்"])
    lines = (row.format(i + 1, word, i, "dep" if i else "root") for i, word in words)
    (path := tmp_path / "ta.conllu").write_text("".join(lines) + "\n", encoding="utf-8")
    models = {"english": tiny.make_encoder(tmp_path / "en"), "xlmr": "FacebookAI/xlm-roberta-base"}
    config = tiny.search_config({k: {"name": str(v), "layers": [1]} for k, v in models.items()})
    config["paths"].update(train=str(path), dev=str(path))
    config["search"]["skip_unreadable"] = True
    assert Search(config, tmp_path).record.sources == ["characters", "words", "xlmr"]
    assert "english is left out, as it hardly knows the Tamil script" in capsys.readouterr().err


def test_concatenation_is_distilled_into_one_encoder(clbt, config, encoder, tmp_path, monkeypatch):
    search = Search(config, tmp_path)
    search.run()
    monkeypatch.setattr(Search, "best_step", lambda self: 0)
    search.record.steps[0] = search.record.steps[0]._replace(mask=(True,) * 4)
    save_pipeline(search.finish()[0], best := tmp_path / "best", "")
    options = "--encoder", encoder, "--layer", 2, "--epochs", 60, "-o", tmp_path / "small"
    assert clbt("distill", best, tiny.TREEBANK, *options).error is None
    small = spacy.load(tmp_path / "small")
    assert small.pipe_names == ["clbt_segmenter", "clbt_word_encoder", "dep_graph"]
    clbt("evaluate", tmp_path / "small", tiny.TREEBANK, "-o", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["LAS"] > 70
    config["paths"]["tuned"] = str(best)
    with pytest.raises(ClbtError, match="must read one encoder alone"):
        Search(config, tmp_path)
