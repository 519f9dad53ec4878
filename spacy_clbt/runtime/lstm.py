"""A bidirectional LSTM on ONNX Runtime. torch takes milliseconds to prepare for each new length."""

import hashlib
import os
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from ..nn.precision import uses_int8
from .sessions import keep_graph, kept_session, open_session

# ONNX has the gates in the order input, output, forget, cell.
_GATES = [0, 3, 1, 2]

# By process, as a runtime's threads do not survive a fork.
_sessions: WeakKeyDictionary[nn.LSTM, dict[int, Any]] = WeakKeyDictionary()


def run_lstm(lstm: nn.LSTM, rows: Tensor) -> Tensor:
    """The states of one layer that no longer learns. `rows` is [length, rows, features]."""
    if not uses_int8(rows.device):
        return lstm(rows)[0]
    own = _sessions.setdefault(lstm, {})
    if os.getpid() not in own:
        own[os.getpid()] = _session(lstm)
    (states,) = own[os.getpid()].run(None, {"rows": rows.numpy()})
    return torch.from_numpy(states).transpose(1, 2).flatten(2)


def _session(lstm: nn.LSTM) -> Any:
    weights = b"".join(weight.detach().numpy().tobytes() for weight in lstm.parameters())
    digest = hashlib.sha256(weights).hexdigest()[:24]
    if not (session := kept_session(digest, 1)):
        keep_graph(digest, graph := _graph(lstm))
        session = open_session(graph, 1)
    return session


def _graph(lstm: nn.LSTM) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    from .onnx_graph import serialized

    def both_ways(name: str) -> Any:
        weights = (lstm.get_parameter(f"{name}_l0{way}").detach() for way in ("", "_reverse"))
        return np.stack([w.unflatten(0, (4, -1))[_GATES].flatten(0, 1).numpy() for w in weights])

    bias = np.concatenate([both_ways("bias_ih"), both_ways("bias_hh")], 1)
    weights = {"input": both_ways("weight_ih"), "recurrent": both_ways("weight_hh"), "bias": bias}
    shape: Any = {"hidden_size": lstm.hidden_size, "direction": "bidirectional"}
    node = helper.make_node("LSTM", ["rows", *weights], ["states"], **shape)
    ends = ([helper.make_tensor_value_info(n, TensorProto.FLOAT, None)] for n in ("rows", "states"))
    constants = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    return serialized(helper.make_graph([node], "lstm", next(ends), next(ends), constants))
