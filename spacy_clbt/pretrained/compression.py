"""Storing a matrix in a few bits a weight. Each row has evenly spaced levels of its own."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

# For each number of bits, the distance between levels that suits a normal distribution best, in
# standard deviations (Max 1960). Eight bits reach the row's largest weight instead.
_SPACING = {1: 1.596, 2: 0.996, 3: 0.586, 4: 0.335}


def compress(weights: Mapping[str, Tensor], bits: int) -> dict[str, Tensor]:
    """Each matrix becomes `NAME:levels` and `NAME:step`. Vectors are only put in half precision."""
    stored = {}
    for name, weight in weights.items():
        if weight.ndim < 2:
            stored[name] = weight.half()
            continue
        rows, middle = weight.float().flatten(1), (2**bits - 1) / 2
        spread = rows.square().mean(1).sqrt()
        step = spread * _SPACING[bits] if bits in _SPACING else rows.abs().amax(1) / middle
        step = step.half()
        levels = (
            (rows / step.float().clamp(min=1e-12)[:, None] + middle).round().clamp(0, 2 * middle)
        )
        planes = np.unpackbits(levels.byte().numpy()[None], 0, bits, "little")  # [bit, row, column]
        stored[f"{name}:levels"] = torch.from_numpy(np.packbits(planes, -1).copy())
        stored[f"{name}:step"] = step
        stored[f"{name}:shape"] = torch.tensor(weight.shape)
    return stored


def decompress(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    weights = {name: weight.float() for name, weight in stored.items() if ":" not in name}
    for name in (key.removesuffix(":shape") for key in stored if key.endswith(":shape")):
        shape = torch.Size(stored[f"{name}:shape"].tolist())
        planes = np.unpackbits(stored[f"{name}:levels"].numpy(), -1, shape[1:].numel())
        levels = sum(plane << bit for bit, plane in enumerate(planes))
        rows = torch.as_tensor(levels).float() - (2 ** len(planes) - 1) / 2
        weights[name] = (rows * stored[f"{name}:step"][:, None]).reshape(shape)
    return weights
