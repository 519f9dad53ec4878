"""The segmenter's network on ONNX Runtime. torch takes milliseconds for each new length."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..nn.boundaries import BoundaryNetwork
from ..nn.precision import uses_int8
from ..nn.quantization import Int8Embedding
from ..segment.positions import Positions
from .graph_writer import INTEGER, GraphWriter
from .sessions import PerProcess, exported_session, weights_digest


class RuntimeBoundaryNetwork(BoundaryNetwork):
    """It must not learn once it has predicted, but a copy may. Its tables are graph inputs."""

    def __init__(self, pieces: Int8Embedding, languages: int) -> None:
        super().__init__(pieces, languages)
        self._sessions = PerProcess()

    def predict(self, positions: Positions) -> NDArray[np.float32]:
        if not (uses_int8(self.features.device) and len(positions.clusters)):
            return super().predict(positions)
        table: Any = self.pieces
        tables = {"table": table.weight, "scales": table.scale, "feature_table": self.features}
        inputs = positions._asdict() | {
            name: rows.detach().numpy() for name, rows in tables.items()
        }
        del inputs["clusters"]
        return self._sessions.get(None, self._open).run(None, inputs)[0]

    def _open(self) -> Any:
        digest = weights_digest(self, without=("pieces", "features"))
        return exported_session(digest, partial(cuts_graph, self))


def cuts_graph(network: BoundaryNetwork) -> bytes:
    """Its inputs are named as in `Positions`."""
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
