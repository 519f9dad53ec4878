"""The matches of one pattern in one sentence's enhanced graph. Nodes count from 0."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from functools import cached_property
from typing import NamedTuple

from ..ud import Dep, Graph
from .node_patterns import NodePattern

OPTIONAL, ABSENT, PRESENT = "?", "!", "&"
# `DependencyMatcher`'s operators: the arcs that each follows, and where the other node must stand.
OPERATORS = {
    ">": ("down", "any"), ">+": ("down", "next"), ">-": ("down", "previous"),
    ">++": ("down", "after"), ">--": ("down", "before"), ">>": ("all down", "any"),
    "<": ("up", "any"), "<+": ("up", "next"), "<-": ("up", "previous"),
    "<++": ("up", "after"), "<--": ("up", "before"), "<<": ("all up", "any"),
    "$+": ("sibling", "next"), "$-": ("sibling", "previous"),
    "$++": ("sibling", "after"), "$--": ("sibling", "before"),
    ".": ("none", "next"), ";": ("none", "previous"),
    ".*": ("none", "after"), ";*": ("none", "before"),
}  # fmt: skip


class Entry(NamedTuple):
    """One entry of a pattern. The first has no relation to an earlier one."""

    name: str
    node: NodePattern
    left: int = -1
    operator: str = ""
    accepts: Callable[[str], bool] = bool  # which labels its operator follows
    op: str | None = None
    # It is, or hangs on, an entry that is only tested for, and so is not in a match.
    is_condition: bool = False
    is_basic: bool = False  # whether its operator follows the basic tree


class Step(NamedTuple):
    """An arc between two places in a graph's nodes."""

    head: int
    dependent: int
    label: str
    probability: float | None


class Found(NamedTuple):
    """An entry's node, and a shortest path of arcs that leads to it."""

    place: int
    path: tuple[Step, ...] = ()


class Relations:
    """A word with no DEPS has its basic arc, so that a plain treebank can be searched too."""

    def __init__(self, graph: Graph, is_basic: bool = False) -> None:
        self.graph, self.nodes = graph, graph.nodes
        places = {node.id: place for place, node in enumerate(graph.nodes)}
        steps = [
            Step(places[head], place, label, probability)
            for place, n in enumerate(graph.nodes)
            for head, label, probability in (
                (not is_basic and n.deps)
                or [Dep(str(n.head), n.deprel or "dep", n.head_probability)]
            )
            if head in places
        ]
        self.up: dict[int, list[Step]] = defaultdict(list)
        self.down: dict[int, list[Step]] = defaultdict(list)
        for step in sorted(steps, key=lambda step: -(step.probability or 0)):
            self.up[step.dependent].append(step)
            self.down[step.head].append(step)

    @cached_property
    def basic(self) -> "Relations":
        return Relations(self.graph, is_basic=True)

    def related(self, place: int, entry: Entry) -> list[Found]:
        """The other nodes that stand in the entry's relation to one, in their order."""
        way, side = OPERATORS[entry.operator]
        found = sorted((self.basic if entry.is_basic else self)._follow(place, way, entry.accepts))
        return [f for f in found if f.place != place and self._stands(f.place, side, place)]

    def _follow(self, place: int, way: str, accepts: Callable[[str], bool]) -> list[Found]:
        if way == "none":
            return list(map(Found, range(len(self.nodes))))
        is_up, starts = way.endswith("up"), [Found(place)]
        if way == "sibling":
            starts = [Found(step.head, (step,)) for step in self.up[place]]
        found: dict[int, Found] = {}
        for start, path in starts:
            for step in (self.up if is_up else self.down)[start]:
                end = step.head if is_up else step.dependent
                if end not in found and accepts(step.label):
                    found[end] = Found(end, (*path, step))
                    if way.startswith("all"):
                        starts.append(found[end])
        return list(found.values())

    def _stands(self, other: int, side: str, place: int) -> bool:
        if side == "any":
            return True
        first, last = (place, other) if side in ("next", "after") else (other, place)
        if side in ("after", "before"):
            return first < last
        # An empty node does not keep two words apart.
        return first < last and all(self.nodes[i].is_empty for i in range(first + 1, last))


def search(
    pattern: list[Entry], relations: Relations, allowed: Container[int]
) -> Iterator[list[Found | None]]:
    """Each match has an item for each entry: None for a condition or a missing optional node.

    A match keeps to the `allowed` nodes, but its conditions look at the whole sentence.
    """

    def candidates(number: int, left: int) -> list[Found]:
        related = relations.related(left, pattern[number]) if viable[number] else []
        return [found for found in related if found.place in viable[number]]

    # The entries form a tree. From its leaves up, keep the nodes at which a whole branch matches.
    if not (anchors := pattern[0].node.places(relations.graph)):
        return
    viable = [anchors, *(entry.node.places(relations.graph) for entry in pattern[1:])]
    for number, entry in reversed(list(enumerate(pattern))):
        if not entry.is_condition:
            viable[number] = {place for place in viable[number] if place in allowed}
        if number and entry.op != OPTIONAL:
            wanted, lefts = entry.op != ABSENT, viable[entry.left]
            viable[entry.left] = {i for i in lefts if bool(candidates(number, i)) == wanted}

    # No choice is now a dead end, so the time is that of the matches themselves.
    stack: list[list[Found | None]] = [[Found(place)] for place in sorted(viable[0], reverse=True)]
    while stack:
        if len(row := stack.pop()) == len(pattern):
            yield row
            continue
        entry = pattern[len(row)]
        left = None if entry.is_condition else row[entry.left]
        choices = candidates(len(row), left.place) if left else []
        stack += [[*row, choice] for choice in reversed(choices)] or [[*row, None]]
