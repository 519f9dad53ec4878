import numpy as np
import pytest
import spacy
import tiny
import torch
from spacy.training import Example
from thinc.api import Adam, Model

from spacy_clbt import ClbtError
from spacy_clbt.pipeline.architectures.ace_embedder import ace_embedder
from spacy_clbt.pipeline.architectures.static_vectors import load_vec, look_up


def constant(value, width, gradients):
    def forward(model, docs, is_train):
        return [np.full((len(doc), width), value, "f") for doc in docs], gradients.append

    return Model("constant", forward, dims={"nO": width})


def test_mask_zeroes_a_source_and_keeps_the_width():
    to_a, to_b, to_c = [], [], []
    sources = {"c": constant(3, 1, to_c), "a": constant(1, 2, to_a), "b": constant(2, 1, to_b)}
    (output,), backprop = ace_embedder(sources, {"b": False}).begin_update([spacy.blank("xx")("x")])
    assert output.tolist() == [[1, 1, 0, 3]]
    backprop([np.array([[5, 6, 7, 8]], "f")])
    assert (to_a[0][0].tolist(), to_b, to_c[0][0].tolist()) == ([[5, 6]], [], [[8]])


@pytest.mark.parametrize(("mask", "message"), [({"z": True}, "names 'z'"), ({"a": False}, "every")])
def test_bad_masks_are_refused(mask, message):
    with pytest.raises(ClbtError, match=message):
        ace_embedder({"a": constant(1, 1, [])}, mask)


def test_stock_tagger_learns_on_the_embedder(encoder):
    nlp = spacy.blank("es")
    nlp.add_pipe("clbt_segmenter")
    nlp.add_pipe("clbt_word_encoder", config={"model": {"name": encoder, "layers": [1]}})
    listener = {"@architectures": "spacy_clbt.encoder_listener.v1", "upstream": "clbt_word_encoder"}
    sources = {"tiny": listener | {"width": tiny.WIDTH}}
    tok2vec = {"@architectures": "spacy_clbt.ace_embedder.v1", "sources": sources}
    nlp.add_pipe("tagger", config={"model": {"tok2vec": tok2vec}})
    text, tags = "Vengo  del mercado", ["V", "S", "P", "N"]
    examples = [Example.from_dict(nlp.make_doc(text), {"tags": tags})]
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.01)
    for _ in range(40):
        nlp.update(examples, sgd=optimizer, annotates=["clbt_segmenter"])
    assert [token.tag_ for token in nlp(text)] == tags


@pytest.mark.parametrize("start", ["", "\ufeff2 2\r\n"])
def test_vec_files_are_read_with_or_without_a_header(tmp_path, start):
    (path := tmp_path / "a.vec").write_text(f"{start}tea 3 4 \r\na\xa0b 0 2\n", encoding="utf-8")
    load_vec(vocab := spacy.blank("xx").vocab, path)
    (vectors,) = look_up(vocab)([["Tea", "a\xa0b", "unknown"]])
    torch.testing.assert_close(vectors, torch.tensor([[0.6, 0.8], [0, 1], [0, 0]]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 1\n", "line 2"),
        ("a 1 x\n", "line 1"),
        ("a nan 1\n", "line 1"),
        ("3 1\na 1\n", "cut off"),
    ],
)
def test_bad_vec_files_are_refused(tmp_path, content, message):
    (path := tmp_path / "a.vec").write_text(content)
    with pytest.raises(ClbtError, match=message):
        load_vec(spacy.blank("xx").vocab, path)
