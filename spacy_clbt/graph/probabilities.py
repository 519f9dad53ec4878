"""Arc probabilities in MISC: `HeadProb` for the basic arc, and `DepsProb` in the order of DEPS."""

from collections.abc import Callable
from dataclasses import replace

from .types import Graph, Node

_HEAD, _DEPS = "HeadProb=", "DepsProb="


def probabilities_to_misc(graph: Graph) -> Graph:
    def write(node: Node) -> Node:
        fields = _other_fields(node)
        if node.head_probability is not None:
            fields.append(f"{_HEAD}{node.head_probability:.4f}")
        if node.deps and all(dep.probability is not None for dep in node.deps):
            fields.append(_DEPS + ",".join(f"{dep.probability:.4f}" for dep in node.deps))
        return replace(node, misc="|".join(fields) or None)

    return _mapped(graph, write)


def without_probabilities(graph: Graph) -> Graph:
    """Take an earlier parse's probabilities out of MISC, as they describe other arcs."""
    if not any("Prob=" in (node.misc or "") for node in graph.nodes):
        return graph
    return _mapped(graph, lambda node: replace(node, misc="|".join(_other_fields(node)) or None))


def probabilities_from_misc(graph: Graph) -> Graph:
    """Values that no longer fit their arcs, as after a correction by hand, are passed over."""

    def read(node: Node) -> Node:
        if len(basic := _numbers(node, _HEAD)) == 1:
            node = replace(node, head_probability=basic[0])
        if len(enhanced := _numbers(node, _DEPS)) == len(node.deps):
            deps = (dep._replace(probability=p) for dep, p in zip(node.deps, enhanced, strict=True))
            node = replace(node, deps=tuple(deps))
        return node

    return _mapped(graph, read)


def _mapped(graph: Graph, change: Callable[[Node], Node]) -> Graph:
    return replace(graph, nodes=tuple(map(change, graph.nodes)))


def _other_fields(node: Node) -> list[str]:
    fields = node.misc.split("|") if node.misc else []
    return [field for field in fields if not field.startswith((_HEAD, _DEPS))]


def _numbers(node: Node, key: str) -> list[float]:
    values = (field[len(key) :] for field in (node.misc or "").split("|") if field.startswith(key))
    try:
        return [float(number) for value in values for number in value.split(",")]
    except ValueError:
        return []
