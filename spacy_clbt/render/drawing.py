"""A sentence as SVG: the tree above its words, and the arcs that the graph adds below them."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from html import escape

from ..ud import Graph, Node
from . import layout
from .layout import LABEL_SIZE, WORD_SIZE, DrawnArc, arcs_of, is_right_to_left, stack, text_width

UNSURE_BELOW = 0.8
TREE, ADDED, ONLY_BASIC, UNSURE, PLAIN = "#1f2933", "#0b5cad", "#7b8794", "#c2410c", "#52606d"
_LEVEL, _CORNER, _MARGIN = 22, 6, 16
_MAX_FORM = 40


def draw(graph: Graph, unsure_below: float = UNSURE_BELOW) -> str:
    return "".join(_Picture(graph, unsure_below).elements())


def visible(text: str) -> str:
    """Escape text for HTML and XML. A control character, which neither can hold, becomes �."""
    bad = ("Cc", "Cs", "Cn")
    return escape("".join("�" if unicodedata.category(c) in bad else c for c in text))


class _Picture:
    def __init__(self, graph: Graph, unsure_below: float) -> None:
        self.original, self.unsure_below = graph, unsure_below
        forms = ((n, n.id if n.is_empty and n.form == "_" else n.form) for n in graph.nodes)
        nodes = tuple(replace(node, form=_shortened(form)) for node, form in forms)
        ranges = tuple(span._replace(form=_shortened(span.form)) for span in graph.ranges)
        self.graph = replace(graph, nodes=nodes, ranges=ranges)
        self.arcs, self.mirrored = arcs_of(graph), is_right_to_left(graph)
        for arc in self.arcs:
            # The mark keeps the number from joining a marker in a right-to-left script.
            sure = f"\u200e {arc.probability:.0%}" if self._unsure(arc) else ""
            arc.caption = arc.label + sure
        above, below = (stack([x for x in self.arcs if x.below == side]) for side in (False, True))
        self.centres, self.width = layout.centres_of(self.graph, self.arcs)
        # The band of the words, which the arcs of each side start from.
        self.top = _MARGIN + above * _LEVEL
        self.bottom = self.top + 42 + 20 * bool(graph.ranges)
        self.height = self.bottom + below * _LEVEL + _MARGIN

    def elements(self) -> Iterator[str]:
        size = f'width="{self.width:.0f}" height="{self.height}"'
        yield (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" direction="ltr" '
            f'aria-label="{visible(self.original.text)}" font-family="sans-serif" '
            f'font-size="{LABEL_SIZE}" text-anchor="middle" style="background:#fff;max-width:none">'
        )
        # Labels come after all arcs, so that no arc runs through one.
        yield from map(self._arrow, self.arcs)
        yield from map(self._caption, self.arcs)
        for place, node in enumerate(self.graph.nodes):
            yield self._node(node, self.original.nodes[place], self._x(place))
        places = {node.id: place for place, node in enumerate(self.graph.nodes)}
        for first, last, form, *_ in self.graph.ranges:
            left, right = sorted(self._x(places[str(word)]) for word in (first, last))
            path = f"M{left - 8:.1f} {self.top + 38}v4H{right + 8:.1f}v-4"
            yield f'<path class="range" d="{path}" fill="none" stroke="{PLAIN}"/>'
            yield _text(form, (left + right) / 2, self.top + 56, PLAIN, 'font-size="13"')
        yield "</svg>"

    def _node(self, node: Node, original: Node, x: float) -> str:
        colour, box = TREE, ""
        if node.is_empty:
            colour, width = ADDED, text_width(node.form, WORD_SIZE) + 6
            box = (
                f'<rect x="{x - width / 2:.1f}" y="{self.top + 3}" width="{width:.1f}" height="21" '
                f'rx="4" fill="none" stroke="{ADDED}" stroke-dasharray="2 2"/>'
            )
        facts = (node.id, original.form, node.lemma, node.feats)
        return (
            f'<g class="node"><title>{visible("  ".join(filter(None, facts)))}</title>{box}'
            + _text(node.form, x, self.top + 19, colour, f'font-size="{WORD_SIZE}"')
            + _text(node.upos or "", x, self.top + 35, PLAIN)
            + "</g>"
        )

    def _arrow(self, arc: DrawnArc) -> str:
        start, end, base, y = self._corners(arc)
        out = 1 if arc.below else -1
        if arc.head is None:
            path = f"M{end:.1f} {y}V{base + 5 * out}"
        else:
            turn, near = _CORNER if end > start else -_CORNER, y - out * _CORNER
            path = (
                f"M{start:.1f} {base}V{near}Q{start:.1f} {y} {start + turn:.1f} {y}"
                f"H{end - turn:.1f}Q{end:.1f} {y} {end:.1f} {near}V{base + 5 * out}"
            )
        colour, unsure = self._colour(arc), self._unsure(arc)
        kinds = "arc " + ("added" if arc.below else "tree") + " unsure" * unsure
        dashes = ' stroke-dasharray="4 3"' * unsure
        return (
            f'<g class="{kinds}"><title>{visible(self._description(arc))}</title>'
            f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.2"{dashes}/>'
            f'<path d="M{end:.1f} {base}l3.5 {7 * out}h-7z" fill="{colour}"/></g>'
        )

    def _caption(self, arc: DrawnArc) -> str:
        start, end, _, y = self._corners(arc)
        halo = 'stroke="#fff" stroke-width="4" paint-order="stroke"'
        baseline = y + 11 if arc.below else y - 4
        return _text(arc.caption, (start + end) / 2, baseline, self._colour(arc), halo)

    def _corners(self, arc: DrawnArc) -> tuple[float, float, int, int]:
        """The x of the head's end and of the dependent's, the y of both, and the y of the bar."""
        head = arc.dependent if arc.head is None else arc.head
        start, end = (self._x(place, arc.offsets[place]) for place in (head, arc.dependent))
        if arc.head == arc.dependent:
            start, end = start - _CORNER, end + _CORNER
        base, out = (self.bottom, 1) if arc.below else (self.top, -1)
        return start, end, base, base + out * arc.level * _LEVEL

    def _description(self, arc: DrawnArc) -> str:
        nodes = self.graph.nodes
        head = "ROOT" if arc.head is None else nodes[arc.head].form
        sure = "" if arc.probability is None else f", {arc.probability:.1%}"
        return f"{arc.label}({head}, {nodes[arc.dependent].form}){sure}"

    def _colour(self, arc: DrawnArc) -> str:
        if self._unsure(arc):
            return UNSURE
        return ADDED if arc.below else ONLY_BASIC if arc.only_basic else TREE

    def _unsure(self, arc: DrawnArc) -> bool:
        return arc.probability is not None and arc.probability < self.unsure_below

    def _x(self, place: int, offset: float = 0.0) -> float:
        x = self.centres[place] + offset
        return self.width - x if self.mirrored else x


def _text(text: str, x: float, y: int, colour: str, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" fill="{colour}" {more}>{visible(text)}</text>'


def _shortened(form: str) -> str:
    return form if len(form) <= _MAX_FORM else form[: _MAX_FORM - 1] + "…"
