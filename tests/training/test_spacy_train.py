"""The shipped configs under `spacy train`."""

import gzip

import pytest
import spacy
import tiny
import torch
from spacy.cli.train import train
from spacy.tokens import Doc

from spacy_clbt import ClbtError
from spacy_clbt.nn.encoder import WordEncoder
from spacy_clbt.pipeline.components.dep_graph import DepGraphParser

SHORT = {"steps.at_least": 12, "steps.epochs": 1, "training.batcher.words": 20}


def run(encoder, output, recipe="finetuned", **more):
    settings = tiny.overrides(encoder, recipe, **SHORT, **more)
    train(tiny.ROOT / f"configs/{recipe}.cfg", output, overrides=settings)
    return output / "model-last"


def weights(checkpoint):
    return [path.read_bytes() for path in sorted(checkpoint.rglob("*.safetensors"))]


def test_interrupted_run_ends_as_an_unbroken_one(encoder, tmp_path, monkeypatch, capsys):
    resumable = {"paths.state": str(tmp_path / "state"), "training.before_update.seconds": 0}
    unbroken = weights(run(encoder, tmp_path / "unbroken"))
    update, steps = DepGraphParser.update, []

    def interrupted(self, *args, **kwargs):
        steps.append(self)
        if len(steps) == 8:
            raise KeyboardInterrupt
        return update(self, *args, **kwargs)

    monkeypatch.setattr(DepGraphParser, "update", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(encoder, tmp_path / "broken", **resumable)
    assert weights(tmp_path / "broken/model-last") != unbroken
    assert weights(run(encoder, tmp_path / "broken", **resumable)) == unbroken
    assert weights(tmp_path / "broken/model-best") == unbroken
    assert len(steps) == 13 + 1
    assert "Resuming from step 7" in capsys.readouterr().err

    # The state of another config is not used.
    run(encoder, tmp_path / "other", **resumable, **{"system.seed": 1})
    assert len(steps) == 14 + 13


def test_fine_tuning_moves_the_layers_and_not_the_word_embeddings(encoder, tmp_path):
    before, after = (
        nlp.get_pipe("clbt_word_encoder").encoder.transformer
        for nlp in (tiny.initialized(encoder), spacy.load(run(encoder, tmp_path)))
    )
    assert torch.equal(before.get_input_embeddings().weight, after.get_input_embeddings().weight)
    moved = before.encoder.layer[0].output.dense.weight - after.encoder.layer[0].output.dense.weight
    assert moved.abs().max() > 5e-5


def test_frozen_encoder_is_read_from_the_cache_and_not_saved(encoder, tmp_path, monkeypatch):
    predict, calls = WordEncoder.predict, []
    monkeypatch.setattr(WordEncoder, "predict", lambda *args: calls.append(1) or predict(*args))
    checkpoint = run(encoder, tmp_path, "frozen", **{"paths.cache": str(tmp_path / "cache")})
    assert len(calls) == 3  # To fill the cache, and for the first and the last evaluation.
    assert (checkpoint / "clbt_word_encoder/weights.safetensors").stat().st_size < 100
    assert len(spacy.load(checkpoint)("Ana likes tea.")._.dep_graph.sents) == 1


@pytest.mark.parametrize("recipe", ["paper", "paper_small"])
def test_paper_parsers_read_and_keep_given_tags(encoder, tmp_path, recipe):
    nlp = spacy.load(run(encoder, tmp_path, recipe, **{"paths.cache": None}))
    docs = [nlp(Doc(nlp.vocab, ["Ana", "left"], pos=[tag, "SYM"])) for tag in ("NUM", "INTJ")]
    assert [token.pos_ for token in docs[0]] == ["NUM", "SYM"]
    with pytest.raises(ClbtError, match="reads UPOS, and the word 'Ana' has none"):
        nlp("Ana left")


def test_assembled_pipeline_needs_no_base_model_and_can_train_on(tmp_path, clbt):
    base = tiny.make_encoder(tmp_path / "base")
    checkpoint = run(base, tmp_path / "run")
    expected = spacy.load(checkpoint)("Ana likes tea.")._.dep_graph
    assert clbt("assemble", checkpoint, "-o", tmp_path / "en_mine").error is None
    (tmp_path / "base").rename(tmp_path / "gone")
    nlp = spacy.load(tmp_path / "en_mine")
    assert (nlp.meta["name"], nlp("Ana likes tea.")._.dep_graph) == ("mine", expected)
    nlp.resume_training()
    _, losses = tiny.train(nlp, 10)
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("name", ["a.conllu.gz", "folder/a.conllu", "a.vec"])
def test_run_is_not_resumed_on_other_data(encoder, tmp_path, capsys, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    settings = {"paths.state": str(tmp_path / "state"), "training.before_update.seconds": 0}
    if name == "a.vec":
        contents, recipe, encoder = [b"tea 1 2", b"tea 2 1"], "paper_fasttext", None
        width = "components.dep_graph.model.tok2vec.sources.fasttext.width"
        settings |= {"paths.vec": str(path), width: 2}
    else:
        text, recipe = tiny.TREEBANK.read_bytes(), "finetuned"
        contents = [gzip.compress(t, mtime=0) for t in (text, text.replace(b"Lima", b"Cusco"))]
        settings["paths.train"] = str(tmp_path / name.partition("/")[0])
    resumed = []
    for content in (contents[0], *contents):
        path.write_bytes(content)
        run(encoder, tmp_path / "out", recipe, **settings)
        resumed.append("Resuming" in capsys.readouterr().err)
    assert resumed == [False, True, False]


def test_run_that_added_labels_is_resumed_with_them(pipeline, tmp_path):
    (path := tmp_path / "new.conllu").write_text(tiny.TREEBANK.read_text().replace("obj", "iobj"))
    settings = {"paths.train": str(path), "paths.dev": str(path), **SHORT}
    settings |= {"paths.state": str(tmp_path / "state"), "training.before_update.seconds": 0}
    config = spacy.util.load_config(tiny.ROOT / "configs/finetuned.cfg", settings)
    config["components"] = {name: {"source": str(pipeline)} for name in config["components"]}
    config.to_disk(tmp_path / "more.cfg", interpolate=False)
    for name in ("first", "again"):
        train(tmp_path / "more.cfg", tmp_path / name)
    assert "iobj" in spacy.load(tmp_path / "again/model-last").get_pipe("dep_graph").labels
    assert weights(tmp_path / "again/model-last") == weights(tmp_path / "first/model-last")
