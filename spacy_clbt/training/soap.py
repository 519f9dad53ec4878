"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of the gradients' covariance.

A transformer's features are strongly correlated, which Adam cannot see. Only the shorter side of
each matrix is rotated, as that gains most of what both sides would, at a third of the cost.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _SQUARES, _COVARIANCE = 0.9, 0.98, 0.95
_STEPS_PER_SAMPLE, _STEPS_PER_BASIS = 2, 20


class Soap(torch.optim.Optimizer):
    """For a weight that is no matrix, it is Adam."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    state, rate = self.state[weight], group["lr"]
                    _tall(weight).sub_(_direction(state, _tall(weight.grad)), alpha=rate)


def _tall(matrix: Tensor) -> Tensor:
    if matrix.ndim != 2:
        return matrix.view(-1, 1)
    return matrix if len(matrix) >= matrix.shape[1] else matrix.T


def _direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    if not state:
        state["covariance"], state["step"] = gradient.T @ gradient, torch.zeros(())
        state["basis"] = (
            torch.linalg.eigh(state["covariance"].double())[1].flip(1).float().contiguous()
        )
        state["mean"], state["squares"] = gradient.new_zeros(2, *gradient.shape)
    step = int(state["step"].add_(1))
    rotated = gradient @ state["basis"]
    mean = state["mean"].lerp_(rotated, 1 - _MOMENTUM)
    squares = state["squares"].lerp_(rotated.square_(), 1 - _SQUARES)
    unbiased = (1 - _SQUARES**step) ** 0.5 / (1 - _MOMENTUM**step)
    direction = (mean / squares.sqrt().add_(1e-10)) @ (state["basis"].T * unbiased)
    if step % _STEPS_PER_SAMPLE == 0:
        state["covariance"].addmm_(gradient.T, gradient, beta=_COVARIANCE, alpha=1 - _COVARIANCE)
    if step % _STEPS_PER_BASIS == 0 or step in (4, 10):
        _turn_basis(state)
    return direction


def _turn_basis(state: dict[str, Tensor]) -> None:
    """One step of power iteration, so that each axis stays near the one whose moments it has."""
    old = state["basis"]
    image = state["covariance"] @ old
    order = (old * image).sum(0).argsort(descending=True)
    state["basis"] = torch.linalg.qr(image[:, order])[0].contiguous()
    state["mean"] = state["mean"] @ (old.T @ state["basis"])
    state["squares"] = state["squares"][:, order]
