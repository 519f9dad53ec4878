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
# A matrix with so many rows to a column is a table, of which a batch reads only a few.
_TABLE = 1000


class Soap(torch.optim.Optimizer):
    """For a weight that is no matrix, it is Adam."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                state, gradient, rate = self.state[weight], _tall(weight.grad), group["lr"]
                if weight.ndim == 2 and len(weight) >= _TABLE * weight.shape[1]:
                    gradient = gradient[rows := gradient.abs().amax(1).nonzero()[:, 0]]
                    weight[rows] -= rate * _direction_of_rows(state, gradient, rows, len(weight))
                else:
                    _tall(weight).sub_(_direction(state, gradient), alpha=rate)
                _follow(state, gradient)


def _tall(matrix: Tensor) -> Tensor:
    if matrix.ndim != 2:
        return matrix.view(-1, 1)
    return matrix if len(matrix) >= matrix.shape[1] else matrix.T


def _first_state(gradient: Tensor, rows: int) -> dict[str, Tensor]:
    covariance = gradient.T @ gradient
    basis = torch.linalg.eigh(covariance.double())[1].flip(1).float().contiguous()
    squares = gradient.new_zeros(rows, len(basis))
    return {"covariance": covariance, "basis": basis, "squares": squares, "step": torch.zeros(())}


def _direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    if not state:
        state |= _first_state(gradient, len(gradient)) | {
            "mean": gradient.new_zeros(gradient.shape)
        }
    step = int(state["step"].add_(1))
    rotated = gradient @ state["basis"]
    mean = state["mean"].lerp_(rotated, 1 - _MOMENTUM)
    squares = state["squares"].lerp_(rotated.square_(), 1 - _SQUARES)
    unbiased = (1 - _SQUARES**step) ** 0.5 / (1 - _MOMENTUM**step)
    return (mean / squares.sqrt().add_(1e-10)) @ (state["basis"].T * unbiased)


def _direction_of_rows(
    state: dict[str, Tensor], gradient: Tensor, rows: Tensor, size: int
) -> Tensor:
    """With no momentum, a row goes at once about as far as it would in the steps that follow."""
    if not state:
        state |= _first_state(gradient, size) | {"read": gradient.new_zeros(size, 1)}
    step = int(state["step"].add_(1))
    rotated = gradient @ state["basis"]
    faded = state["squares"][rows] * _SQUARES ** (step - state["read"][rows])
    squares = faded + (1 - _SQUARES) * rotated.square()
    state["squares"][rows], state["read"][rows] = squares, step
    unbiased = (1 - _SQUARES**step) ** 0.5
    return (rotated / squares.sqrt().add_(1e-10)) @ (state["basis"].T * unbiased)


def _follow(state: dict[str, Tensor], gradient: Tensor) -> None:
    if (step := int(state["step"])) % _STEPS_PER_SAMPLE == 0:
        state["covariance"].addmm_(gradient.T, gradient, beta=_COVARIANCE, alpha=1 - _COVARIANCE)
    if step % _STEPS_PER_BASIS == 0 or step in (4, 10):
        _turn_basis(state)


def _turn_basis(state: dict[str, Tensor]) -> None:
    """One step of power iteration, so that each axis stays near the one whose moments it has."""
    old = state["basis"]
    image = state["covariance"] @ old
    order = (old * image).sum(0).argsort(descending=True)
    state["basis"] = torch.linalg.qr(image[:, order])[0].contiguous()
    if "mean" in state:
        state["mean"] = state["mean"] @ (old.T @ state["basis"])
    state["squares"] = state["squares"][:, order]
