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
            enough = documents.MAX_CHARACTERS // 2
            parts = bounded_batches(in_wholes(run), _MAX_DOCUMENTS, enough, _total_size)
            yield from (list(chain.from_iterable(part)) for part in parts)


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
    return bounded_batches(part, _MAX_DOCUMENTS, documents.MAX_CHARACTERS // 2, _size)


def _size(document: Document) -> int:
    # Of CoNLL-U's characters, about a tenth are text.
    return len(document.text) // (10 if document.kind == "conllu" else 1)


def _total_size(whole: list[Document]) -> int:
    return sum(map(_size, whole))
