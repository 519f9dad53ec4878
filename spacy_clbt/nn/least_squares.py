"""Linear maps W from vectors X to vectors Y, applied as `x @ W.T`, from sums over their pairs."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Sums:
    links: int
    yx: Tensor  # YᵀX: [source width, target width]
    xx: Tensor  # XᵀX: [target width, target width]

    @classmethod
    def of(cls, target: Tensor, source: Tensor) -> "Sums":
        """Row i of `target` is linked to row i of `source`."""
        return cls(len(target), *((side.T @ target).double().cpu() for side in (source, target)))

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.links + other.links, self.yx + other.yx, self.xx + other.xx)

    def loss(self, weight: Tensor) -> float:
        """|X Wᵀ - Y|² per link, less the part that does not depend on W."""
        weight = weight.to(self.xx.dtype)
        return float((weight * (weight @ self.xx - 2 * self.yx)).sum()) / self.links


def fit_ridge(sums: Sums) -> Tensor:
    """Least squares with a small penalty on W, for two spaces that no rotation relates."""
    width = len(sums.xx)
    penalty = sums.xx.diagonal().median().clamp(min=1e-6) / sums.links * width
    return torch.linalg.solve(sums.xx + penalty * torch.eye(width), sums.yx.T).T.float()
