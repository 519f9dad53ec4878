"""Finding patterns in enhanced graphs."""

from collections.abc import Callable, Iterator
from typing import Any

from spacy import Vocab
from spacy.tokens import Doc, Span

from ..errors import ClbtError
from ..ud import Graph, Node
from .node_patterns import neutral_vocab
from .patterns import Pattern, compile_patterns
from .predicates import PREDICATES
from .search import Entry, Relations, search

Match = tuple[int, list[Any]]
Callback = Callable[["GraphMatcher", Any, int, list[Match]], object]


class GraphMatcher:
    """spaCy's `DependencyMatcher` for the enhanced graph, whose nodes are syntactic words.

    An entry of a pattern may also have `REL_LABEL`: a condition on the labels of the arcs that its
    `REL_OP` follows, such as `"obl:in"` or `{"REGEX": "^nsubj"}`. Its `OP` makes it optional (`?`),
    or only tests that it is absent (`!`) or present (`&`). With `"ARCS": "basic"` it follows
    the basic tree, and on the first entry that holds for all.
    """

    # Patterns whose matches are [predicate, subject, object, oblique].
    PREDICATES = PREDICATES

    def __init__(self, vocab: Vocab | None = None) -> None:
        self.vocab = neutral_vocab() if vocab is None else vocab
        self._rules: dict[int, list[list[Entry]]] = {}
        self._callbacks: dict[int, Callback | None] = {}

    def __len__(self) -> int:
        return len(self._rules)

    def __contains__(self, key: str | int) -> bool:
        return self.vocab.strings.as_int(key) in self._rules

    def add(self, key: str, patterns: list[Pattern], *, on_match: Callback | None = None) -> None:
        """Add patterns under a name. `on_match` is called as by spaCy's matchers."""
        compiled = compile_patterns(self.vocab, key, patterns)
        match_id = self.vocab.strings.add(key)
        self._rules.setdefault(match_id, []).extend(compiled)
        self._callbacks[match_id] = on_match

    def remove(self, key: str | int) -> None:
        if key not in self:
            raise ClbtError(f"The matcher has no patterns called {key!r}.")
        del self._rules[self.vocab.strings.as_int(key)]

    def __call__(self, doclike: Doc | Span | Graph, *, as_nodes: bool = False) -> list[Match]:
        """Return (match_id, indices) for each match, in the order of the pattern's entries.

        The indices are those of tokens, or of a Graph's `words`. With `as_nodes` there are `Node`s
        in their place, and empty nodes can match too. An optional node that is missing is None.
        """
        if not isinstance(doclike, Doc | Span | Graph):
            kind = type(doclike).__name__
            raise ClbtError(f"The matcher takes one Doc, Span or Graph at a time, not a {kind}.")
        view = doclike if isinstance(doclike, Graph) else doclike._.dep_graph
        wanted = {node for node in view.nodes if as_nodes or not node.is_empty}
        found: dict[int, list[list[Any]]] = {match_id: [] for match_id in self._rules}
        for graph in view.sents:
            for match_id, nodes in self._search(graph, wanted):
                found[match_id].append(nodes if as_nodes else [_index(n, doclike) for n in nodes])
        matches = [(match_id, match) for match_id, rows in found.items() for match in rows]
        if not as_nodes:
            # The words of one token can match in several ways that give the same indices.
            matches = list({(key, *match): (key, match) for key, match in matches}.values())
        for number, (match_id, _) in enumerate(matches):
            if callback := self._callbacks[match_id]:
                callback(self, doclike, number, matches)
        return matches

    def _search(self, graph: Graph, wanted: set[Node]) -> Iterator[tuple[int, list[Node | None]]]:
        relations = Relations(graph)
        allowed = {place for place, node in enumerate(graph.nodes) if node in wanted}
        for match_id, patterns in self._rules.items():
            for pattern in patterns:
                shown = [number for number, entry in enumerate(pattern) if not entry.is_condition]
                for row in search(pattern, relations, allowed):
                    items = (row[number] for number in shown)
                    yield match_id, [graph.nodes[item.place] if item else None for item in items]


def _index(node: Node | None, doclike: Doc | Span | Graph) -> int | None:
    if node is None:
        return None
    if node.token is None or isinstance(doclike, Graph):
        return int(node.id) - 1
    return node.token.i - (doclike.start if isinstance(doclike, Span) else 0)
