"""Passing word vectors from an encoder to the components that read them.

The vectors live beside a Doc, not in it: they are never serialised, and they die with it.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from spacy.tokens import Doc
from torch import Tensor

from ..errors import ClbtError


class WordVectors(NamedTuple):
    vectors: Tensor  # [words, width]; in training it carries the encoder's autograd graph
    # Each token's first word, or -1 for whitespace. None if the tokens are the words.
    token_rows: list[int] | None = None


_by_doc: WeakKeyDictionary[Doc, dict[str, WordVectors]] = WeakKeyDictionary()


def put_vectors(doc: Doc, encoder: str, vectors: WordVectors) -> None:
    _by_doc.setdefault(doc, {})[encoder] = vectors


def get_vectors(doc: Doc, encoder: str) -> WordVectors:
    if encoder not in vectors_of(doc):
        raise ClbtError(
            f"The Doc has no word vectors from the component {encoder!r}. It must be enabled and "
            "stand before the components that read it, and dep_graph must be the last of those. "
            "To train without changing it, set its `frozen` and keep it out of frozen_components."
        )
    return _by_doc[doc][encoder]


def vectors_of(doc: Doc) -> dict[str, WordVectors]:
    """A Doc's vectors by the name of their encoder."""
    return _by_doc.get(doc, {})


def release_vectors(doc: Doc) -> None:
    _by_doc.pop(doc, None)
