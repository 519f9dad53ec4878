"""The segmenter's network on ONNX Runtime. torch takes milliseconds for each new length."""

import os
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray

from ..nn.boundaries.network import BoundaryNetwork, in_torch
from ..nn.precision import uses_int8
from ..segment.positions import Positions
from .sessions import digest_of, exported_session

# By process, as a runtime's threads do not survive a fork.
_sessions: WeakKeyDictionary[BoundaryNetwork, dict[int, Any]] = WeakKeyDictionary()


def predict_cuts(network: BoundaryNetwork, positions: Positions) -> NDArray[np.float32]:
    """For a network that no longer learns. Its large tables stay outside the graph."""
    if not (uses_int8(network.features.device) and len(positions.clusters)):
        return in_torch(network, positions)
    own = _sessions.setdefault(network, {})
    if os.getpid() not in own:
        digest = digest_of(network, without=("pieces", "features"))
        own[os.getpid()] = exported_session(digest, partial(_export, network))
    table: Any = network.pieces
    tables = {"table": table.weight, "scales": table.scale, "feature_table": network.features}
    inputs = positions._asdict() | {name: rows.detach().numpy() for name, rows in tables.items()}
    del inputs["clusters"]
    return own[os.getpid()].run(None, inputs)[0]


@torch.no_grad()
def _export(network: BoundaryNetwork) -> bytes:
    from .boundaries_graph import cuts_graph

    return cuts_graph(network)
