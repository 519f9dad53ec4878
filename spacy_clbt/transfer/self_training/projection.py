"""Carrying a source sentence's arcs over the word links to its translation."""

from dataclasses import replace
from typing import NamedTuple

from ...ud import ROOT, Analysis, Dep, Graph, Node
from ...ud.enhancer import enhance
from ...ud.markers import remove_markers
from ..align.links import Links


class ParsedPair(NamedTuple):
    """A sentence pair with a parse of each side. The links are one-to-one."""

    source: Graph
    target: Graph
    links: Links

    @classmethod
    def untranslated(cls, target: Graph) -> "ParsedPair":
        return cls(target, target, [])

    def partners(self) -> list[Node | None]:
        """For each target word, the source word that it is linked to."""
        linked = {j: self.source.words[i] for i, j in self.links}
        return [linked.get(j) for j in range(len(self.target.words))]


def with_projected_graph(pair: ParsedPair) -> Graph:
    """The target's enhanced graph, with placeholders for markers, after the source's arcs join it.

    Of those, `enhance` keeps the relative pronouns and shared dependents that fit the tree.
    """
    # Each linked source word's id in the translation. The root is linked to the root.
    places = {ROOT: ROOT} | {str(i + 1): str(j + 1) for i, j in pair.links}
    source, target = (remove_markers(Analysis.of(side)) for side in (pair.source, pair.target))
    if target.words is not target:
        return target.to_graph()
    source, deps = source.words, list(target.deps)
    for i, j in pair.links:
        extra = (dep for dep in source.deps[i] if dep.head != str(source.head[i]))
        deps[j] += tuple(Dep(places[dep.head], dep.label) for dep in extra if dep.head in places)
    return enhance(replace(target, deps=deps)).to_graph()
