"""Carrying a source sentence's arcs over the word links to its translation."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ...ud import ROOT, Analysis, Dep, Graph, Node, relation_of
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


def has_root_conjuncts(graphs: Iterable[Graph]) -> bool:
    """Whether most conjuncts of a root are roots too, on which treebanks differ."""
    words = [word for graph in graphs for word in _root_conjuncts(graph)]
    return 2 * sum(any(dep.head == ROOT for dep in word.deps) for word in words) > len(words)


def with_root_conjuncts(graph: Graph, as_roots: bool) -> Graph:
    """All conjuncts of the root get a root arc in the enhanced graph, or none does."""
    conjuncts, root = {word.id for word in _root_conjuncts(graph)}, (Dep(ROOT, "root"),) * as_roots

    def settled(node: Node) -> Node:
        others = tuple(dep for dep in node.deps if dep.head != ROOT)
        return replace(node, deps=root + others) if node.id in conjuncts and others else node

    return replace(graph, nodes=tuple(map(settled, graph.nodes)))


def _root_conjuncts(graph: Graph) -> list[Node]:
    roots = {int(word.id) for word in graph.words if word.head == 0}
    return [word for word in graph.words if word.head in roots and relation_of(word) == "conj"]
