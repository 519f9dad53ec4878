"""Where a sentence's nodes and arcs go in a picture. Places count nodes from 0."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..ud import Graph, has_enhanced_graph, relation_of, universal

WORD_SIZE, LABEL_SIZE = 16, 11
_GAP, _PORT_STEP = 14, 8

Column = list[tuple[str, int]]  # A node's lines from the top, with their font sizes
Token = tuple[int, int, str]  # A multiword token's first and last place, and its form


@dataclass
class DrawnArc:
    """An arc as it is drawn. A root arc has no head."""

    head: int | None
    dependent: int
    label: str
    probability: float | None
    below: bool = False
    only_basic: bool = False  # The enhanced graph lacks it.
    marked: bool = False  # It is one of the least sure.
    level: int = 0
    # How far from the middle of each of its two nodes it ends.
    offsets: dict[int, float] = field(default_factory=dict)

    @property
    def caption(self) -> str:
        # U+200E keeps the number from joining a marker in a right-to-left script.
        return self.label + (f"\u200e {self.probability:.0%}" if self.marked else "")

    @property
    def span(self) -> tuple[int, int]:
        other = self.dependent if self.head is None else self.head
        return min(other, self.dependent), max(other, self.dependent)


def arcs_of(graph: Graph) -> list[DrawnArc]:
    """The basic tree, under its enhanced labels, and then the arcs that the graph adds."""
    places = {node.id: place for place, node in enumerate(graph.nodes)}
    enhanced, arcs = has_enhanced_graph(graph), []
    for place, node in enumerate(graph.nodes):
        same = (dep for dep in node.deps if dep.head == str(node.head))
        twin = next((dep for dep in same if universal(dep.label) == relation_of(node)), None)
        if node.head is not None:
            label = twin.label if twin else node.deprel or "_"
            arc = DrawnArc(places.get(str(node.head)), place, label, node.head_probability)
            arc.only_basic = enhanced and not twin
            arcs.append(arc)
        added = (dep for dep in node.deps if dep is not twin)
        arcs += [DrawnArc(places.get(d.head), place, d.label, d.probability, True) for d in added]
    return arcs


def stack(arcs: Sequence[DrawnArc]) -> int:
    """Give the arcs of one side levels and ends, so that none hides another. Return the height."""
    # For each gap between neighbours, the highest arc that passes over it so far.
    highest: dict[int, int] = defaultdict(int)
    headed = [arc for arc in arcs if arc.head is not None]
    for arc in sorted(headed, key=lambda arc: (arc.span[1] - arc.span[0], arc.span)):
        gaps = range(arc.span[0], max(arc.span[1], arc.span[0] + 1))
        arc.level = 1 + max(highest[gap] for gap in gaps)
        highest.update(dict.fromkeys(gaps, arc.level))
    ends: dict[int, list[DrawnArc]] = defaultdict(list)
    for arc in arcs:
        if arc.head is None:
            arc.level = 1 + max(highest[arc.dependent - 1], highest[arc.dependent])
            highest[arc.dependent] = arc.level
        for place in set(arc.span):
            ends[place].append(arc)
    for place, touching in ends.items():
        # The lowest arcs end outermost on their side, so that nested arcs do not cross.
        touching.sort(key=lambda arc: _order_at(arc, place))
        for rank, arc in enumerate(touching):
            arc.offsets[place] = (rank - (len(touching) - 1) / 2) * _PORT_STEP
    return max((arc.level for arc in arcs), default=0)


def centres_of(
    columns: Sequence[Column], tokens: Sequence[Token], arcs: Sequence[DrawnArc]
) -> tuple[list[float], float]:
    """The middle of each node, and the whole width. There is room for every label."""
    widths = [max(text_width(*line) for line in column) for column in columns]
    for first, last, form in tokens:
        share = text_width(form, WORD_SIZE) / (last - first + 1)
        widths[first : last + 1] = [max(width, share) for width in widths[first : last + 1]]
    ending: dict[int, list[DrawnArc]] = defaultdict(list)
    for arc in arcs:
        ending[arc.span[1]].append(arc)
        own = text_width(arc.caption, LABEL_SIZE) if len(arc.offsets) == 1 else 0
        for place, offset in arc.offsets.items():
            widths[place] = max(widths[place], 2 * abs(offset) + own)
    centres: list[float] = []
    edge = 0.0
    for place, width in enumerate(widths):
        centre = edge + _GAP + width / 2
        for arc in ending[place]:
            if (left := arc.span[0]) < place:
                needed = text_width(arc.caption, LABEL_SIZE) + _GAP - arc.offsets[place]
                centre = max(centre, centres[left] + arc.offsets[left] + needed)
        centres.append(centre)
        edge = centre + width / 2
    return centres, edge + _GAP


def text_width(text: str, size: int) -> float:
    """A generous estimate, since the reader's fonts are unknown."""
    return size * sum(map(_letter_width, text))


def is_right_to_left(graph: Graph) -> bool:
    kinds = [unicodedata.bidirectional(letter) for word in graph.words for letter in word.form]
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


def _order_at(arc: DrawnArc, place: int) -> tuple[int, int]:
    left, right = arc.span
    return (1, 0) if left == right else (0, arc.level) if place == right else (2, -arc.level)


def _letter_width(letter: str) -> float:
    if letter.isascii():
        return 0.95 if letter in "mwMW@%" else 0.74 if letter.isupper() else 0.6
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.25
    # Beyond the Latin, Greek, Cyrillic, Hebrew and Arabic letters, many are as wide as tall.
    return 0.68 if letter < "\u0900" else 1.0
