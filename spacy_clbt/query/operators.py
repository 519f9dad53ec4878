"""`DependencyMatcher`'s operators, on the arcs of an enhanced graph. Nodes count from 0."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ..ud import Dep, Graph

_Accepts = Callable[[str], bool]

# For each operator: the arcs that it follows, and where the other node must stand.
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


class Step(NamedTuple):
    """An arc between two places in a graph's nodes."""

    head: int
    dependent: int
    label: str
    probability: float | None


Steps = tuple[Step, ...]


class Relations:
    """A word with no DEPS has its basic arc, so that a plain treebank can be searched too."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.nodes = graph, graph.nodes
        places = {node.id: place for place, node in enumerate(graph.nodes)}
        steps = [
            Step(places[head], place, label, probability)
            for place, n in enumerate(graph.nodes)
            for head, label, probability in (
                n.deps or [Dep(str(n.head), n.deprel or "dep", n.head_probability)]
            )
            if head in places
        ]
        self.up: dict[int, list[Step]] = defaultdict(list)
        self.down: dict[int, list[Step]] = defaultdict(list)
        for step in sorted(steps, key=lambda step: -(step.probability or 0)):
            self.up[step.dependent].append(step)
            self.down[step.head].append(step)

    def related(self, place: int, operator: str, accepts: _Accepts) -> dict[int, Steps]:
        """The other nodes that stand in a relation to one, by arcs whose labels are accepted.

        Each comes with a shortest path of such arcs.
        """
        way, side = OPERATORS[operator]
        paths = self._follow(place, way, accepts)
        return {i: paths[i] for i in sorted(paths) if i != place and self._stands(i, side, place)}

    def _follow(self, place: int, way: str, accepts: _Accepts) -> dict[int, Steps]:
        if way == "none":
            return dict.fromkeys(range(len(self.nodes)), ())
        is_up = way.endswith("up")
        starts: list[tuple[int, Steps]] = [(place, ())]
        if way == "sibling":
            starts = [(step.head, (step,)) for step in self.up[place]]
        paths: dict[int, Steps] = {}
        for start, path in starts:
            for step in (self.up if is_up else self.down)[start]:
                end = step.head if is_up else step.dependent
                if end not in paths and accepts(step.label):
                    paths[end] = (*path, step)
                    if way.startswith("all"):
                        starts.append((end, paths[end]))
        return paths

    def _stands(self, other: int, side: str, place: int) -> bool:
        if side == "any":
            return True
        first, last = (place, other) if side in ("next", "after") else (other, place)
        if side in ("after", "before"):
            return first < last
        # An empty node does not keep two words apart.
        return first < last and all(self.nodes[i].is_empty for i in range(first + 1, last))
