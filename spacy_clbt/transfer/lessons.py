"""The part of the parallel text that a parser learns from, with the vectors that it has already."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spacy.language import Language
from torch import Tensor

from ..graph.types import Graph
from ..models.handover import WordVectors, put_vectors
from ..pipeline.docs import doc_from_graphs, graph_of_words
from ..pipeline.projector import projectors_of
from ..training.assembly import parser_of
from .linking import Linked
from .links import Links

# Target words. This bounds the time and the memory of a transfer, however long the text is.
MAX_WORDS = 64_000
_MAX_SENTENCE = 120
_PARSED_AT_ONCE = 512


class Side(NamedTuple):
    words: list[str]
    vectors: dict[str, Tensor]  # by encoder, in half precision


class Lesson(NamedTuple):
    source: Side
    target: Side
    links: Links


class Lessons:
    """Keeps the first pairs that pass by while the maps are fitted."""

    def __init__(self) -> None:
        self.kept: list[Lesson] = []

    def watch(self, encoder: str, batches: Iterable[list[Linked]]) -> Iterator[list[Linked]]:
        """Each encoder goes through the same pairs. The links are those of the first."""
        count = words = 0
        for batch in batches:
            for pair, source, target, links in batch:
                if words < MAX_WORDS and max(map(len, pair)) <= _MAX_SENTENCE:
                    if count == len(self.kept):
                        sides = Side(pair.source, {}), Side(pair.target, {})
                        self.kept.append(Lesson(*sides, links or []))
                    self.kept[count].source.vectors[encoder] = source.half()
                    self.kept[count].target.vectors[encoder] = target.half()
                    words += len(pair.target)
                    count += 1
            yield batch


def parse_sides(nlp: Language, sides: list[Side]) -> list[Graph]:
    """Parse from the kept vectors, so that nothing is encoded twice."""
    projectors = projectors_of(nlp)
    graphs: list[Graph] = []
    for start in range(0, len(sides), _PARSED_AT_ONCE):
        docs = []
        for words, vectors in sides[start : start + _PARSED_AT_ONCE]:
            docs.append(doc_from_graphs(nlp.vocab, [graph_of_words(words)]))
            for encoder, rows in vectors.items():
                put_vectors(docs[-1], encoder, WordVectors(rows.float()))
            for projector in projectors:
                projector(docs[-1])
        parsed = parser_of(nlp).predict(docs)
        graphs += (sentence.graph for (sentence,) in parsed)
    return graphs
