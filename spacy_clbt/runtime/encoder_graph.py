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
from ..nn.word_forming import WordForming, forming_of
from .graph_writer import BOOL, FLOAT, HALF, INTEGER, GraphWriter

Samples = Mapping[nn.Module, Tensor]  # typical inputs of each linear layer

# Before the names of the inputs that lay out the upper layers' words.
WORDS = "words "
_GELU_FLOOR, _END = -0.17, 2**62


def build_graph(
    transformer: Any, layers: Sequence[int], samples: Samples, opening: Sequence[Tensor] = ()
) -> bytes:
    """With `opening`, a window's first piece is not computed, but enters each layer as that."""
    graph, forming, read = _Graph(samples), forming_of(transformer), {}
    layout = _Layout(graph, "", bool(opening))
    attention = _Attention(graph, layout, transformer.config)
    states = graph.embeddings(transformer.embeddings, layout)
    for depth, layer in enumerate(transformer.encoder.layer[: max(layers)]):
        if depth in layers:
            read[depth] = graph.add("Gather", states, layout.read)
        if forming and depth == forming.shape.shifted:
            states = graph.shifted(forming, states, layout)
        seen = graph.add("Concat", opening[depth][None], states, axis=0) if opening else states
        (context, lacks), rows = attention(layer.attention.self, seen), attention.places
        if forming and depth == forming.shape.narrowed:
            firsts = layout.without_firsts(graph.given("firsts", INTEGER))
            layout = _Layout(graph, WORDS, bool(opening))
            firsts = layout.computed(firsts)
            states, rows = graph.words(forming, states, firsts), graph.add("Gather", rows, firsts)
            attention = _Attention(graph, layout, transformer.config)
        if depth + 1 == max(layers):
            # No piece attends to the last layer, so the rest of it is computed for words alone.
            states, rows = (graph.add("Gather", own, layout.read) for own in (states, rows))
        context = graph.add("Flatten", graph.add("Gather", context, rows))
        states = graph.after_attention(layer, context, lacks, states)
    vectors = graph.add("Concat", *(read.get(k, states) for k in layers), axis=1)
    return graph.finish({"vectors": vectors})


class _Layout:
    """The parts of a `Batch`, as inputs whose names have a `prefix`."""

    def __init__(self, graph: GraphWriter, prefix: str, skips_first: bool) -> None:
        self.add = add = graph.add
        self.mask = graph.given(f"{prefix}mask", BOOL)
        rows, places, read = (graph.given(prefix + k, INTEGER) for k in ("rows", "places", "read"))
        self.length, self.pieces = add("Shape", rows, start=1), None
        if skips_first:
            # Each row moves up past the first pieces before it. Attention finds those in row 0.
            self.pieces = add("Squeeze", add("NonZero", add("Mod", places, self.length)), [0])
            self._windows = windows = add("Div", places, self.length)
            within = add("Sub", rows, add("Gather", rows, [0], axis=1))
            rows = add("Mul", add("Sub", rows, add("Gather", windows, rows)), add("Sign", within))
        self.rows, self.places, self.read = rows, self.computed(places), self.without_firsts(read)

    def computed(self, rows: str) -> str:
        """Of a value for each row, those of the rows that are computed."""
        return self.add("Gather", rows, self.pieces) if self.pieces else rows

    def without_firsts(self, rows: str) -> str:
        """From the numbers of some rows to their numbers among those that are computed."""
        if not self.pieces:
            return rows
        return self.add("Sub", rows, self.add("Add", self.add("Gather", self._windows, rows), 1))


class _Graph(GraphWriter):
    def __init__(self, samples: Samples) -> None:
        super().__init__()
        self.samples = samples

    def shifted(self, forming: WordForming, states: str, layout: _Layout) -> str:
        shifts = self.add("Cast", layout.computed(self.given("shifts", HALF)), to=FLOAT)
        return self.add("Add", states, self.add("MatMul", shifts, forming.lift.weight.T))

    def words(self, forming: WordForming, states: str, firsts: str) -> str:
        add, weight = self.add, forming.tail.weight
        before = add("Sub", add("Slice", firsts, [1], [_END]), 1)
        lasts = add("Gather", states, add("Concat", before, add("Gather", firsts, [-1]), axis=0))
        step = add("Sub", lasts, first := add("Gather", states, firsts))
        tail = self.linear(weight, torch.zeros(len(weight)), step, self.samples[forming.tail])
        return add("Sum", first, add("Mul", step, np.float32(0.5)), *tail)

    def embeddings(self, module: Any, layout: _Layout) -> str:
        """The rows of the input `table` with their positions'. RoBERTa skips its first ones."""
        table = module.position_embeddings
        rows = table.weight[0 if table.padding_idx is None else table.padding_idx + 1 :]
        positions = self.add("Mod", layout.places, layout.length)
        added = self.add("Gather", rows + module.token_type_embeddings.weight[0], positions)
        is_rounded = isinstance(module.word_embeddings, Int8Embedding)
        total = self.add("Add", self.looked_up(layout.pieces, is_rounded), added)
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

    def __init__(self, graph: _Graph, layout: _Layout, config: Any) -> None:
        self.graph, add, heads = graph, graph.add, config.num_attention_heads
        self.width = config.hidden_size // heads
        first = add("Mul", add("Unsqueeze", layout.rows, [1]), 3 * heads)
        # For the queries, the keys and the values: [windows, heads, length].
        self.rows = [add("Add", first, part) for part in np.arange(3 * heads).reshape(3, heads, 1)]
        self.mask = add(
            "Where", add("Unsqueeze", layout.mask, [1, 2]), np.float32(0), np.float32(-1e9)
        )
        length, places = layout.length, add("Unsqueeze", layout.places, [1])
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
