"""Arc probabilities, which MISC holds: `HeadProb` for the basic arc, and `DepsProb` as in DEPS."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean

from .graph import Graph
from .nodes import Node

_HEAD, _DEPS = "HeadProb=", "DepsProb="


def probabilities_to_misc(graph: Graph, wanted: bool = True) -> Graph:
    """An earlier parse's probabilities always go, as they describe other arcs."""

    def write(node: Node) -> Node:
        fields = [f for f in (node.misc or "").split("|") if f and not f.startswith((_HEAD, _DEPS))]
        if wanted and node.head_probability is not None:
            fields.append(f"{_HEAD}{node.head_probability:.4f}")
        if wanted and node.deps and all(dep.probability is not None for dep in node.deps):
            fields.append(_DEPS + ",".join(f"{dep.probability:.4f}" for dep in node.deps))
        return replace(node, misc="|".join(fields) or None)

    needed = wanted or any("Prob=" in (node.misc or "") for node in graph.nodes)
    return replace(graph, nodes=tuple(map(write, graph.nodes))) if needed else graph


def probabilities_from_misc(graph: Graph) -> Graph:
    """Values that no longer fit their arcs, as after a correction by hand, are passed over."""

    def read(node: Node) -> Node:
        if len(basic := _numbers(node, _HEAD)) == 1:
            node = replace(node, head_probability=basic[0])
        if len(enhanced := _numbers(node, _DEPS)) == len(node.deps):
            deps = (dep._replace(probability=p) for dep, p in zip(node.deps, enhanced, strict=True))
            node = replace(node, deps=tuple(deps))
        return node

    return replace(graph, nodes=tuple(map(read, graph.nodes)))


def _numbers(node: Node, key: str) -> list[float]:
    values = (field[len(key) :] for field in (node.misc or "").split("|") if field.startswith(key))
    try:
        return [float(number) for value in values for number in value.split(",")]
    except ValueError:
        return []


def doubt(word: Node) -> float | None:
    """The chance that a word's basic arc is wrong, if the parser gave one."""
    sure = word.head_probability
    return 1 - sure if sure is not None and 0 <= sure <= 1 else None


def mean_probability(probabilities: Iterable[float | None]) -> float | None:
    known = [probability for probability in probabilities if probability is not None]
    return round(fmean(known), 4) if known else None


def confidence(graph: Graph) -> float | None:
    """The mean probability of the basic arcs, which estimates the share that is right."""
    doubts = [value for value in map(doubt, graph.words) if value is not None]
    return 1 - fmean(doubts) if doubts else None
