"""Estimating a parser's accuracy from parallel text that it has not learned from."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from ..models.calibration import Calibration
from .projection import Parsed, agreement

_LINE = (1.0, 0.0)
_SLOPE = 0.5


class Estimate(NamedTuple):
    pairs: int
    agreement: float
    probabilities: list[float]

    @classmethod
    def of(cls, held_out: Sequence[Parsed]) -> "Estimate":
        words = (word for pair in held_out for word in pair.target.words)
        return cls(len(held_out), agreement(held_out), [w.head_probability or 0.0 for w in words])

    @property
    def las(self) -> float:
        return _LINE[0] * self.agreement + _LINE[1]

    def calibration(self) -> Calibration:
        """The one under which the mean probability of an arc is the estimated LAS."""
        return Calibration.with_mean(self.las, torch.tensor(self.probabilities), _SLOPE)

    def line(self) -> str:
        return f"Estimated LAS, from {self.pairs:,} held-out pairs: about {100 * self.las:.0f}"
