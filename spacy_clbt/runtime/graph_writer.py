"""Writing a graph for ONNX Runtime, one operator at a time.

`torch.onnx.export` would add 13 seconds to a parser's first use, where this takes half a second,
and it cannot round each row with a scale of its own.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..nn.quantization import Int8Linear, quantize_linear

# The numbers of ONNX's types. That library is imported only when a graph is written.
FLOAT, BYTE, SMALL_INTEGER, INTEGER, BOOL, HALF = 1, 3, 6, 7, 9, 10

_RUNTIME = "com.microsoft"
# ONNX has an LSTM's gates in the order input, output, forget, cell.
_GATES = [0, 3, 1, 2]
# Of the 256 values, those for negative numbers where these are all small.
_NEGATIVES = 16
_WORTH_ROUNDING = 2**13  # weights


class GraphWriter:
    def __init__(self) -> None:
        from onnx import helper, numpy_helper

        self.helper, self.from_array = helper, numpy_helper.from_array
        self.inputs: dict[str, Any] = {}
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._rounded: dict[str, tuple[str, str, np.uint8]] = {}

    def given(self, name: str, kind: int = FLOAT) -> str:
        """Declare an input."""
        self.inputs[name] = self.helper.make_tensor_value_info(name, kind, None)
        return name

    def add(self, operator: str, *inputs: object, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input that is no name is a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{operator}{len(self.nodes)}"
        if operator.startswith(("Bias", "Dynamic", "Fast", "Fused", "MatMulInteger")):
            attributes["domain"] = _RUNTIME
        self.nodes.append(self.helper.make_node(operator, names, [output], **attributes))
        return output

    def dense(self, layer: nn.Linear, rows: str) -> str:
        return self.add("Add", self.product(rows, layer.weight), layer.bias)

    def product(self, rows: str, weight: Tensor) -> str:
        """Of a matrix of rows and a weight [outputs, inputs]. It is in 8 bits where that pays."""
        if weight.numel() < _WORTH_ROUNDING or weight.shape[1] % 2:
            return self.add("MatMul", rows, weight.T)
        return self.rounded_product(rows, quantize_linear(weight, torch.zeros(len(weight))))

    def rounded_product(self, rows: str, int8: Int8Linear, floor: float | None = None) -> str:
        """In 8 bits, with a scale for each row, and no bias. No input is below any `floor`."""
        if rows not in self._rounded:
            self._rounded[rows] = self._round(rows, floor)
        rounded, steps, zero = self._rounded[rows]
        inputs = rounded, int8.weight, np.float32(1), int8.scale, zero
        return self.add("Mul", self.add("MatMulIntegerToFloat", *inputs), steps)

    def looked_up(self, pieces: str | None, is_rounded: bool = True) -> str:
        """Rows of the input `table`, in half precision, or in 8 bits and with the input `scales`.

        The table is no constant, so that the graph holds no copy of it. With no `pieces`, all rows.
        """
        parts = {"table": BYTE, "scales": HALF} if is_rounded else {"table": HALF}
        tables = (self.given(*part) for part in parts.items())
        gathered = (self.add("Gather", table, pieces) if pieces else table for table in tables)
        rows = [self.add("Cast", own, to=FLOAT) for own in gathered]
        return self.add("Mul", *rows) if is_rounded else rows[0]

    def lstm(self, ways: Sequence[Sequence[Tensor]], rows: str, lengths: str = "") -> str:
        """A layer over [position, sentence, feature]. Each way has torch's four weights.

        With no `lengths` there is one sentence, so 8 bits can be used with no effect on another.
        """
        both = (torch.stack(weights).unflatten(1, (4, -1)) for weights in zip(*ways, strict=True))
        given, recurrent, *biases = (weights[:, _GATES].flatten(1, 2) for weights in both)
        shape = {"hidden_size": recurrent.shape[2], "direction": "bidirectional"}
        bias = torch.cat(biases, 1)
        if lengths:
            states = self.add("LSTM", rows, given, recurrent, bias, lengths, **shape)
        else:
            (given, *scales), (recurrent, *more) = map(_rounded, (given, recurrent))
            inputs = rows, given, recurrent, bias, "", "", "", "", *scales, *more
            states = self.add("DynamicQuantizeLSTM", *inputs, **shape)
        return self.add("Reshape", self.add("Transpose", states, perm=[0, 2, 1, 3]), [0, 0, -1])

    def finish(self, outputs: Mapping[str, str]) -> bytes:
        """`outputs` gives each result's name, and the node that computes it."""
        for name, node in outputs.items():
            self.nodes.append(self.helper.make_node("Identity", [node], [name]))
        results = [self.helper.make_tensor_value_info(name, FLOAT, None) for name in outputs]
        graph = self.helper.make_graph(
            self.nodes, "clbt", [*self.inputs.values()], results, self.constants
        )
        versions = [self.helper.make_opsetid("", 21), self.helper.make_opsetid(_RUNTIME, 1)]
        model = self.helper.make_model(graph, opset_imports=versions, ir_version=10)
        return bytes(model.SerializeToString())

    def _round(self, rows: str, floor: float | None) -> tuple[str, str, np.uint8]:
        add, peaks = self.add, [self.add("ReduceMax", rows, [1])]
        if floor is None:
            zero, least = np.uint8(128), 1e-6
            peaks.append(add("Neg", add("ReduceMin", rows, [1])))
        else:
            zero, least = np.uint8(_NEGATIVES), -floor * (255 / _NEGATIVES - 1)
        steps = add("Div", add("Max", *peaks, np.float32(least)), np.float32(255 - zero))
        by_row = add("Squeeze", steps, [1])
        zeros = add("Expand", zero, add("Shape", by_row))
        return add("QuantizeLinear", rows, by_row, zeros, axis=0), steps, zero

    def _constant(self, value: object) -> str:
        name = f"constant{len(self.constants)}"
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.constants.append(self.from_array(array, name))
        return name


def _rounded(weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Both ways' weights in 8 bits, their scales and their zero points."""
    ways = [quantize_linear(way, torch.zeros(len(way))) for way in weights]
    scales = torch.stack([way.scale for way in ways])
    return torch.stack([way.weight for way in ways]), scales, torch.zeros_like(scales).char()
