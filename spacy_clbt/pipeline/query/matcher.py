"""Finding patterns in enhanced graphs."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from spacy import Vocab
from spacy.tokens import Doc, Span

from ...errors import ClbtError
from ...ud import Graph, Node
from .node_patterns import LabelPattern, NodePattern, word_doc
from .operators import OPERATORS, Relations

Pattern = list[dict[str, Any]]
Match = tuple[int, list[Any]]
Callback = Callable[["GraphMatcher", Doc | Span, int, list[Match]], object]

_ANCHOR_KEYS = {"RIGHT_ID", "RIGHT_ATTRS"}
_KEYS = {*_ANCHOR_KEYS, "LEFT_ID", "REL_OP"}


class _Step(NamedTuple):
    """One entry of a pattern. The first has no relation to an earlier one."""

    node: NodePattern
    left: int = 0
    operator: str = ""
    label: LabelPattern | None = None


class GraphMatcher:
    """spaCy's `DependencyMatcher` for the enhanced graph, whose nodes are syntactic words.

    An entry of a pattern may also have `REL_LABEL`: a condition on the labels of the arcs that its
    `REL_OP` follows, such as `"obl:in"` or `{"REGEX": "^nsubj"}`.
    """

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab
        self._rules: dict[int, list[list[_Step]]] = {}
        self._callbacks: dict[int, Callback | None] = {}

    def __len__(self) -> int:
        return len(self._rules)

    def __contains__(self, key: str | int) -> bool:
        return self.vocab.strings.as_int(key) in self._rules

    def add(self, key: str, patterns: list[Pattern], *, on_match: Callback | None = None) -> None:
        """Add patterns under a name. `on_match` is called as by spaCy's matchers."""
        if not isinstance(patterns, list) or not all(p and isinstance(p, list) for p in patterns):
            raise ClbtError(f"{key} needs a list of patterns, each of which is a list of dicts.")
        compiled = [self._compile(p, f"{key}, pattern {n}") for n, p in enumerate(patterns, 1)]
        match_id = self.vocab.strings.add(key)
        self._rules.setdefault(match_id, []).extend(compiled)
        self._callbacks[match_id] = on_match

    def remove(self, key: str | int) -> None:
        if key not in self:
            raise ClbtError(f"The matcher has no patterns called {key!r}.")
        del self._rules[self.vocab.strings.as_int(key)]

    def __call__(self, doclike: Doc | Span, *, as_nodes: bool = False) -> list[Match]:
        """Return (match_id, token indices) for each match, in the order of the pattern's entries.

        With `as_nodes` it has `Node`s for the indices, and can then match empty nodes too.
        """
        view, offset = doclike._.dep_graph, doclike.start if isinstance(doclike, Span) else 0
        wanted = {node for node in view.nodes if as_nodes or not node.is_empty}
        found: dict[int, list[list[Any]]] = {match_id: [] for match_id in self._rules}
        for graph in view.sents:
            for match_id, nodes in self._search(graph, wanted):
                tokens = [node.token.i - offset for node in nodes if node.token is not None]
                found[match_id].append(list(nodes) if as_nodes else tokens)
        matches = [(match_id, match) for match_id, rows in found.items() for match in rows]
        if not as_nodes:
            # The words of one token can match in several ways that give the same indices.
            matches = list({(key, *match): (key, match) for key, match in matches}.values())
        for number, (match_id, _) in enumerate(matches):
            if callback := self._callbacks[match_id]:
                callback(self, doclike, number, matches)
        return matches

    def _search(self, graph: Graph, wanted: set[Node]) -> Iterator[tuple[int, list[Node]]]:
        words, relations = word_doc(self.vocab, graph), Relations(graph)
        allowed = {place for place, node in enumerate(graph.nodes) if node in wanted}
        for match_id, patterns in self._rules.items():
            for first, *rest in patterns:
                rows = [[place] for place in sorted(first.node.places(graph, words) & allowed)]
                for node, left, operator, label in rest:
                    fitting = node.places(graph, words) & allowed if rows else set()
                    rows = [
                        [*row, other]
                        for row in rows
                        for other in relations.related(row[left], operator, label or bool)
                        if other in fitting
                    ]
                yield from ((match_id, [graph.nodes[place] for place in row]) for row in rows)

    def _compile(self, pattern: Pattern, name: str) -> list[_Step]:
        steps: list[_Step] = []
        ids: list[str] = []
        for number, entry in enumerate(pattern, 1):
            try:
                steps.append(self._compile_entry(entry, ids))
            except (ValueError, TypeError, re.error) as error:
                raise ClbtError(f"{name}, entry {number}: {error}") from None
            ids.append(entry["RIGHT_ID"])
        return steps

    def _compile_entry(self, entry: dict[str, Any], earlier: list[str]) -> _Step:
        needed, optional = (_KEYS, {"REL_LABEL"}) if earlier else (_ANCHOR_KEYS, set())
        if not isinstance(entry, dict) or set(entry) - optional != needed:
            may = ", and may have REL_LABEL" * bool(optional)
            raise ValueError(f"it must be a dict with {', '.join(sorted(needed))}{may}.")
        if entry["RIGHT_ID"] in earlier:
            raise ValueError(f"an earlier entry is called {entry['RIGHT_ID']!r} too.")
        node = NodePattern(self.vocab, entry["RIGHT_ATTRS"])
        if not earlier:
            return _Step(node)
        left, operator, label = entry["LEFT_ID"], entry["REL_OP"], entry.get("REL_LABEL")
        if left not in earlier:
            raise ValueError(f"LEFT_ID is {left!r}, but no earlier entry has that RIGHT_ID.")
        if operator not in OPERATORS:
            raise ValueError(f"REL_OP is {operator!r}, but must be one of {' '.join(OPERATORS)}.")
        if label is not None and OPERATORS[operator][0] == "none":
            raise ValueError(f"{operator!r} follows no arc, so it cannot have a REL_LABEL.")
        labels = None if label is None else LabelPattern(label)
        return _Step(node, earlier.index(left), operator, labels)
