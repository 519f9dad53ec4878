"""The ACE paper's encoding of an enhanced graph as one label per pair of words, and its inverse.

Paths through empty nodes become labels such as `conj>obj`, and parallel arcs are joined by `+`.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from .types import Dep, Graph, Node, sort_deps

STEP = ">"
PARALLEL = "+"


def encode_graph(graph: Graph) -> Graph:
    return _join_parallel(collapse_empty_nodes(graph))


def decode_graph(graph: Graph) -> Graph:
    return expand_empty_nodes(_split_parallel(graph))


def collapse_empty_nodes(graph: Graph) -> Graph:
    """Replace each path from a word through empty nodes to a word by one arc, as IWPT did."""
    empty = {node.id: node for node in graph.nodes if node.is_empty}
    if not empty:
        return graph

    def paths(node: Node, seen: frozenset[str]) -> Iterator[Dep]:
        for dep in node.deps:
            if dep.head not in empty:
                yield dep
            elif dep.head not in seen:
                for upper in paths(empty[dep.head], seen | {dep.head}):
                    yield Dep(upper.head, upper.label + STEP + dep.label, dep.probability)

    words = (replace(word, deps=sort_deps(paths(word, frozenset()))) for word in graph.words)
    return replace(graph, nodes=tuple(words))


def expand_empty_nodes(graph: Graph) -> Graph:
    """Turn the collapsed paths of a graph that has only words into empty nodes.

    The labels do not say where an empty node stood or what it copied. It gets no form, and
    follows its first dependent that is not punctuation or a conjunction.
    """
    if not any(STEP in dep.label for word in graph.words for dep in word.deps):
        return graph
    # A path is a head and the labels that lead down from it. Each proper prefix is an empty node.
    Path = tuple[str, ...]
    below: dict[Path, dict[tuple[int, Path], float | None]] = defaultdict(dict)
    for word in graph.words:
        for dep in word.deps:
            path = (dep.head, *dep.label.split(STEP))
            for end in range(2, len(path)):
                below[path[:end]][int(word.id), path[end:]] = dep.probability

    # Prefixes that lead on to the very same words are one empty node with several heads.
    same_node: dict[frozenset[tuple[int, Path]], list[Path]] = defaultdict(list)
    for prefix, rest in below.items():
        same_node[frozenset(rest)].append(prefix)
    ids: dict[Path, str] = {}
    after: dict[int, list[list[Path]]] = defaultdict(list)
    for dependents, prefixes in same_node.items():
        _, anchor = min((labels[-1] in ("punct", "cc"), word) for word, labels in dependents)
        after[anchor].append(prefixes)
        ids.update(dict.fromkeys(prefixes, f"{anchor}.{len(after[anchor])}"))

    def last_step(path: Path, probability: float | None) -> Dep:
        return Dep(ids.get(path[:-1], path[0]), path[-1], probability)

    def best_probability(prefix: Path) -> float | None:
        return max((p for p in below[prefix].values() if p is not None), default=None)

    nodes = []
    for word in graph.words:
        deps = (last_step((d.head, *d.label.split(STEP)), d.probability) for d in word.deps)
        nodes.append(replace(word, deps=sort_deps(deps)))
        for prefixes in after[int(word.id)]:
            deps = (last_step(prefix, best_probability(prefix)) for prefix in prefixes)
            nodes.append(Node(ids[prefixes[0]], "_", deps=sort_deps(deps)))
    return replace(graph, nodes=tuple(nodes))


def _join_parallel(graph: Graph) -> Graph:
    def join(word: Node) -> Node:
        if len(word.deps) < 2:
            return word
        labels = defaultdict(list)
        for dep in sort_deps(word.deps):
            labels[dep.head].append(dep.label)
        return replace(word, deps=tuple(Dep(h, PARALLEL.join(ls)) for h, ls in labels.items()))

    return replace(graph, nodes=tuple(map(join, graph.nodes)))


def _split_parallel(graph: Graph) -> Graph:
    def split(word: Node) -> Node:
        if not any(PARALLEL in dep.label for dep in word.deps):
            return word
        deps = (d._replace(label=label) for d in word.deps for label in d.label.split(PARALLEL))
        return replace(word, deps=sort_deps(deps))

    return replace(graph, nodes=tuple(map(split, graph.nodes)))
