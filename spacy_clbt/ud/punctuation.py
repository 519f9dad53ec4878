"""Attaching punctuation as the UD guidelines say: to the unit that it sets off."""

from dataclasses import replace

from .analysis import Analysis
from .graph import Graph
from .nodes import relation_of

_CLOSED_BY = {"(": ")", "[": "]", "{": "}", "«": "»", "“": "”", "„": "“", '"': '"', "``": "''"}


def attach_punctuation(graph: Graph) -> Graph:
    """Move the marks of a tree that hang elsewhere. Where two heads would do, either may stay."""
    units = _Units(graph)
    if not units.heads or not units.heads.keys() >= set(units.heads.values()) - {0}:
        return graph  # Some word hangs on a mark.
    heads: dict[int, int] = {}
    opened: list[int] = []
    for mark, word in enumerate(graph.words, 1):
        if mark in units.heads:
            continue
        options = units.beside(mark)
        heads[mark] = word.head if word.head in options else options[0]
        if opened and _CLOSED_BY[graph.words[opened[-1] - 1].form] == word.form:
            if enclosed := units.between(start := opened.pop(), mark):
                heads[start] = heads[mark] = enclosed
        elif word.form in _CLOSED_BY:
            opened.append(mark)
    wrong = [(graph.words[m - 1], h) for m, h in heads.items() if h != graph.words[m - 1].head]
    moved = {mark.id: replace(mark, head=head, head_probability=1.0) for mark, head in wrong}
    nodes = (moved.get(node.id, node) for node in graph.nodes)
    return replace(graph, nodes=tuple(nodes))


def projective_heads(words: Analysis) -> list[int]:
    """The tree's heads, with no mark on a crossing arc or in the way of one. Marks are leaves."""
    heads = [0, *(head or 0 for head in words.head)]
    marks = {i for i, label in enumerate(words.deprel, 1) if label == "punct"}
    if crossing := [mark for mark in marks if _crosses(mark, heads)]:
        by_guidelines = attach_punctuation(words.to_graph()).words
        for mark in crossing:
            heads[mark] = by_guidelines[mark - 1].head or 0
    # A run of marks on the word beside it crosses nothing.
    while crossing and (crossing := [mark for mark in marks if _crosses(mark, heads)]):
        beside = [0] * len(heads)
        for i in range(1, len(heads)):
            beside[i] = beside[i - 1] if i in marks else i
        runs, first = {beside[mark] for mark in crossing}, next(filter(None, beside))
        heads = [
            (beside[i] or first) if i in marks and beside[i] in runs else head
            for i, head in enumerate(heads)
        ]
    return heads[1:]


def _crosses(mark: int, heads: list[int]) -> bool:
    """Whether some arc has just one end between the mark and its head."""
    low, high = sorted((mark, heads[mark]))
    if not (inner := heads[low + 1 : high]):
        return False
    outer = {*heads[:low], *heads[high + 1 :]}
    return min(inner) < low or max(inner) > high or not outer.isdisjoint(range(low + 1, high))


class _Units:
    """The subtrees of a sentence without its punctuation."""

    def __init__(self, graph: Graph) -> None:
        self.words = graph.words
        self.heads = {int(w.id): w.head or 0 for w in graph.words if w.deprel != "punct"}
        self.first, self.last = {i: i for i in self.heads}, {i: i for i in self.heads}
        for word in self.heads:
            above = word
            while (above := self.heads[above]) in self.heads:
                self.first[above] = min(self.first[above], word)
                self.last[above] = max(self.last[above], word)

    def beside(self, mark: int) -> list[int]:
        """The heads of the units that end or start at a mark, the likelier first."""
        before = max((word for word in self.heads if word < mark), default=0)
        after = min((word for word in self.heads if word > mark), default=0)
        if not before or not after:
            return [word for word, head in self.heads.items() if not head]
        left, right = self._highest(before, self.last), self._highest(after, self.first)
        if self.last[left] != before or relation_of(self.words[right - 1]) == "conj":
            return [right]
        if self.first[right] != after:
            return [left]
        return [right, left] if self.heads[right] < mark else [left, right]

    def between(self, start: int, end: int) -> int | None:
        """The head of the longest unit between two marks."""
        inside = range(start + 1, end)
        tops = (word for word in inside if self.heads.get(word, word) not in inside)
        return max(tops, key=lambda word: self.last[word] - self.first[word], default=None)

    def _highest(self, word: int, edges: dict[int, int]) -> int:
        top = word
        while self.heads[top] and edges[self.heads[top]] == word:
            top = self.heads[top]
        return top
