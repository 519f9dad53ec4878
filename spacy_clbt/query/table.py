"""The matches of patterns in parsed files, as the rows of a table."""

import heapq
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any, cast

from ..errors import ClbtError
from ..ud import Graph
from ..ud.nodes import phrase_of, predicate_phrase
from ..ud.probabilities import probabilities_from_misc
from .clauses import Clauses
from .names import name_of
from .node_patterns import neutral_vocab
from .patterns import Pattern, compile_patterns
from .predicates import PREDICATES
from .search import Entry, Found, Relations, search

Row = dict[str, Any]

_FIRST = ("file", "document", "language", "sent_id", "pattern", "probability")
_OF_CLAUSE = ("negated", "auxiliaries")
_OF_NODES = (
    "id",
    "word",
    "lemma",
    "label",
    "phrase",
    "start",
    "end",
    "name",
    "name_lemma",
    "entity",
)


class MatchTable:
    def __init__(self, patterns: dict[str, list[Pattern]]) -> None:
        self._vocab = neutral_vocab()
        self._patterns = [
            (name, pattern, alternatives is PREDICATES)
            for name, alternatives in patterns.items()
            for pattern in compile_patterns(self._vocab, name, alternatives)
        ]
        shown = (e.name for _, pattern, _ in self._patterns for e in pattern if not e.is_condition)
        names = dict.fromkeys(map(str, shown))
        of_nodes = (f"{name}_{part}" for name in names for part in _OF_NODES)
        self.columns = [*_FIRST, *_OF_CLAUSE, *of_nodes, "text"]
        if repeated := [column for column, n in Counter(self.columns).items() if n > 1]:
            raise ClbtError(f"The table has a column {repeated[0]} already. Use another RIGHT_ID.")

    def rows(self, file: str, graphs: Iterable[Graph]) -> Iterator[Row]:
        """One for each match, in the order of their first nodes. What is not known is None."""
        place = dict.fromkeys(self.columns) | {"file": os.fsencode(file).decode(errors="replace")}
        for number, graph in enumerate(graphs, 1):
            metadata = graph.metadata
            if "newdoc id" in metadata or "newdoc" in metadata:
                place["document"] = metadata.get("newdoc id")
            place["sent_id"] = metadata.get("sent_id") or str(number)
            place["text"] = metadata.get("text") or graph.text
            place["language"] = metadata.get("lang")
            clauses = Clauses(Relations(probabilities_from_misc(graph)), place["language"])
            with self._vocab.memory_zone():  # The vocab would otherwise grow with the corpus.
                found = (_matches(clauses, *named) for named in self._patterns)
                yield from (place | cells for _, cells in heapq.merge(*found, key=itemgetter(0)))


def _matches(
    clauses: Clauses, name: str, pattern: list[Entry], is_ready: bool
) -> Iterator[tuple[Any, Row]]:
    """Each match's cells, after its first node to sort by."""
    for match in search(pattern, clauses.relations, range(len(clauses.nodes))):
        first = cast(Found, match[0]).place
        auxiliaries = " ".join(node.form for node in clauses.auxiliaries(first)) or None
        cells = {"pattern": name, "negated": clauses.is_negated(first), "auxiliaries": auxiliaries}
        yield first, cells | _cells(clauses.relations.graph, pattern, match, is_ready)


def _cells(graph: Graph, pattern: list[Entry], match: list[Found | None], is_ready: bool) -> Row:
    steps = dict.fromkeys(step for found in match if found for step in found.path)
    known = [step.probability for step in steps if step.probability is not None]
    is_known = known and len(known) == len(steps)
    cells: Row = {"probability": round(math.prod(known), 4) if is_known else None}
    for entry, found in zip(pattern, match, strict=True):
        if found:
            node = graph.nodes[found.place]
            heads = [graph.nodes[step.head].id for step in steps if step.dependent == found.place]
            is_predicate = is_ready and entry is pattern[0]
            phrase = predicate_phrase(node) if is_predicate else phrase_of(node, heads, True)
            label = found.path[-1].label if found.path else node.deprel
            place, name = (phrase.start_char, phrase.end_char), name_of(graph, node) or [None] * 3
            values = (node.id, node.form, node.lemma, label, phrase.text, *place, *name)
            cells |= {f"{entry.name}_{c}": v for c, v in zip(_OF_NODES, values, strict=True)}
    return cells
