"""Graphs as plain values and as networkx graphs."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from .nodes import ROOT, Node, Range

if TYPE_CHECKING:
    from networkx import MultiDiGraph
    from spacy.tokens import Token

_COLUMNS = ("form", "lemma", "upos", "xpos", "feats", "head", "deprel", "head_probability", "misc")


def to_json(text: str, metadata: object, nodes: Sequence[Node], ranges: Iterable[Range]) -> dict:
    ids = {node.id for node in nodes}
    tokens = [node.token for node in nodes if node.token is not None]
    return {
        "text": text,
        "start_char": tokens[0].idx if tokens else None,
        "end_char": tokens[-1].idx + len(tokens[-1]) if tokens else None,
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
        "ents": _entities(nodes),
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


def _entities(nodes: Sequence[Node]) -> list[dict[str, Any]]:
    """The Doc's entities that hold any of these nodes, each with the ids of those that it holds."""
    found: list[dict[str, Any]] = []
    for node in nodes:
        if node.token is not None and node.token.ent_type:
            if not found or node.token.idx >= found[-1]["end_char"]:
                found.append(_entity_around(node.token) | {"nodes": []})
            found[-1]["nodes"].append(node.id)
    return found


def _entity_around(token: "Token") -> dict[str, Any]:
    """`doc.ents` and `span.ents` would walk the whole Doc for each sentence."""
    doc, start, end = token.doc, token.i, token.i + 1
    while start and doc[start].ent_iob_ == "I":
        start -= 1
    while end < len(doc) and doc[end].ent_iob_ == "I":
        end += 1
    span = doc[start:end]
    return {
        "text": span.text,
        "label": token.ent_type_,
        "kb_id": token.ent_kb_id_ or None,
        "start_char": span.start_char,
        "end_char": span.end_char,
    }


def _attributes(node: Node) -> dict[str, Any]:
    token = node.token
    place = (None,) * 3 if token is None else (token.i, token.idx, token.idx + len(token))
    columns = {column: getattr(node, column) for column in _COLUMNS}
    return columns | dict(zip(("token", "start_char", "end_char"), place, strict=True))


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    """GraphML and other formats cannot hold None."""
    return {name: value for name, value in values.items() if value is not None}
