"""Graphs as plain values and as networkx graphs."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from .nodes import ROOT, Node, Range

if TYPE_CHECKING:
    from networkx import MultiDiGraph

_COLUMNS = ("form", "lemma", "upos", "xpos", "feats", "head", "deprel", "head_probability", "misc")


def to_json(text: str, metadata: object, nodes: Sequence[Node], ranges: Iterable[Range]) -> dict:
    ids = {node.id for node in nodes}
    return {
        "text": text,
        "metadata": metadata,
        "nodes": [{"id": node.id, **_attributes(node)} for node in nodes],
        "arcs": [
            {"head": head, "dependent": node.id, "label": label, "probability": probability}
            for node in nodes
            for head, label, probability in node.deps
        ],
        "ranges": [
            {"first": str(span.first), "last": str(span.last), "form": span.form}
            for span in ranges
            if str(span.first) in ids
        ],
    }


def to_networkx(
    sentences: Iterable[tuple[Sequence[Node], Sequence[Node]]], key: Callable[[int, str], Hashable]
) -> "MultiDiGraph":
    """Each sentence is all its nodes, and those that are wanted with the arcs that end in them."""
    from networkx import MultiDiGraph

    result = MultiDiGraph()
    for number, (all_nodes, nodes) in enumerate(sentences):
        needed = {node.id for node in nodes} | {dep.head for node in nodes for dep in node.deps}
        if ROOT in needed:
            result.add_node(key(number, ROOT), form="ROOT")
        for node in all_nodes:
            if node.id in needed:
                result.add_node(key(number, node.id), **_without_none(_attributes(node)))
        for node in nodes:
            for head, label, probability in node.deps:
                values = _without_none({"label": label, "probability": probability})
                result.add_edge(key(number, head), key(number, node.id), label, **values)
    return result


def _attributes(node: Node) -> dict[str, Any]:
    token = node.token
    place = (None,) * 3 if token is None else (token.i, token.idx, token.idx + len(token))
    return {
        **{column: getattr(node, column) for column in _COLUMNS},
        **dict(zip(("token", "start_char", "end_char"), place, strict=True)),
    }


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    """GraphML and other formats cannot hold None."""
    return {name: value for name, value in values.items() if value is not None}
