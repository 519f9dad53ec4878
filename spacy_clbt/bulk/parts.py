"""Grouping documents into parts."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from ..batching import bounded_batches
from . import documents
from .documents import PAUSE, Document

_MAX_DOCUMENTS = 1000

Part = list[Document]


def in_parts(stream: Iterable[Document]) -> Iterator[Part]:
    """Parts depend on the input alone, so every way to run them gives the same result.

    A pause in a live pipe ends a part early, and is passed on as an empty part.
    """
    for paused, run in groupby(stream, lambda document: document is PAUSE):
        if paused:
            yield []
        else:
            yield from _grouped(in_wholes(run))


def in_wholes(stream: Iterable[Document]) -> Iterator[list[Document]]:
    """The stretches that are written as one JSON object, and so must stay in one part."""
    whole: list[Document] = []
    for document in stream:
        whole.append(document)
        if not document.goes_on:
            yield whole
            whole = []


def in_batches(part: Part) -> Iterator[Part]:
    """What is parsed at once. It is less than the part only if that holds a long whole."""
    return _grouped([document] for document in part)


def _grouped(wholes: Iterable[list[Document]]) -> Iterator[Part]:
    groups = bounded_batches(wholes, _MAX_DOCUMENTS, documents.MAX_CHARACTERS // 2, _size)
    return (list(chain.from_iterable(group)) for group in groups)


def _size(whole: list[Document]) -> int:
    # Of CoNLL-U's characters, about a tenth are text.
    return sum(len(d.text) // (10 if d.kind == "conllu" else 1) for d in whole)
