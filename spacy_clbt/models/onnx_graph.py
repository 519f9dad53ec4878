"""The layers of a BERT-like transformer as an 8-bit graph for ONNX Runtime.

The graph holds one row for each piece. Only attention sees sentences, and so padding.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from .quantization import quantize_linear

_RUNTIME = "com.microsoft"
_INPUTS = {
    "embedded": (TensorProto.FLOAT, ["pieces", "width"]),
    # The others are as in a `Batch`.
    "rows": (TensorProto.INT64, ["windows", "length"]),
    "mask": (TensorProto.INT32, ["windows", "length"]),
    "places": (TensorProto.INT64, ["pieces"]),
    "read": (TensorProto.INT64, ["words"]),
}
# GELU is never below -0.17, so it needs few of the 256 values for negative numbers.
_GELU_FLOOR, _GELU_ZERO = 0.17, 16


def build_graph(
    transformer: Any, layers: Sequence[int], samples: Mapping[nn.Module, Tensor]
) -> bytes:
    """`samples` has typical inputs of each linear layer."""
    graph = _Graph(transformer.config, samples)
    states, read = "embedded", {}
    for depth, layer in enumerate(transformer.encoder.layer[: max(layers)]):
        if depth in layers:
            read[depth] = graph.add("Gather", states, "read")
        context, rows = graph.attention(layer.attention.self, states), "places"
        if depth + 1 == max(layers):
            # No piece attends to the last layer, so the rest of it is computed for words alone.
            states, rows = graph.add("Gather", states, "read"), graph.add("Gather", rows, "read")
        states = graph.output(layer.attention.output, graph.add("Gather", context, rows), states)
        inner = graph.add("FastGelu", *graph.linear([layer.intermediate.dense], states))
        states = graph.output(layer.output, inner, states, after_gelu=True)
    return graph.finish(graph.add("Concat", *(read.get(k, states) for k in layers), axis=1))


class _Graph:
    def __init__(self, config: Any, samples: Mapping[nn.Module, Tensor]) -> None:
        self.config, self.samples = config, samples
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: object, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input that is no name is a constant."""
        return self.add_many(operator, 1, *inputs, **attributes)[0]

    def add_many(self, operator: str, count: int, *inputs: object, **attributes: Any) -> list[str]:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        outputs = [f"{operator}{len(self.nodes)}.{k}" for k in range(count)]
        if operator.startswith(("Fast", "MultiHead", "MatMulInteger")):
            attributes["domain"] = _RUNTIME
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def linear(
        self, layers: Sequence[nn.Linear], states: str, after_gelu: bool = False
    ) -> tuple[str, Tensor]:
        """Layers that read one input, side by side. The bias is left to the next operator."""
        weight = torch.cat([layer.weight for layer in layers])
        bias = torch.cat([layer.bias for layer in layers])
        # GELU's output is mostly zeros, which are exact only as long as they are left alone.
        int8 = quantize_linear(weight, bias, None if after_gelu else self.samples[layers[0]])
        if after_gelu:
            sizes, zero, least = states, _GELU_ZERO, _GELU_FLOOR * (255 / _GELU_ZERO - 1)
        else:
            states = self.add("Mul", self.add("Sub", states, int8.centre), int8.gain)
            sizes, zero, least = self.add("Abs", states), 128, 1e-6
        peak = self.add("Max", self.add("ReduceMax", sizes, [1]), np.float32(least))
        step, origin = np.float32(1 / (255 - zero)), np.uint8(zero)
        scaled = self.add("Mul", states, self.add("Reciprocal", peak))
        rounded = self.add("QuantizeLinear", scaled, step, origin)
        product = self.add("MatMulIntegerToFloat", rounded, int8.weight, step, int8.scale, origin)
        return self.add("Mul", product, peak), int8.bias

    def attention(self, module: Any, states: str) -> str:
        """Return one row for each place of the padded batch."""
        joined, bias = self.linear([module.query, module.key, module.value], states)
        parts = self.add_many("Split", 3, joined, axis=1, num_outputs=3)
        padded = (self.add("Gather", part, "rows") for part in parts)
        heads = self.config.num_attention_heads
        context = self.add("MultiHeadAttention", *padded, bias, "mask", num_heads=heads)
        return self.add("Flatten", context, axis=2)

    def output(self, module: Any, states: str, residual: str, after_gelu: bool = False) -> str:
        """A linear layer, the residual connection and the normalisation."""
        product, bias = self.linear([module.dense], states, after_gelu)
        # SkipLayerNormalization would do all this, but takes six times as long.
        total, norm = self.add("Add", self.add("Add", product, bias), residual), module.LayerNorm
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def finish(self, output: str) -> bytes:
        inputs = [helper.make_tensor_value_info(name, *kind) for name, kind in _INPUTS.items()]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants)
        versions = [helper.make_opsetid("", 21), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=10)
        return bytes(model.SerializeToString())

    def _constant(self, value: object) -> str:
        name = f"constant{len(self.constants)}"
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, name))
        return name
