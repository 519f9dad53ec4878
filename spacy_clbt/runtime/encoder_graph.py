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

_GELU_FLOOR = -0.17


def build_graph(
    transformer: Any, layers: Sequence[int], samples: Samples, opening: Sequence[Tensor] = ()
) -> bytes:
    """With `opening`, a window's first piece is not computed, but enters each layer as that."""
    graph = _Graph(samples, bool(opening))
    attention, read = _Attention(graph, transformer.config), {}
    states = graph.embeddings(transformer.embeddings)
    for depth, layer in enumerate(transformer.encoder.layer[: max(layers)]):
        if depth in layers:
            read[depth] = graph.add("Gather", states, graph.read)
        seen = graph.add("Concat", opening[depth][None], states, axis=0) if opening else states
        (context, lacks), rows = attention(layer.attention.self, seen), attention.places
        if depth + 1 == max(layers):
            # No piece attends to the last layer, so the rest of it is computed for words alone.
            states, rows = (graph.add("Gather", own, graph.read) for own in (states, rows))
        context = graph.add("Flatten", graph.add("Gather", context, rows))
        states = graph.after_attention(layer, context, lacks, states)
    vectors = graph.add("Concat", *(read.get(k, states) for k in layers), axis=1)
    return graph.finish({"vectors": vectors})


class _Graph(GraphWriter):
    def __init__(self, samples: Samples, skips_first: bool) -> None:
        super().__init__()
        self.samples, add = samples, self.add
        self.given("mask", BOOL)  # These are as in a `Batch`.
        rows, places, read = (self.given(name, INTEGER) for name in ("rows", "places", "read"))
        self.length, self.pieces = add("Shape", rows, start=1), None
        if skips_first:
            # Each row moves up past the first pieces before it. Attention finds those in row 0.
            self.pieces = add("Squeeze", add("NonZero", add("Mod", places, self.length)), [0])
            windows = add("Div", places, self.length)
            read = add("Sub", read, add("Add", add("Gather", windows, read), 1))
            within = add("Sub", rows, add("Gather", rows, [0], axis=1))
            rows = add("Mul", add("Sub", rows, add("Gather", windows, rows)), add("Sign", within))
            places = add("Gather", places, self.pieces)
        self.rows, self.places, self.read = rows, places, read

    def embeddings(self, module: Any) -> str:
        """The rows of the input `table` with their positions'. RoBERTa skips its first ones."""
        table = module.position_embeddings
        rows = table.weight[0 if table.padding_idx is None else table.padding_idx + 1 :]
        positions = self.add("Mod", self.places, self.length)
        added = self.add("Gather", rows + module.token_type_embeddings.weight[0], positions)
        is_rounded = isinstance(module.word_embeddings, Int8Embedding)
        total = self.add("Add", self.looked_up(self.pieces, is_rounded), added)
        return self.normalised(module.LayerNorm, total)

    def linear(
        self, weight: Tensor, bias: Tensor, states: str, sample: Tensor | None, lacks: Any = 0
    ) -> tuple[str, Tensor]:
        """The product, and the bias for the next operator. With no sample it reads a GELU.

        `lacks` is a bias that has yet to be added to the states.
        """
        int8 = quantize_linear(weight, bias, sample)
        if sample is None:
            # GELU's output is mostly zeros, which are exact only as long as they are left alone.
            return self.rounded_product(states, int8, _GELU_FLOOR), int8.bias
        # This operator subtracts and multiplies in one pass.
        ones, centre = torch.ones_like(int8.gain), int8.centre - lacks
        even = self.add(
            "BatchNormalization", states, int8.gain, 0 * ones, centre, ones, epsilon=0.0
        )
        return self.rounded_product(even, int8), int8.bias

    def side_by_side(self, layers: list[Any], states: str, lacks: Any = 0) -> tuple[str, Tensor]:
        """Linear layers that read one input."""
        weight = torch.cat([layer.weight for layer in layers])
        bias = torch.cat([layer.bias for layer in layers])
        return self.linear(weight, bias, states, self.samples[layers[0]], lacks)

    def after_attention(self, layer: Any, context: str, lacks: Tensor, states: str) -> str:
        """The rest of a layer."""
        add, attention = self.add, layer.attention.output
        first, second, units = layer.intermediate.dense, layer.output.dense, live_units(layer)
        joined = add("Add", *self.side_by_side([attention.dense], context, lacks))
        # The last bias of the layer comes in here, at no cost, and goes round with the residual.
        states = self.normalised(attention.LayerNorm, add("Add", joined, states), second.bias)
        sample = self.samples[first]
        inner = self.linear(first.weight[units], first.bias[units], states, sample, -second.bias)
        outer, _ = self.linear(second.weight[:, units], second.bias, add("FastGelu", *inner), None)
        # SkipLayerNormalization would add too, but takes six times as long.
        return self.normalised(layer.output.LayerNorm, add("Add", outer, states))

    def normalised(self, norm: Any, states: str, plus: Any = 0) -> str:
        shift = norm.bias + plus
        return self.add("LayerNormalization", states, norm.weight, shift, epsilon=norm.eps)


class _Attention:
    """Reads and writes one row for each piece and head, so that one gather pads and transposes.

    The runtime's MultiHeadAttention makes three more copies, and takes twice as long.
    """

    def __init__(self, graph: _Graph, config: Any) -> None:
        self.graph, add, heads = graph, graph.add, config.num_attention_heads
        self.width = config.hidden_size // heads
        first = add("Mul", add("Unsqueeze", graph.rows, [1]), 3 * heads)
        # For the queries, the keys and the values: [windows, heads, length].
        self.rows = [add("Add", first, part) for part in np.arange(3 * heads).reshape(3, heads, 1)]
        self.mask = add("Where", add("Unsqueeze", "mask", [1, 2]), np.float32(0), np.float32(-1e9))
        length, places = graph.length, add("Unsqueeze", graph.places, [1])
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
