"""The segmenter's network as a graph for ONNX Runtime. Its inputs are named as in `Positions`."""

from typing import Any

import numpy as np

from ..nn.boundaries.network import BoundaryNetwork
from .graph_writer import INTEGER, GraphWriter


def cuts_graph(network: BoundaryNetwork) -> bytes:
    graph = GraphWriter()
    add, dense, vectors = graph.add, graph.dense, graph.looked_up

    def numbers(name: str) -> str:
        return graph.given(name, INTEGER)

    def embedded(features: str) -> str:
        rows = add("Gather", graph.given("feature_table"), add("Reshape", features, [0, 2, -1]))
        return add("Flatten", add("ReduceSum", rows, [2]))

    def layer(lstm: Any, rows: str) -> str:
        return graph.lstm(lstm.all_weights, rows)

    language = add("Gather", network.languages, numbers("languages"))
    read = [vectors(numbers("pieces")), embedded(numbers("piece_features")), language]
    lower = layer(network.lower, add("Unsqueeze", add("Concat", *read, axis=1), [1]))
    sides = dense(network.sides, add("Flatten", add("Add", lower, layer(network.upper, lower))))

    # A position takes the first half of the piece before it, and the second of the piece after.
    neighbours, width = numbers("neighbours"), network.hidden.in_features
    halves = add("Add", add("Mul", neighbours, 2), [0, 1])
    hidden = add("ReduceSum", add("Gather", add("Reshape", sides, [-1, width]), halves), [1])
    local = [add("Flatten", vectors(numbers("letters"))), embedded(numbers("features"))]
    local.append(add("Gather", language, add("Gather", neighbours, 1, axis=1)))
    hidden = add("Add", add("Flatten", hidden), dense(network.local, add("Concat", *local, axis=1)))
    hidden = add("Relu", hidden)
    scores = dense(network.cuts, add("Add", hidden, add("Relu", dense(network.hidden, hidden))))
    bits = add("BitwiseAnd", add("Unsqueeze", numbers("allowed"), [1]), [1, 2, 4, 8])
    scores = add("Where", add("Greater", bits, 0), scores, np.float32(-1e4))
    return graph.finish({"cuts": add("Softmax", scores)})
