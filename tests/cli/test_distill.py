import json

import numpy as np
import pytest
import spacy
import tiny
from oracles import assert_well_formed

from benchmarks.transferring import judged_arcs
from spacy_clbt import ClbtError, read_conllu
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.training.corpus import corpus
from spacy_clbt.pipeline.training.distilling import distill_pipeline, student_from


def test_student_of_another_width_learns_the_teachers_parses(clbt, pipeline, tmp_path, gold):
    small = tiny.make_encoder(tmp_path / "small", width=24, seed=1)
    (text := tmp_path / "in.txt").write_text("\n\n".join(g.text for g in gold.values()))

    def las(name, *arguments):
        assert clbt("distill", pipeline, *arguments, "-o", tmp_path / name).error is None
        clbt("evaluate", tmp_path / name, tiny.TREEBANK, "-o", tmp_path / "scores.json")
        return json.loads((tmp_path / "scores.json").read_text())["LAS"]

    untrained = las("en_start", text, "--encoder", small, "--layer", 1, "--epochs", 1)
    assert las("en_small", text, "--encoder", small, "--layer", 1, "--epochs", 200) > 90 > untrained
    nlp = spacy.load(tmp_path / "en_small")
    assert nlp.pipe_names == ["clbt_segmenter", "clbt_word_encoder", "dep_graph"]
    assert nlp.get_pipe("dep_graph").embedder.get_dim("nO") == 24
    assert nlp.get_pipe_config("clbt_word_encoder")["model"]["name"] == small
    # A pipeline lends its trained encoder, and a transfer starts from the student.
    las("en_next", tiny.TREEBANK, "--encoder", tmp_path / "en_small", "--epochs", 1)
    names = ("en_start", "en_small", "en_next")
    encoders = (spacy.load(tmp_path / name).get_pipe("clbt_word_encoder").encoder for name in names)
    start, trained, lent = (encoder.predict([["Ana", "left"]])[0] for encoder in encoders)
    assert 3 * (lent - trained).norm() < (lent - start).norm()
    texts = ("--source-text", tiny.SAMPLE / "en.txt", "--target-text", tiny.SAMPLE / "es.txt")
    done = clbt("transfer", tmp_path / "en_small", "--lang", "es", *texts, "-o", tmp_path / "es")
    assert done.error is None
    assert_well_formed(spacy.load(tmp_path / "es")("Vengo del mercado."))


def test_student_that_has_hardly_learned_says_so_in_its_probabilities(clbt, pipeline, tmp_path):
    small, treebank = tiny.make_encoder(tmp_path / "small", seed=1), tiny.SAMPLE / "en-train.conllu"
    options = ("--encoder", small, "--layer", 1, "--epochs", 1, "-o", tmp_path / "out")
    assert clbt("distill", pipeline, treebank, *options).error is None
    gold = list(read_conllu(tiny.SAMPLE / "en-test.conllu"))
    arcs = judged_arcs(gold, list(parse_gold_words(spacy.load(tmp_path / "out"), gold)))
    sure, right = np.mean(arcs, 0)
    assert abs(sure - right) < 0.08


def test_pipeline_with_two_encoders_lends_the_one_that_is_named_as_usual(encoder, tmp_path):
    source, other = spacy.blank("en"), tiny.make_encoder(tmp_path / "other", width=24, seed=1)
    for name, base in (("first", other), ("clbt_word_encoder", encoder)):
        config = {"model": {"name": base, "layers": [1, 2]}}
        source.add_pipe("clbt_word_encoder", name, config=config).initialize(list)
    source.to_disk(tmp_path / "source")
    name, student = student_from(spacy.blank("es"), str(tmp_path / "source"), None)
    assert (name, student.layers, student.width) == (encoder, [2], 32)


def test_other_readers_of_the_encoder_are_not_left_broken(pipeline):
    nlp = spacy.load(pipeline)
    listener = {"upstream": "clbt_word_encoder", "width": tiny.WIDTH}
    tok2vec = {"@architectures": "spacy_clbt.encoder_listener.v1", **listener}
    nlp.add_pipe("tagger", before="dep_graph", config={"model": {"tok2vec": tok2vec}})
    with pytest.raises(ClbtError, match="tagger reads its encoder too"):
        distill_pipeline(nlp, "small", None, [], 1)


@pytest.mark.parametrize(
    ("content", "layer", "message"), [("\n", 1, "no sentence"), ("Tea.", 9, "has layers 0 to 3")]
)
def test_bad_input_writes_nothing(clbt, pipeline, encoder, tmp_path, content, layer, message):
    (text := tmp_path / "in.txt").write_text(content)
    arguments = ("--encoder", encoder, "--layer", layer, "-o", tmp_path / "x")
    assert message in clbt("distill", pipeline, text, *arguments).error
    assert list(tmp_path.iterdir()) == [text]


@pytest.mark.parametrize("frozen", [True, False])
def test_default_model_is_distilled_and_trains_on_at_a_fine_tuning_rate(
    encoder, tmp_path, clbt, frozen
):
    nlp = spacy.blank("en")
    model = {"name": encoder, "layers": [1], **({} if frozen else {"rate_scale": 0.1})}
    nlp.add_pipe("clbt_word_encoder", config={"frozen": frozen, "model": model})
    nlp.add_pipe("dep_graph", config={"model": {"tok2vec": {"width": tiny.WIDTH}}})
    nlp.initialize(lambda: corpus(str(tiny.TREEBANK))(nlp))
    nlp.to_disk(tmp_path / "teacher")
    small = tiny.make_encoder(tmp_path / "small", width=24)
    options = ("--encoder", small, "--layer", 1, "--epochs", 1, "-o", tmp_path / "student")
    assert clbt("distill", tmp_path / "teacher", tiny.TREEBANK, *options).error is None
    student = spacy.load(tmp_path / "student")
    pipe = student.get_pipe("clbt_word_encoder")
    assert (pipe.frozen, pipe.model.shims[0].rate_scale) == (False, 0.06 if frozen else 0.1)
    assert_well_formed(student("Ana likes tea."))
