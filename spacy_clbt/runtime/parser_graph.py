"""The parser's network as graphs for ONNX Runtime. They compute what its torch modules do."""

from typing import Any

import numpy as np
import torch
from torch import nn

from ..decode.labels import Numbers
from ..nn.heads.base import ArcHead
from ..nn.layers import ArcScorer, LabelScorer, Roles
from ..nn.parser import ParserNetwork
from .graph_writer import BOOL, SMALL_INTEGER, GraphWriter

HEADS = {"tags", "features", "lemmas", "tree", "graph", "names"}


class _States:
    """What all heads read: [sentence, position, feature]."""

    def __init__(self, graph: GraphWriter, states: str) -> None:
        self.graph, self.rows = graph, graph.add("Flatten", states, axis=2)
        self.shape = graph.add("Concat", graph.add("Shape", states, end=2), [-1], axis=0)

    def times(self, weight: torch.Tensor) -> str:
        return self.graph.add("Reshape", self.graph.product(self.rows, weight), self.shape)

    def dense(self, layer: nn.Linear) -> str:
        return self.graph.add("Add", self.times(layer.weight), layer.bias)


def scores_graph(parser: ParserNetwork) -> bytes:
    """It gives each head's scores, and the roles from which an arc head's labels are scored.

    It reads `vectors` [position, sentence, feature], with zeros for the root and for padding.
    """
    graph, outputs = GraphWriter(), dict[str, str]()
    states, possible = _States(graph, _states(graph, parser)), graph.given("possible", BOOL)
    for name, head in parser.heads.items():
        if name in ("tags", "features", "names"):
            outputs[name] = states.dense(head.scorer)
        elif isinstance(head, ArcHead):
            sides = _roles(graph, head.label_scorer.roles, states)
            outputs[f"{name} dependents"], outputs[f"{name} heads"] = sides
            arcs = _arcs(graph, head.arc_scorer, states)
            if name == "tree":
                masked = graph.add("Where", possible, arcs, np.float32(-1e9))
                outputs[name] = graph.add("LogSoftmax", masked)
            else:
                parent = graph.add("Where", possible, graph.add("Softmax", masked), np.float32(0))
                outputs[name] = graph.add("Add", arcs, _paths(graph, head.paths, states, parent))
    return graph.finish(outputs)


def labels_graph(scorer: LabelScorer, numbers: Numbers, has_options: bool) -> bytes:
    """Scores [word, option, label] from `dependents` [word, i] and `heads` [word, option, j].

    Several options cost little more than one, which a plainer product scores a little faster.
    """
    graph, weight = GraphWriter(), scorer.weight[numbers] * scorer.scale  # [label, i, j]
    add, dependents, heads = graph.add, graph.given("dependents"), graph.given("heads")
    if has_options:
        halves = add("MatMul", dependents, weight.transpose(0, 1).flatten(1))
        scores = add(
            "FusedMatMul", heads, add("Reshape", halves, [-1, *weight.shape[:2]]), transB=1
        )
    else:
        pairs = add("Flatten", add("MatMul", add("Unsqueeze", dependents, [2]), heads))
        scores = add("MatMul", pairs, weight.flatten(1).T)
    return graph.finish({"scores": scores})


def _states(graph: GraphWriter, parser: ParserNetwork) -> str:
    inputs, lengths = graph.given("vectors"), graph.given("lengths", SMALL_INTEGER)
    if isinstance(parser.project, nn.Linear):
        # An encoder has a few very large features, so this product is not rounded.
        product = graph.add("MatMul", inputs, parser.project.weight.T)
        inputs = graph.add("Add", product, parser.project.bias)
    states = inputs = graph.add("Where", graph.given("is_root", BOOL), parser.root, inputs)
    both: Any
    for both in zip(parser.lstm.forwards, parser.lstm.backwards, strict=True):
        states = graph.lstm([way.all_weights[0] for way in both], states, lengths)
    states = graph.add("Add", states, inputs) if parser.shape.residual else states
    return graph.add("Transpose", states, perm=[1, 0, 2])


def _roles(graph: GraphWriter, roles: Roles, states: _States) -> tuple[str, str]:
    layer: Any = roles.layer[0]

    def side(weight: torch.Tensor, bias: torch.Tensor) -> str:
        # GELU is the identity this far above zero, so one more unit gives the constant 1.
        product = states.times(nn.functional.pad(weight, (0, 0, 0, 1)))
        units = graph.add("BiasGelu", product, nn.functional.pad(bias, (0, 1), value=16))
        return graph.add(
            "Mul", units, nn.functional.pad(torch.ones_like(bias), (0, 1), value=1 / 16)
        )

    dependents, heads = map(side, layer.weight.chunk(2), layer.bias.chunk(2))
    return dependents, heads


def _arcs(graph: GraphWriter, scorer: ArcScorer, states: _States) -> str:
    dependents, heads = _roles(graph, scorer.roles, states)
    dependents = graph.add("MatMul", dependents, scorer.weight)
    return graph.add("FusedMatMul", dependents, heads, transB=1, alpha=scorer.scale)


def _paths(graph: GraphWriter, paths: Any, states: _States, parent: str) -> str:
    add, gates = graph.add, states.dense(paths.gates)
    links = [parent, add("MatMul", parent, parent), add("FusedMatMul", parent, parent, transB=1)]
    links.append(add("Transpose", parent, perm=[0, 2, 1]))
    scores = add("Sub", add("Mul", parent, np.float32(12)), np.float32(6))
    for k, link in enumerate(links):
        as_dependent = add("Gather", gates, [k], axis=2)
        as_head = add("Unsqueeze", add("Gather", gates, len(links) + k, axis=2), [1])
        scores = add("Add", scores, add("Mul", link, add("Add", as_dependent, as_head)))
    return scores
