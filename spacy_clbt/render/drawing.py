"""A sentence as SVG: the tree above its words, and the arcs that the graph adds below them."""

import unicodedata
from collections.abc import Iterator
from html import escape
from math import ceil
from typing import NamedTuple

from ..ud import Graph, Node
from ..ud.name_tags import OUTSIDE, name_kind, name_tag
from . import layout
from .layout import LABEL_SIZE, WORD_SIZE, DrawnArc, arcs_of, is_right_to_left, stack, text_width

UNSURE_BELOW = 0.8
TREE, ADDED, ONLY_BASIC, UNSURE, PLAIN = "#1f2933", "#0b5cad", "#7b8794", "#c2410c", "#52606d"
_SHADES = {"PER": "#ede4fb", "ORG": "#dcf3ee", "LOC": "#fdf0d5"}
_LEVEL, _CORNER, _MARGIN, _FEATURE_LINE = 22, 6, 16, 12
_MAX_FORM, _MAX_FEATURES, _FEATURE_SIZE = 40, 16, 10


class Style(NamedTuple):
    """With no `unsure_below`, at most a fifth of the arcs are marked, so that marks stand out."""

    unsure_below: float | None = None
    features: bool = True


def draw(graph: Graph, style: Style | None = None) -> str:
    return "".join(_Picture(graph, style or Style()).elements())


def visible(text: str) -> str:
    """Escape text for HTML and XML. A control character, which neither can hold, becomes �."""
    bad = ("Cc", "Cs", "Cn")
    return escape("".join("�" if unicodedata.category(c) in bad else c for c in text))


class _Picture:
    def __init__(self, graph: Graph, style: Style) -> None:
        self.graph, self.arcs, self.mirrored = graph, arcs_of(graph), is_right_to_left(graph)
        self.unsure_below = UNSURE_BELOW if style.unsure_below is None else style.unsure_below
        unsure = sorted(filter(self._unsure, self.arcs), key=lambda arc: arc.probability or 0)
        for arc in unsure[: ceil(len(self.arcs) / 5)] if style.unsure_below is None else unsure:
            arc.marked = True
        self.columns = [_column(node, style.features) for node in graph.nodes]
        places = {node.id: place for place, node in enumerate(graph.nodes)}
        self.tokens = [
            (places[str(span.first)], places[str(span.last)], _shortened(span.form))
            for span in graph.ranges
        ]
        above, below = (stack([x for x in self.arcs if x.below == side]) for side in (False, True))
        self.centres, self.width = layout.centres_of(self.columns, self.tokens, self.arcs)
        # The band of the words, which the arcs of each side start from.
        self.top = _MARGIN + above * _LEVEL
        features = max((len(column) - 2 for column in self.columns), default=0)
        self.under_words = self.top + 38 + features * _FEATURE_LINE
        self.bottom = self.under_words + 4 + 20 * bool(graph.ranges)
        self.height = self.bottom + below * _LEVEL + _MARGIN

    def elements(self) -> Iterator[str]:
        size = f'width="{self.width:.0f}" height="{self.height}"'
        yield (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" direction="ltr" '
            f'aria-label="{visible(self.graph.text)}" font-family="sans-serif" '
            f'font-size="{LABEL_SIZE}" text-anchor="middle" style="background:#fff;max-width:none">'
        )
        # Labels come after all arcs, so that no arc runs through one.
        yield from map(self._arrow, self.arcs)
        yield from map(self._caption, self.arcs)
        yield from map(self._node, range(len(self.columns)))
        for first, last, form in self.tokens:
            left, right = sorted((self._x(first), self._x(last)))
            path = f"M{left - 8:.1f} {self.under_words}v4H{right + 8:.1f}v-4"
            yield f'<path class="range" d="{path}" fill="none" stroke="{PLAIN}"/>'
            yield _text(form, (left + right) / 2, self.under_words + 18, PLAIN, 'font-size="13"')
        yield "</svg>"

    def _node(self, place: int) -> str:
        node, column, x = self.graph.nodes[place], self.columns[place], self._x(place)
        colour, box = TREE, ""
        if node.is_empty:
            colour, width = ADDED, text_width(*column[0]) + 6
            box = (
                f'<rect x="{x - width / 2:.1f}" y="{self.top + 3}" width="{width:.1f}" height="21" '
                f'rx="4" fill="none" stroke="{ADDED}" stroke-dasharray="2 2"/>'
            )
        elif shade := _SHADES.get(name_kind(name_tag(node.misc))):
            width = max(text_width(*line) for line in column[:2]) + 6
            box = (
                f'<rect class="name" x="{x - width / 2:.1f}" y="{self.top + 3}" '
                f'width="{width:.1f}" height="35" rx="4" fill="{shade}"/>'
            )
        facts = (node.id, node.form, node.lemma, node.feats)
        ys = (19, *range(35, self.under_words - self.top, _FEATURE_LINE))
        lines = (
            _text(text, x, self.top + y, PLAIN if row else colour, f'font-size="{size}"')
            for row, ((text, size), y) in enumerate(zip(column, ys, strict=False))
        )
        return (
            f'<g class="node"><title>{visible("  ".join(filter(None, facts)))}</title>{box}'
            f"{''.join(lines)}</g>"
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
        colour = self._colour(arc)
        kinds = "arc " + ("added" if arc.below else "tree") + " unsure" * arc.marked
        line = 'stroke-width="0.8"' if self._unsure(arc) else 'stroke-width="1.6"'
        line = 'stroke-width="1.4" stroke-dasharray="4 3"' if arc.marked else line
        return (
            f'<g class="{kinds}"><title>{visible(self._description(arc))}</title>'
            f'<path d="{path}" fill="none" stroke="{colour}" {line}/>'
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
        head = "ROOT" if arc.head is None else _shortened(nodes[arc.head].form)
        sure = "" if arc.probability is None else f", {arc.probability:.1%}"
        return f"{arc.label}({head}, {_shortened(nodes[arc.dependent].form)}){sure}"

    def _colour(self, arc: DrawnArc) -> str:
        if arc.marked:
            return UNSURE
        return ADDED if arc.below else ONLY_BASIC if arc.only_basic else TREE

    def _unsure(self, arc: DrawnArc) -> bool:
        return arc.probability is not None and arc.probability < self.unsure_below

    def _x(self, place: int, offset: float = 0.0) -> float:
        x = self.centres[place] + offset
        return self.width - x if self.mirrored else x


def _text(text: str, x: float, y: int, colour: str, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" fill="{colour}" {more}>{visible(text)}</text>'


def _column(node: Node, with_features: bool) -> layout.Column:
    """Its form, its id, tag and place in a name, and each feature."""
    features = node.feats.split("|") if with_features and node.feats else []
    if len(features) > _MAX_FEATURES:
        features[_MAX_FEATURES - 1 :] = ["…"]
    name = name_tag(node.misc)
    tag = " ".join(filter(None, [node.id, node.upos, name if name_kind(name) != OUTSIDE else ""]))
    below = [(_shortened(feature), _FEATURE_SIZE) for feature in features if feature]
    return [(_shortened(node.form), WORD_SIZE), (tag, LABEL_SIZE), *below]


def _shortened(form: str) -> str:
    return form if len(form) <= _MAX_FORM else form[: _MAX_FORM - 1] + "…"
