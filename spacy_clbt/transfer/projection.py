"""Carrying a source sentence's arcs over the word links to its translation."""

from dataclasses import replace
from typing import NamedTuple

from ..graph.enhancer import enhance
from ..graph.markers import remove_markers
from ..graph.types import ROOT, Dep, Graph, Node
from .links import Links


class Parsed(NamedTuple):
    """A sentence pair with a parse of each side. The links are one-to-one."""

    source: Graph
    target: Graph
    links: Links

    def partners(self) -> list[Node | None]:
        """For each target word, the source word that it is linked to."""
        linked = {j: self.source.words[i] for i, j in self.links}
        return [linked.get(j) for j in range(len(self.target.words))]


def with_projected_graph(pair: Parsed) -> Graph:
    """The target's enhanced graph, with placeholders for markers, after the source's arcs join it.

    Of those, `enhance` keeps the relative pronouns and shared dependents that fit the tree.
    """
    # Each linked source word's id in the translation. The root is linked to the root.
    places = {ROOT: ROOT} | {str(i + 1): str(j + 1) for i, j in pair.links}
    pair = pair._replace(source=remove_markers(pair.source), target=remove_markers(pair.target))
    if len(pair.target.nodes) > len(pair.target.words):
        return pair.target
    words = []
    for word, partner in zip(pair.target.words, pair.partners(), strict=True):
        extra = (d for d in partner.deps if d.head != str(partner.head)) if partner else ()
        projected = (Dep(places[dep.head], dep.label) for dep in extra if dep.head in places)
        words.append(replace(word, deps=(*word.deps, *projected)))
    return enhance(replace(pair.target, nodes=tuple(words)))
