"""Parsing a file of any size in flat memory."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from spacy.language import Language
from spacy.tokens import Doc

from ..files import read_lines
from ..graph.conllu import read_conllu
from ..graph.types import Graph, Node
from .batched import bounded_batches
from .docs import doc_from_graphs, graph_of_words
from .storage import load_sentences

_Item = TypeVar("_Item")

_MAX_CHARACTERS = 50_000
_MAX_LINE_TOKENS = 1000
# Where a longer stretch is cut, best first: after a blank line, a sentence, a line, or a word.
_CUTS = [
    re.compile(cut) for cut in (r"\n\s*\n\s*", r"[.!?]\s+(?=[^a-z])|[。！？]", r"\n\s*", r"\s+")
]


def parse_file(
    nlp: Language, path: Path | None, kind: str, encoding: str | None
) -> Iterator[Graph]:
    """`kind` is text, lines, tokens or conllu. No path means standard input."""
    if kind == "conllu":
        return _parse_graphs(nlp, read_conllu(path, encoding))
    lines = read_lines(path, encoding, _MAX_CHARACTERS if kind == "text" else -1)
    if kind == "tokens":
        return _parse_graphs(nlp, map(graph_of_words, filter(None, map(str.split, lines))))
    if kind == "lines":
        parts = (part for line in lines for part in _chunks([line.strip()]))
        return _parse(nlp, parts, len, lambda line: _one_sentence(nlp.make_doc(line)))
    return _parse(nlp, _chunks(lines), len, nlp.make_doc)


def _parse(
    nlp: Language,
    items: Iterable[_Item],
    size: Callable[[_Item], int],
    to_doc: Callable[[_Item], Doc],
) -> Iterator[Graph]:
    for batch in bounded_batches(items, nlp.batch_size, _MAX_CHARACTERS, size):
        with nlp.memory_zone():
            graphs = [s.graph for doc in nlp.pipe(map(to_doc, batch)) for s in load_sentences(doc)]
        yield from graphs


def _parse_graphs(nlp: Language, sentences: Iterable[Graph]) -> Iterator[Graph]:
    def size(graph: Graph) -> int:
        return len(graph.text)

    def to_doc(graph: Graph) -> Doc:
        return doc_from_graphs(
            nlp.vocab, [replace(graph, nodes=tuple(map(_unparsed, graph.words)))]
        )

    for batch in bounded_batches(sentences, nlp.batch_size, _MAX_CHARACTERS, size):
        for given, parsed in zip(batch, _parse(nlp, batch, size, to_doc), strict=True):
            tags = {word.id: word.upos for word in given.words if word.upos}
            nodes = (replace(n, upos=tags[n.id]) if n.id in tags else n for n in parsed.nodes)
            yield replace(parsed, nodes=tuple(nodes))


def _unparsed(word: Node) -> Node:
    return replace(word, head=None, deprel=None, deps=())


def _one_sentence(doc: Doc) -> Doc:
    """A line that is far too long for a sentence is left to the segmenter, as running text."""
    for token in doc if len(doc) <= _MAX_LINE_TOKENS else ():
        token.is_sent_start = token.i == 0
    return doc


def _chunks(lines: Iterable[str]) -> Iterator[str]:
    """Join lines and cut them again, with no character lost, into texts that spaCy can take."""
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line)
        size += len(line)
        if size > _MAX_CHARACTERS:
            text, start = "".join(held), 0
            while len(text) - start > _MAX_CHARACTERS:
                end = _best_cut(text, start + _MAX_CHARACTERS // 2, start + _MAX_CHARACTERS)
                yield text[start:end]
                start = end
            held, size = [text[start:]], len(text) - start
    yield "".join(held)


def _best_cut(text: str, earliest: int, latest: int) -> int:
    matches = (cut.search(text, earliest, latest) for cut in _CUTS)
    return next((match.end() for match in matches if match), latest)
