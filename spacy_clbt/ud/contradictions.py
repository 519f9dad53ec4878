"""DEPS that no longer fits the basic tree, as after a correction of HEAD or DEPREL alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .graph import Graph, has_enhanced_graph
from .nodes import Dep, Node, relation_of, universal

# A relative pronoun hands these relations to its noun unchanged. `advmod` and `det` change.
_ARGUMENTS = {"nsubj", "obj", "iobj"}
# Fewer dropped subtypes than this are corrections, and not a treebank's convention.
_CONVENTION = 20


def find_contradictions(treebank: Sequence[Graph]) -> dict[int, Node]:
    """The first word whose DEPS contradicts its basic arc, by the index of its sentence."""
    graphs = {i: graph for i, graph in enumerate(treebank) if has_enhanced_graph(graph)}
    subtyped = (w for graph in graphs.values() for w in graph.words if ":" in (w.deprel or ""))
    kept = Counter(_keeps_subtype(word, word.deps) for word in subtyped)
    # Some treebanks, such as Estonian's, leave the basic subtypes out of DEPS.
    subtypes = kept[False] < max(_CONVENTION, kept[True])
    first = {i: next(_contradicted(graph, subtypes), None) for i, graph in graphs.items()}
    return {i: word for i, word in first.items() if word}


def tree_only(graph: Graph) -> Graph:
    """The sentence without DEPS and empty nodes."""
    return replace(graph, nodes=tuple(replace(word, deps=()) for word in graph.words))


def _contradicted(graph: Graph, subtypes: bool) -> Iterator[Node]:
    by_id = {node.id: node for node in graph.nodes}
    has_gap = len(graph.nodes) > len(graph.words)
    for word in graph.words:
        if word.head is None or word.deprel is None:
            continue
        # The graph puts an empty node where the tree promotes a word and attaches orphans.
        if has_gap and (relation_of(word) == "orphan" or any("." in d.head for d in word.deps)):
            continue
        # What depends on a relative pronoun may move to its noun.
        heads = {str(word.head), *_antecedents(by_id.get(str(word.head)))}
        if own := [dep for dep in word.deps if dep.head in heads and _same_relation(word, dep)]:
            was_conjunct = any(universal(dep.label) == "conj" for dep in word.deps)
            fits = relation_of(word) == "conj" or not was_conjunct
            fits &= not subtypes or _keeps_subtype(word, own)
        else:
            fits = any(_stands_for(by_id[noun], word) for noun in _antecedents(word))
        if not fits:
            yield word


def _antecedents(word: Node | None) -> list[str]:
    return [dep.head for dep in word.deps if dep.label == "ref" and dep.head != "0"] if word else []


def _same_relation(word: Node, dep: Dep) -> bool:
    return relation_of(word) in (universal(dep.label), "dep")


def _keeps_subtype(word: Node, deps: Sequence[Dep]) -> bool:
    parts = set((word.deprel or "").split(":")[1:])
    return any(parts <= set(dep.label.split(":")) for dep in deps)


def _stands_for(noun: Node, pronoun: Node) -> bool:
    """Whether the noun's arcs in the relative clause agree with the pronoun's basic arc."""
    inside = [dep for dep in noun.deps if dep.head != str(noun.head)]
    relations = {universal(dep.label) for dep in inside if dep.head == str(pronoun.head)}
    if relation_of(pronoun) not in _ARGUMENTS:
        return not relations or not relations <= _ARGUMENTS
    return not inside or relation_of(pronoun) in relations or bool(relations - _ARGUMENTS)
