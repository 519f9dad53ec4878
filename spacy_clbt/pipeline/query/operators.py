"""`DependencyMatcher`'s operators, on the arcs of an enhanced graph. Nodes count from 0."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ...ud import Graph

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


class Relations:
    def __init__(self, graph: Graph) -> None:
        self.nodes = graph.nodes
        places = {node.id: place for place, node in enumerate(graph.nodes)}
        self.up: dict[int, list[tuple[int, str]]] = defaultdict(list)
        self.down: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for place, node in enumerate(graph.nodes):
            for head, label, _ in node.deps:
                if head in places:
                    self.up[place].append((places[head], label))
                    self.down[places[head]].append((place, label))

    def related(self, place: int, operator: str, accepts: _Accepts) -> list[int]:
        """The other nodes that stand in a relation to one, by arcs whose labels are accepted."""
        way, side = OPERATORS[operator]
        found = set(self._follow(place, way, accepts)) - {place}
        return sorted(other for other in found if self._stands(other, side, place))

    def _follow(self, place: int, way: str, accepts: _Accepts) -> Iterable[int]:
        if way == "none":
            return range(len(self.nodes))
        arcs = self.up if way.endswith("up") else self.down
        starts = [head for head, _ in self.up[place]] if way == "sibling" else [place]
        reached: set[int] = set()
        while starts:
            new = {end for i in starts for end, label in arcs[i] if accepts(label)} - reached
            reached |= new
            starts = list(new) if way.startswith("all") else []
        return reached

    def _stands(self, other: int, side: str, place: int) -> bool:
        if side == "any":
            return True
        first, last = (place, other) if side in ("next", "after") else (other, place)
        if side in ("after", "before"):
            return first < last
        # An empty node does not keep two words apart.
        return first < last and all(self.nodes[i].is_empty for i in range(first + 1, last))
