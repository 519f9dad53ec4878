"""The ACE paper's encoding of an enhanced graph as one label per pair of words, and its inverse.

Paths through empty nodes become labels such as `conj>obj`, and parallel arcs are joined by `+`.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from .analysis import Analysis
from .nodes import Dep, sort_deps

STEP = ">"
PARALLEL = "+"


def collapse_graph(sentence: Analysis) -> Analysis:
    words = collapse_empty_nodes(sentence)
    return words.but(deps=list(map(_join_parallel, words.deps)))


def expand_graph(words: Analysis) -> Analysis:
    labels = "".join([dep.label for deps in words.deps for dep in deps])
    if PARALLEL in labels:
        words = words.but(deps=list(map(_split_parallel, words.deps)))
    return _expand_empty_nodes(words) if STEP in labels else words


def collapse_empty_nodes(sentence: Analysis) -> Analysis:
    """Replace each path from a word through empty nodes to a word by one arc, as IWPT did."""
    if (words := sentence.words) is sentence:
        return sentence
    deps = sentence.by_id(sentence.deps)

    def paths(node: str, seen: frozenset[str]) -> Iterator[Dep]:
        for dep in deps[node]:
            if "." not in dep.head:
                yield dep
            elif dep.head not in seen:
                for upper in paths(dep.head, seen | {dep.head}):
                    yield Dep(upper.head, upper.label + STEP + dep.label, dep.probability)

    return words.but(deps=[sort_deps(paths(word, frozenset())) for word in words.id])


def _expand_empty_nodes(words: Analysis) -> Analysis:
    """Turn collapsed paths into empty nodes.

    The labels do not say where an empty node stood or what it copied. It gets no form, and
    follows its first dependent that is not punctuation or a conjunction.
    """
    # A path is a head and the labels that lead down from it. Each proper prefix is an empty node.
    Path = tuple[str, ...]
    below: dict[Path, dict[tuple[int, Path], float | None]] = defaultdict(dict)
    for row, deps in enumerate(words.deps):
        for dep in deps:
            path = (dep.head, *dep.label.split(STEP))
            for end in range(2, len(path)):
                below[path[:end]][row, path[end:]] = dep.probability

    # Prefixes that lead on to the very same words are one empty node with several heads.
    same_node: dict[frozenset[tuple[int, Path]], list[Path]] = defaultdict(list)
    for prefix, rest in below.items():
        same_node[frozenset(rest)].append(prefix)
    ids: dict[Path, str] = {}
    after: dict[int, list[list[Path]]] = defaultdict(list)
    for dependents, prefixes in same_node.items():
        _, anchor = min((labels[-1] in ("punct", "cc"), row) for row, labels in dependents)
        after[anchor].append(prefixes)
        ids.update(dict.fromkeys(prefixes, f"{anchor + 1}.{len(after[anchor])}"))

    def last_step(path: Path, probability: float | None) -> Dep:
        return Dep(ids.get(path[:-1], path[0]), path[-1], probability)

    def best_probability(prefix: Path) -> float | None:
        return max((p for p in below[prefix].values() if p is not None), default=None)

    nodes: list[tuple[int | None, str, str, tuple[Dep, ...]]] = []
    for row, deps in enumerate(words.deps):
        steps = (last_step((d.head, *d.label.split(STEP)), d.probability) for d in deps)
        nodes.append((row, words.id[row], words.form[row], sort_deps(steps)))
        for prefixes in after[row]:
            steps = (last_step(prefix, best_probability(prefix)) for prefix in prefixes)
            nodes.append((None, ids[prefixes[0]], "_", sort_deps(steps)))
    rows, node_ids, forms, arcs = zip(*nodes, strict=True)
    return words.take(rows).but(id=node_ids, form=forms, deps=arcs)


def _join_parallel(deps: tuple[Dep, ...]) -> tuple[Dep, ...]:
    if len(deps) < 2:
        return deps
    by_head = groupby(sort_deps(deps), attrgetter("head"))
    return tuple(Dep(head, PARALLEL.join(dep.label for dep in same)) for head, same in by_head)


def _split_parallel(deps: tuple[Dep, ...]) -> tuple[Dep, ...]:
    return sort_deps(d._replace(label=label) for d in deps for label in d.label.split(PARALLEL))
