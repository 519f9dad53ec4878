"""`clbt search` with the shipped configs, on tiny sources."""

import csv
import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import spacy
import tiny
import torch
from spacy.util import load_config
from spacy.vectors import Vectors
from weasel.util import parse_config_overrides

from spacy_clbt import ClbtError, read_conllu
from spacy_clbt.core.encoder_io import load_pretrained
from spacy_clbt.nn.encoder import WordEncoder
from spacy_clbt.pipeline.saving import save_pipeline
from spacy_clbt.pipeline.training.distilling import distill_pipeline
from spacy_clbt.search import loop
from spacy_clbt.search.loop import Search
from spacy_clbt.search.masking import drop_masked, set_mask
from spacy_clbt.search.offering import own_encoder, paper_encoders
from spacy_clbt.search.settings import read_settings
from spacy_clbt.search.trainer import Trainer

TEXT = "Ana likes tea and Luis reads the books of Ana. They know."


@pytest.fixture(autouse=True)
def known_times(request, monkeypatch):
    """Seconds for the sources a, b, characters and words, in place of a clock's."""
    if "clock" not in request.node.name:
        monkeypatch.setattr(loop, "time_sources", lambda nlp, sentences: [4.0, 2.0, 0.5, 0.25])


@pytest.fixture
def config(encoder):
    return tiny.search_config(
        {"a": {"name": encoder, "layers": [1, 2]}, "b": {"name": encoder, "layers": [0]}}
    )


def table(folder):
    return list(csv.DictReader((folder / "search.tsv").read_text().splitlines(), delimiter="\t"))


def finished(config, folder):
    search = Search(config, folder)
    search.run()
    return search, search.finish()[0]


def test_command_times_by_the_clock_and_writes_reports_and_the_best_pipeline(
    clbt, config, tmp_path
):
    config.to_disk(tmp_path / "my.cfg", interpolate=False)
    done = clbt("search", tmp_path / "my.cfg", "-o", tmp_path, "--search.steps", "4")
    assert done.error is None
    rows = table(tmp_path)
    (best,) = (row for row in rows if row["best"] == "1")
    assert len(rows) == 4
    assert float(best["ELAS"]) == max(float(row["ELAS"]) for row in rows) > 20
    assert all(float(row["seconds"]) > 0 for row in rows)
    dots = ElementTree.parse(tmp_path / "search.svg").findall("{*}circle")
    assert len(dots) == 4 + sum(int(r[s]) for r in rows for s in ("a", "b", "characters", "words"))
    nlp = spacy.load(tmp_path / "model-best")
    assert nlp.component_names[1:-1] == [name for name in "ab" if best[name] == "1"]
    clbt("evaluate", tmp_path / "model-best", tiny.TREEBANK, "-o", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["ELAS"] == float(best["ELAS"])


def test_killed_search_ends_as_an_unbroken_one(config, tmp_path, monkeypatch):
    config["search"]["steps"] = 5
    config["components"]["dep_graph"]["model"]["dropout"] = 0.2
    unbroken, expected = finished(config, tmp_path / "unbroken")
    run_step, started = Trainer.run_step, []

    def killed(self, number, *arguments):
        started.append(number)
        result = run_step(self, number, *arguments)
        if started in ([0, 1], [0, 1, 1, 2, 3]):
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(Trainer, "run_step", killed)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            finished(config, tmp_path / "broken")
    broken, nlp = finished(config, tmp_path / "broken")
    assert started == [0, 1, 1, 2, 3, 3, 4]
    assert broken.record.steps == unbroken.record.steps
    torch.testing.assert_close(broken.record.last, unbroken.record.last, atol=0, rtol=0)
    assert nlp(TEXT)._.dep_graph == expected(TEXT)._.dep_graph


def test_only_the_same_search_is_taken_up(config, tmp_path):
    first = Search(config, tmp_path)
    first.run()
    config["search"]["steps"] += 1
    config["paths"]["train"] = str(shutil.copy(tiny.TREEBANK, tmp_path / "moved.conllu"))
    assert Search(config, tmp_path).record.steps == first.record.steps
    assert not Search(config.merge({"system": {"seed": 1}}), tmp_path).record.steps
    first.path.write_bytes(first.path.read_bytes()[:-9])
    assert not Search(config, tmp_path).record.steps


def test_each_sentence_is_encoded_once(config, tmp_path, monkeypatch):
    predict, counts = WordEncoder.predict, []
    monkeypatch.setattr(WordEncoder, "predict", lambda e, s: counts.append(len(s)) or predict(e, s))
    finished(config, tmp_path)
    assert counts == [5, 5]


@pytest.mark.parametrize("residual", [True, False])
@pytest.mark.parametrize("mask", [(False, True, False, True), (False, False, True, False)])
def test_pruned_pipeline_parses_as_the_masked_one(config, tmp_path, residual, mask):
    config["components"]["dep_graph"]["model"]["residual"] = residual
    config["search"]["steps"] = 1
    search = Search(config, tmp_path)
    search.run()
    nlp = search.nlp
    nlp.get_pipe("b").cache = None
    nlp.get_pipe("b").encoder.quantize_table()
    set_mask(nlp, mask)
    masked = nlp(TEXT)
    drop_masked(nlp, mask)
    save_pipeline(nlp, tmp_path / "pruned", "")
    pruned = spacy.load(tmp_path / "pruned")
    assert pruned.component_names == ["clbt_segmenter", *["b"] * mask[1], "dep_graph"]
    assert pruned.get_pipe("dep_graph").embedder.get_dim("nO") == 8 + tiny.WIDTH * mask[1]
    assert pruned(TEXT)._.conllu == masked._.conllu
    sure = [[arc.probability for arc in doc._.dep_graph.arcs] for doc in (pruned(TEXT), masked)]
    assert sure[0] == pytest.approx(sure[1], abs=2e-3)


def test_price_and_budget_choose_a_faster_mask(config, tmp_path, monkeypatch):
    monkeypatch.setattr(Trainer, "run_step", lambda _, n, mask, start: (50.0 + sum(mask), start))

    def chosen(**settings):
        search = Search(config.merge({"search": {"steps": 30, **settings}}), tmp_path)
        search.run()
        return search.record.names(search.record.steps[search.best_step()].mask)

    assert chosen() == ["a", "b", "characters", "words"]
    assert chosen(price=0.4) == ["b", "characters", "words"]
    assert chosen(budget=1) == ["characters", "words"]
    assert max(float(row["seconds"]) for row in table(tmp_path)[1:]) <= 1
    with pytest.raises(ClbtError, match="No source keeps to the budget"):
        chosen(budget=0.1)


def test_large_treebank_is_searched_on_a_sample_and_then_trained_on_whole(config, tmp_path):
    config["search"].update(sentences=2, final_epochs=40, metric="LF1")
    search = Search(config, tmp_path)
    search.run()
    final = float(search.finish()[1].split()[2].rstrip(","))
    assert final > max(step.score for step in search.record.steps) + 10


def test_treebank_with_only_trees_is_scored_by_las_in_any_language(config, tmp_path):
    rows = [line.split("\t") for line in tiny.TREEBANK.read_text().split("\n")]
    rows = [[*r[:8], "_", r[9]] if len(r) == 10 else r for r in rows if "." not in r[0][:3]]
    (trees := tmp_path / "trees.conllu").write_text("\n".join(map("\t".join, rows)))
    config["paths"].update(train=str(trees), dev=str(trees))
    config["nlp"]["lang"] = "pcm"
    _, nlp = finished(config, tmp_path)
    assert float(table(tmp_path)[0]["LAS"]) > 20
    assert nlp.meta["lang"] == "pcm"


def test_sources_come_from_pipelines_at_any_layer_with_or_without_the_map(clbt, pipeline, tmp_path):
    weight = torch.nn.init.orthogonal_(torch.empty(tiny.WIDTH, tiny.WIDTH))
    torch.save({"weight": weight}, tmp_path / "map.pkl")
    spanish = tmp_path / "es_tiny"
    clbt("transfer", pipeline, "--lang", "es", "--map-file", tmp_path / "map.pkl", "-o", spanish)
    encoders = {
        "a": {"pipeline": str(spanish), "map": True},
        "b": {"pipeline": str(pipeline), "layers": [1]},
    }
    search = Search(tiny.search_config(encoders), tmp_path)
    nlp = search.nlp
    doc = nlp("Ana likes tea", disable=["dep_graph"])
    (vectors,) = nlp.get_pipe("dep_graph").embedder.predict([doc])
    tuned = spacy.load(pipeline).get_pipe("clbt_word_encoder").encoder
    tuned.layers = [2, 1]
    top, lower = tuned.predict([["Ana", "likes", "tea"]])[0].chunk(2, 1)
    expected = torch.cat([top @ weight.T, lower], 1)
    torch.testing.assert_close(torch.from_numpy(vectors[:, : 2 * tiny.WIDTH]), expected)
    assert nlp.get_pipe("b").encoder.transformer.config.num_hidden_layers == 1
    clbt("transfer", pipeline, "--lang", "es", "--map", "identity", "-o", spanish)
    assert Search(tiny.search_config(encoders), tmp_path).path != search.path
    encoders["a"]["pipeline"] = str(pipeline)
    with pytest.raises(ClbtError, match="has no map"):
        Search(tiny.search_config(encoders), tmp_path)


def test_floret_vectors_tags_and_a_users_own_kind_are_sources(clbt, tmp_path):
    donor = spacy.blank("en")
    data = np.random.default_rng(0).normal(size=(50, 6)).astype("f")
    floret = {"mode": "floret", "minn": 2, "maxn": 3, "hash_count": 1}
    donor.vocab.vectors = Vectors(strings=donor.vocab.strings, data=data, **floret)
    donor.to_disk(tmp_path / "floret")
    (tmp_path / "mine.py").write_text(
        "import spacy, thinc.api\n"
        "@spacy.registry.architectures('my.length.v1')\n"
        "def length():\n"
        "    def forward(model, docs, is_train):\n"
        "        rows = [model.ops.asarray2f([[len(t)] for t in doc]) for doc in docs]\n"
        "        return rows, lambda gradient: []\n"
        "    return thinc.api.Model('length', forward, dims={'nO': 1})\n"
    )
    config = tiny.search_config({})
    config["initialize"]["vectors"] = str(tmp_path / "floret")
    config["corpora"]["train"]["upos"] = True
    config["components"]["dep_graph"]["model"]["tok2vec"]["sources"] = {
        "floret": {"@architectures": "spacy_clbt.static_vectors.v1", "width": 6},
        "length": {"@architectures": "my.length.v1"},
        "upos": {"@architectures": "spacy_clbt.upos_embedding.v1", "width": 4},
        "words": config["components"]["dep_graph"]["model"]["tok2vec"]["sources"]["words"],
    }
    config.to_disk(tmp_path / "my.cfg", interpolate=False)
    options = ["-o", tmp_path, "--code", tmp_path / "mine.py", "--search.steps", "1"]
    assert clbt("search", tmp_path / "my.cfg", *options).error is None
    nlp = spacy.load(tmp_path / "model-best")
    doc = spacy.tokens.Doc(nlp.vocab, ["unseen"], pos=["ADJ"])
    (vectors,) = nlp.get_pipe("dep_graph").embedder.predict([doc])
    assert np.linalg.norm(vectors[0, :6]) == pytest.approx(1)
    assert vectors[0, 6] == 6


def test_papers_config_runs(encoder, tmp_path):
    (tmp_path / "a.vec").write_text("tea 1 2\nbooks 2 1\n")
    encoders = {name: {"name": encoder} for name in ("a", "b", "c")}
    config = tiny.search_config(encoders, "ace_paper")
    config["paths"]["vec"] = str(tmp_path / "a.vec")
    config["training"]["eval_frequency"] = 4
    config["components"]["dep_graph"]["model"]["tok2vec"]["sources"]["fasttext"]["width"] = 2
    search = Search(config, tmp_path)
    search.run()
    assert search.nlp.get_pipe("a").encoder.layers == [3]
    assert "LF1" in table(tmp_path)[0]
    drop_masked(search.nlp, (True, False, False, False))
    assert search.nlp.vocab.vectors_length == 0


def test_papers_config_runs_without_static_vectors(encoder, tmp_path, capsys):
    search = Search(tiny.search_config({"a": {"name": encoder}}, "ace_paper"), tmp_path)
    assert search.record.sources == ["a"]
    assert "fasttext is left out, as no .vec file is given" in capsys.readouterr().err


def test_distilled_pipeline_drops_the_static_vectors(encoder, tmp_path):
    (tmp_path / "a.vec").write_text("tea 1 2\nbooks 2 1\n")
    config = tiny.search_config({"a": {"name": encoder}}, "ace_paper")
    config["paths"]["vec"] = str(tmp_path / "a.vec")
    config["components"]["dep_graph"]["model"]["tok2vec"]["sources"]["fasttext"]["width"] = 2
    nlp = Search(config, tmp_path).nlp
    assert nlp.vocab.vectors_length == 2
    distill_pipeline(
        nlp, encoder, load_pretrained(encoder, [2]), list(read_conllu(tiny.TREEBANK)), 1
    )
    assert nlp.vocab.vectors_length == 0


def test_a_languages_own_model_is_never_the_english_one():
    assert own_encoder("fi") == "TurkuNLP/bert-base-finnish-cased-v1"
    assert own_encoder("en") == "google-bert/bert-base-cased"
    assert [own_encoder("ta"), own_encoder("gl"), own_encoder("fi", "mine")] == [None, None, "mine"]


def test_the_command_line_leaves_candidates_out():
    def candidates(*args):
        overrides = parse_config_overrides(["--nlp.lang", "en", *args])
        return set(read_settings(load_config(tiny.ROOT / "configs/ace.cfg", overrides)).encoders)

    assert candidates() == {"mbert", "xlmr_large", "own"}
    assert candidates("--search.encoders.mbert", "null", "--paths.own", "") == {"xlmr_large"}


def test_papers_candidates_differ_by_language():
    assert paper_encoders("uk")["roberta"]["name"] == "youscan/ukr-roberta-base"
    assert sorted(paper_encoders("en")) == ["bert", "mbert", "roberta", "xlmr", "xlnet"]
    with pytest.raises(ClbtError, match="no candidates for 'gl'"):
        paper_encoders("gl")


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"steps": 0}, "steps: .*greater than"),
        ({"setps": 3}, "setps: Extra"),
        ({"encoders": {"c": {"layers": [1]}}}, "encoders.c: .*`name` or `pipeline`"),
        ({"encoders": {"words": {"name": "x"}}}, "cannot have 'words'"),
    ],
)
def test_bad_settings_are_named(config, tmp_path, section, message):
    with pytest.raises(ClbtError, match=message):
        Search(config.merge({"search": section}), tmp_path)
