"""The shipped configs under `spacy train`."""

import pytest
import spacy
import tiny
import torch
from spacy.cli.train import train
from spacy.tokens import Doc

from spacy_clbt import ClbtError
from spacy_clbt.models.encoder import WordEncoder
from spacy_clbt.pipeline.dep_graph import DepGraphParser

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
    assert "Going on from step 7" in capsys.readouterr().err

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
