"""The layers of a BERT-like transformer as an 8-bit graph for ONNX Runtime.

The graph holds one row for each piece. Only attention sees sentences, and so padding.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..nn.pruning import live_units
from ..nn.quantization import Int8Embedding, quantize_linear
from .graph_writer import BOOL, INTEGER, GraphWriter

Samples = Mapping[nn.Module, Tensor]  # typical inputs of each linear layer

# GELU is never below -0.17, so it needs few of the 256 values for negative numbers.
_GELU_FLOOR, _GELU_ZERO = 0.17, 16


def build_graph(transformer: Any, layers: Sequence[int], samples: Samples) -> bytes:
    graph = _Graph(samples)
    attention, read = _Attention(graph, transformer.config), {}
    states = graph.embeddings(transformer.embeddings)
    for depth, layer in enumerate(transformer.encoder.layer[: max(layers)]):
        if depth in layers:
            read[depth] = graph.add("Gather", states, "read")
        (context, lacks), rows = attention(layer.attention.self, states), attention.places
        if depth + 1 == max(layers):
            # No piece attends to the last layer, so the rest of it is computed for words alone.
            states, rows = graph.add("Gather", states, "read"), graph.add("Gather", rows, "read")
        context = graph.add("Flatten", graph.add("Gather", context, rows))
        joined = graph.side_by_side([layer.attention.output.dense], context, lacks)
        states = graph.normalised(layer.attention.output.LayerNorm, joined, states)
        states = graph.normalised(layer.output.LayerNorm, graph.feed_forward(layer, states), states)
    vectors = graph.add("Concat", *(read.get(k, states) for k in layers), axis=1)
    return graph.finish({"vectors": vectors})


class _Graph(GraphWriter):
    def __init__(self, samples: Samples) -> None:
        super().__init__()
        self.samples = samples
        # These are as in a `Batch`, but `pieces` has no padding.
        self.given("mask", BOOL)
        for name in ("pieces", "rows", "places", "read"):
            self.given(name, INTEGER)

    def embeddings(self, module: Any) -> str:
        """The pieces' embeddings with those of their positions. RoBERTa skips its first rows."""
        table, norm = module.position_embeddings, module.LayerNorm
        rows = table.weight[0 if table.padding_idx is None else table.padding_idx + 1 :]
        positions = self.add("Mod", "places", self.add("Shape", "rows", start=1))
        added = self.add("Gather", rows + module.token_type_embeddings.weight[0], positions)
        is_rounded = isinstance(module.word_embeddings, Int8Embedding)
        total = self.add("Add", self.looked_up("pieces", is_rounded), added)
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def linear(
        self, weight: Tensor, bias: Tensor, states: str, sample: Tensor | None, lacks: Any = 0
    ) -> tuple[str, Tensor]:
        """The product, and the bias for the next operator. With no sample it reads a GELU.

        `lacks` is a bias that has yet to be added to the states.
        """
        # GELU's output is mostly zeros, which are exact only as long as they are left alone.
        int8, add = quantize_linear(weight, bias, sample), self.add
        if sample is None:
            zero, least = _GELU_ZERO, _GELU_FLOOR * (255 / _GELU_ZERO - 1)
            peaks = [add("ReduceMax", states, [1])]
        else:
            # This operator subtracts and multiplies in one pass.
            ones, centre = torch.ones_like(int8.gain), int8.centre - lacks
            states = add(
                "BatchNormalization", states, int8.gain, 0 * ones, centre, ones, epsilon=0.0
            )
            peaks = [add("ReduceMax", states, [1]), add("Neg", add("ReduceMin", states, [1]))]
            zero, least = 128, 1e-6
        steps = add("Div", add("Max", *peaks, np.float32(least)), np.float32(255 - zero))
        by_row, origin = add("Squeeze", steps, [1]), np.uint8(zero)
        origins = add("Expand", origin, add("Shape", by_row))
        rounded = add("QuantizeLinear", states, by_row, origins, axis=0)
        product = add(
            "MatMulIntegerToFloat", rounded, int8.weight, np.float32(1), int8.scale, origin
        )
        return add("Mul", product, steps), int8.bias

    def side_by_side(self, layers: list[Any], states: str, lacks: Any = 0) -> tuple[str, Tensor]:
        """Linear layers that read one input."""
        weight = torch.cat([layer.weight for layer in layers])
        bias = torch.cat([layer.bias for layer in layers])
        return self.linear(weight, bias, states, self.samples[layers[0]], lacks)

    def feed_forward(self, layer: Any, states: str) -> Any:
        first, second, units = layer.intermediate.dense, layer.output.dense, live_units(layer)
        inner = self.linear(first.weight[units], first.bias[units], states, self.samples[first])
        return self.linear(second.weight[:, units], second.bias, self.add("FastGelu", *inner), None)

    def normalised(self, norm: Any, product: tuple[str, Tensor], residual: str) -> str:
        # SkipLayerNormalization would do all this, but takes six times as long.
        total = self.add("Add", self.add("Add", *product), residual)
        return self.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)


class _Attention:
    """Reads and writes one row for each piece and head, so that one gather pads and transposes.

    The runtime's MultiHeadAttention makes three more copies, and takes twice as long.
    """

    def __init__(self, graph: _Graph, config: Any) -> None:
        self.graph, add, heads = graph, graph.add, config.num_attention_heads
        self.width = config.hidden_size // heads
        first = add("Mul", add("Unsqueeze", "rows", [1]), 3 * heads)
        # For the queries, the keys and the values: [windows, heads, length].
        self.rows = [add("Add", first, part) for part in np.arange(3 * heads).reshape(3, heads, 1)]
        self.mask = add("Where", add("Unsqueeze", "mask", [1, 2]), np.float32(0), np.float32(-1e9))
        length, places = add("Shape", "rows", start=1), add("Unsqueeze", "places", [1])
        earlier = add("Mul", add("Div", places, length), heads - 1)
        # Each piece's rows in the result: [pieces, heads].
        self.places = add("Add", places, add("Mul", add("Add", earlier, np.arange(heads)), length))

    def __call__(self, module: Any, states: str) -> tuple[str, Tensor]:
        """The result, and the values' bias, which it lacks. The keys' bias changes no weight."""
        add, shape = self.graph.add, [-1, self.width]
        joined, bias = self.graph.side_by_side([module.query, module.key, module.value], states)
        by_head, (for_query, _, for_value) = add("Reshape", joined, shape), bias.chunk(3)
        query, key, value = (add("Gather", by_head, rows) for rows in self.rows)
        query = add("Add", query, for_query.view(-1, 1, self.width))
        scores = add("FusedMatMul", query, key, transB=1, alpha=self.width**-0.5)
        weights = add("Softmax", add("Add", scores, self.mask))
        return add("Reshape", add("MatMul", weights, value), shape), for_value
