import copy
import multiprocessing
import os
import pickle
import shutil

import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import SAMPLE

from spacy_clbt.core.encoder_io import dump_encoder, load_pretrained, restore_checkpoint
from spacy_clbt.files import cache
from spacy_clbt.nn.pieces import InLanguage
from spacy_clbt.nn.quantization import quantize_linear
from spacy_clbt.nn.word_forming import FormingShape, add_forming, set_languages
from spacy_clbt.pipeline import stored_encoder
from spacy_clbt.pipeline.stored_encoder import StoredEncoder
from spacy_clbt.runtime import int8, sessions

SENTENCES = [line.split() for line in (SAMPLE / "es.txt").read_text().splitlines()[:40]]


@pytest.fixture(autouse=True)
def in_8_bits(monkeypatch):
    monkeypatch.setenv("CLBT_PRECISION", "int8")


def error(found, wanted):
    found, wanted = torch.cat(found), torch.cat(wanted)
    return (found - wanted).norm() / (wanted - wanted.mean(0)).norm()


def exact(model, sentences):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLBT_PRECISION", "fp32")
        return model.predict(sentences)


def test_real_encoder_is_close_to_fp32_and_blind_to_the_batch():
    model = load_pretrained("FacebookAI/xlm-roberta-base", [1, 2])
    together = model.predict(SENTENCES)
    assert 0 < error(together, exact(model, SENTENCES)) < 0.06
    for words, vectors in zip(SENTENCES, together, strict=True):
        assert torch.equal(model.predict([words])[0], vectors)


@pytest.mark.parametrize("layers", [[0, 1, 2], [2]])
def test_first_piece_is_left_out_only_where_that_is_harmless(layers, monkeypatch):
    def vectors(harmless):
        monkeypatch.setattr(int8, "_HARMLESS", harmless)
        model.weights_changed()
        return model.predict(sentences)

    model = load_pretrained("FacebookAI/xlm-roberta-base", layers)
    sentences = [["Yes"], *SENTENCES[:9], [word for words in SENTENCES * 2 for word in words]]
    skipping, whole = vectors(1), vectors(0)
    assert 0 < error(skipping, whole) < 0.06
    assert error(vectors(0.01), whole) == 0


def test_long_sentences_copies_and_new_weights(encoder):
    model, sentences = load_pretrained(encoder, [0, 2]), [["tea"], [], ["books", "Lima"] * 90]
    before = model.predict(sentences)
    assert error(pickle.loads(pickle.dumps(model)).predict(sentences), before) == 0
    assert 0 < error(before, exact(model, sentences)) < 0.02
    assert error(copy.deepcopy(model).predict(sentences), before) == 0
    model.transformer.encoder.layer[0].output.dense.weight.data *= 200
    model.weights_changed()
    assert error(model.predict(sentences), before) > 0.1


def test_layers_that_do_not_learn_run_in_8_bits(encoder):
    model = load_pretrained(encoder, [3])
    for module in model.modules():
        module.p = 0  # no dropout
    with model.tuning(1, masked=0):
        vectors = model(model.pieces.split(SENTENCES))
        torch.cat(vectors).sin().sum().backward()
        learning = [name for name, weight in model.named_parameters() if weight.grad is not None]
    assert 1e-5 < error(vectors, exact(model, SENTENCES)) < 0.02
    assert learning
    assert all(".layer.2." in name for name in learning)


def test_model_that_8_bits_would_harm_runs_in_full(encoder, monkeypatch):
    monkeypatch.setattr(int8, "_MAX_ERROR", 0)
    model = load_pretrained(encoder, [2])
    assert error(model.predict(SENTENCES), exact(model, SENTENCES)) == 0
    assert model.precision == "fp32"


@pytest.mark.parametrize("rounded_table", [False, True])
def test_stored_encoder_predicts_as_its_transformer_and_exports_once(
    encoder, rounded_table, tmp_path, monkeypatch
):
    monkeypatch.setenv("CLBT_CACHE", str(tmp_path))
    model, sentences = load_pretrained(encoder, [1, 2]), [*SENTENCES, [], ["books", "Lima"] * 90]
    if rounded_table:
        model.quantize_table()
    files = dump_encoder(model, False)
    wanted = StoredEncoder(files, False).built().predict(sentences)

    def check():
        assert (stored := StoredEncoder(files, False)).can_predict()
        assert error(stored.predict(sentences), wanted) == 0

    check()
    with monkeypatch.context() as patch:
        patch.setattr(stored_encoder, "restore_transformer", pytest.fail)
        check()
    (graph,) = tmp_path.rglob("*.onnx")
    graph.write_bytes(graph.read_bytes()[:-99])
    check()
    monkeypatch.setenv("CLBT_CACHE", str(graph / "cannot be written"))
    check()


def test_cache_drops_the_graphs_that_were_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("CLBT_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_ROOM", 20)
    for age, name in enumerate("ab"):
        sessions.keep_graph(name, bytes(10))
        os.utime(*tmp_path.rglob(f".{name}-*"), (age, age))
    cache.kept("onnx", sessions._name("a"))
    sessions.keep_graph("../c", bytes(10))
    assert sorted(path.name[:2] for path in (tmp_path / "onnx").iterdir()) == [
        ".a",
        ".c",
        "a-",
        "c-",
    ]


def test_pipeline_outlives_its_folder_and_can_be_saved_over_it(pipeline, tmp_path):
    folder = shutil.copytree(pipeline, tmp_path / "copy")
    first, second, third = (spacy.load(folder) for _ in range(3))
    parsed = first("Ana likes tea.")._.conllu
    second.to_disk(folder)
    assert spacy.load(folder)("Ana likes tea.")._.conllu == parsed
    shutil.rmtree(folder)
    for nlp in (first, second, third, pickle.loads(pickle.dumps(first))):
        assert nlp("Ana likes tea.")._.conllu == parsed


def test_forked_processes_parse_as_their_parent(nlp):
    texts = ["Ana likes tea.", "Luis left.", "We don't know."]
    here = [doc._.conllu for doc in nlp.pipe(texts)]
    assert [doc._.conllu for doc in nlp.pipe(texts, n_process=2, batch_size=1)] == here


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_process_can_free_its_parents_session(encoder):
    model = load_pretrained(encoder, [1])
    torch.set_num_threads(3)
    try:
        model.predict([["tea"]])
    finally:
        torch.set_num_threads(1)
    child = multiprocessing.get_context("fork").Process(target=model.weights_changed, daemon=True)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@given(st.integers(0, 1000))
def test_neighbouring_products_fit_in_16_bits(seed):
    weight = torch.randn(5, 8, generator=torch.manual_seed(seed)) + seed % 3
    layer = quantize_linear(weight, torch.zeros(5))
    rounded = layer.weight.int()
    for sign in (1, -1):
        largest = (sign * rounded).clamp(min=0)
        assert 255 * (largest[::2] + largest[1::2]).max() < 2**15
    assert ((rounded * layer.scale).T - weight).abs().max() <= 0.501 * layer.scale.max()


@pytest.mark.parametrize("omit_frozen", [False, True])
def test_quantized_table_is_stored_as_it_is(encoder, omit_frozen):
    model = load_pretrained(encoder, [1])
    before = exact(model, SENTENCES)
    model.quantize_table()
    assert 0 < error(exact(model, SENTENCES), before) < 0.01
    files = dump_encoder(model, omit_frozen)
    restored = (
        restore_checkpoint(files, encoder) if omit_frozen else StoredEncoder(files, False).built()
    )
    assert restored.transformer.get_input_embeddings().weight.dtype == torch.int8
    assert restored.fingerprint == model.fingerprint


def with_forming(name, layers, shifted, narrowed):
    model = load_pretrained(name, layers)
    torch.manual_seed(0)
    add_forming(model.transformer, FormingShape(4, shifted, narrowed, ["en", "es"]))
    forming = model.transformer.forming
    forming.shifts.weight.normal_()
    forming.languages.weight.data[1:].normal_()
    forming.tail.weight.data.normal_(std=0.5 * len(forming.tail.weight) ** -0.5)
    return model


@torch.no_grad()
def test_upper_layers_see_words_as_the_published_layers_would(encoder):
    """The oracle runs the library's own layers, on one sentence at a time."""
    model, sentences = with_forming(encoder, [3], 0, 1), [["Ana", "likes", "tea"], ["Lima"]]
    transformer, wanted = model.transformer.eval(), []
    forming, (first, second, third) = transformer.forming, transformer.encoder.layer
    for words in model.pieces.split(sentences):
        ((pieces, read, _),) = model.pieces.windows(words)
        pieces, starts = torch.tensor([pieces]), [0, *read, len(pieces) - 1]
        ends = [0, *(i + len(word) - 1 for i, word in zip(read, words, strict=True)), -1]
        states = first(
            transformer.embeddings(pieces) + forming.lift(forming.shifts(pieces).float())
        )
        context = second.attention.self(states)[0][:, starts]
        opening, closing = states[:, starts], states[:, ends]
        blend = (opening + closing) / 2 + forming.tail(closing - opening)
        states = second.attention.output(context, blend)
        wanted.append(third(second.feed_forward_chunk(states))[0, 1:-1])
    assert error(exact(model, sentences), wanted) < 1e-4


@pytest.mark.parametrize(("layers", "harmless"), [([1, 3], 0), ([1, 3], 9), ([2], 9)])
def test_words_are_formed_alike_in_8_bits(layers, harmless, monkeypatch):
    monkeypatch.setattr(int8, "_HARMLESS", harmless)
    model = with_forming("FacebookAI/xlm-roberta-base", layers, 1, 1)
    sentences = [["Yes"], *SENTENCES[:9], [word for words in SENTENCES * 2 for word in words]]
    openings, build = [], int8.build_graph
    monkeypatch.setattr(int8, "build_graph", lambda *a: openings.append(a[-1]) or build(*a))
    together = model.predict(sentences)
    assert bool(openings[0]) == bool(harmless)
    # The oracle is torch, with the first piece held as constant as it is in the graph.
    windows = [
        own for words in model.pieces.split(sentences) for own in model.pieces.windows(words)
    ]
    with torch.no_grad():
        wanted = int8._vectors(model.transformer, layers, windows, openings[0])
    assert 0 < error(together, [wanted]) < 0.08
    assert torch.equal(model.predict(sentences[3:4])[0], together[3])


@pytest.mark.parametrize("learning", [1, 2])
def test_words_are_formed_alike_above_frozen_layers(encoder, learning):
    model, sentences = with_forming(encoder, [3], 0, 1), SENTENCES[:5]
    for module in model.modules():
        module.p = 0
    with model.tuning(learning, masked=0):
        assert 0 < error(model(model.pieces.split(sentences)), exact(model, sentences)) < 0.02


@pytest.mark.parametrize("learning", [1, 3])
def test_every_reader_is_told_each_sentences_own_language(encoder, learning, tmp_path):
    model, langs = with_forming(encoder, [3], 0, 1), ["es", "en", "oc", None]
    for module in model.modules():
        module.p = 0
    sentences = [InLanguage(SENTENCES[0], lang) for lang in langs]
    es, en, unknown, untold = wanted = [exact(model, [words])[0] for words in sentences]
    assert torch.equal(unknown, untold)
    assert min(error([es], [en]), error([es], [untold])) > 0.1
    stored = StoredEncoder(dump_encoder(model, omit_frozen=False), False)
    for read in (model.predict, stored.predict, model.cached_in(tmp_path).read):
        assert error(read(sentences), wanted) < 0.02
    with model.tuning(learning, masked=1e-9):
        assert error(model(model.pieces.split(sentences)), wanted) < 0.02


def test_a_language_keeps_its_shift_when_others_are_added(encoder):
    model, sentences = with_forming(encoder, [3], 0, 1), [InLanguage(SENTENCES[0], "es")]
    before, untold = exact(model, sentences), exact(model, SENTENCES[:1])
    set_languages(model.transformer, ["ca", "es"])
    assert torch.equal(exact(model, sentences)[0], before[0])
    assert torch.equal(exact(model, [InLanguage(SENTENCES[0], "ca")])[0], untold[0])


def test_only_a_short_sentence_is_read_with_its_languages_context(encoder):
    model, short, context = with_forming(encoder, [3], 0, 1), ["Ana", "likes"], ["tea", "."]
    read = [(short + context, "es"), (short * 5, "es"), (short, "en")]
    first, *others = exact(model, [InLanguage(*own) for own in read])
    wanted, before = [first[:2], *others], model.fingerprint
    set_languages(model.transformer, ["en", "es"], {"es": context})
    model.weights_changed()
    sentences = [InLanguage(short, "es"), *(InLanguage(*own) for own in read[1:])]
    assert error(exact(model, sentences), wanted) < 1e-4
    stored = StoredEncoder(dump_encoder(model, omit_frozen=False), False)
    assert torch.equal(stored.predict(sentences)[1], stored.predict(sentences[1:2])[0])
    assert error(stored.predict(sentences), wanted) < 0.02
    assert model.fingerprint != before


def test_stored_encoder_forms_words_as_it_did(encoder):
    model = with_forming(encoder, [3], 0, 1)
    wanted, files = exact(model, SENTENCES), dump_encoder(model, omit_frozen=True)
    for _ in ("exported", "cached"):
        assert 0 < error(StoredEncoder(files, False).predict(SENTENCES), wanted) < 0.02
    assert error(exact(StoredEncoder(files, False).built(), SENTENCES), wanted) < 0.005
