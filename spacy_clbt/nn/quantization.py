"""Embedding tables and linear layers in 8 bits.

Each piece's input to a linear layer gets a scale of its own at run time, so no sentence affects
another's rounding.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

# How much of a feature's spread moves from the input into the weights (Xiao et al. 2023).
_SMOOTHING = 0.7
# Rows of a table that are in fp32 at once. Larger blocks get fresh memory, page by page.
BLOCK = 512


class Int8Embedding(nn.Module):
    """A frozen table with one scale for each row."""

    def __init__(self, weight: Tensor, scale: Tensor) -> None:
        super().__init__()
        self.weight, self.scale = nn.Parameter(weight, False), nn.Parameter(scale, False)

    @classmethod
    def of(cls, table: Tensor) -> "Int8Embedding":
        rows = table.new_empty(table.shape, dtype=torch.int8)
        scales = table.new_empty(len(table), 1, dtype=torch.half)
        for start in range(0, len(table), BLOCK):
            block = table[own := slice(start, start + BLOCK)].detach().float()
            scales[own] = (block.abs().amax(1, keepdim=True) / 127).clamp(min=1e-4)
            rows[own] = (block / scales[own]).round_().clamp_(-127, 127)
        return cls(rows, scales)

    def forward(self, pieces: Tensor) -> Tensor:
        return embedding(pieces, self.weight).float().mul_(embedding(pieces, self.scale).float())


class Int8Linear(NamedTuple):
    """x ↦ ((x - centre) * gain) @ weight * scale + bias"""

    weight: Tensor  # int8 [inputs, outputs]
    scale: Tensor
    bias: Tensor
    centre: Tensor
    gain: Tensor


def quantize_linear(weight: Tensor, bias: Tensor, sample: Tensor | None = None) -> Int8Linear:
    """`weight` is [outputs, inputs], and `sample` holds typical inputs as its rows.

    A transformer has a few features that are fifty times as large as the rest, and would take up
    the whole 8-bit range. The sample shows which they are.
    """
    centre, gain = torch.zeros(weight.shape[1]), torch.ones(weight.shape[1])
    if sample is not None:
        centre, spread = sample.mean(0), sample.std(0)
        gain = spread.clamp(min=max(float(spread.median()), 1e-6)) ** -_SMOOTHING
    smoothed = weight / gain
    # AVX2 adds neighbouring products in 16 bits. They fit if each two weights add up to 8 bits.
    pairs = smoothed[:, ::2] + smoothed[:, 1::2]
    scale = torch.maximum(smoothed.abs().amax(1), pairs.abs_().amax(1)).clamp(min=1e-12) / 127
    rounded = smoothed.div_(scale[:, None]).round_().to(torch.int8)
    return Int8Linear(rounded.T.contiguous(), scale, bias + weight @ centre, centre, gain)
