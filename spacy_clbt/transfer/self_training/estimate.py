"""Estimating a parser's accuracy from its confidence on text that it has not learned from."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from ...decode.calibration import Calibration
from ...ud import Graph

# From the mean probability of a basic arc to LAS. `benchmarks.zero_shot` fits it on 17 languages.
_LINE = (1.2, -0.346)
_LOWEST = 0.1
# Of the calibration. Chosen on Finnish development data.
_SLOPE = 0.5


class Estimate(NamedTuple):
    pairs: int
    probabilities: list[float]

    @classmethod
    def of(cls, held_out: Sequence[Graph]) -> "Estimate":
        words = (word for graph in held_out for word in graph.words)
        return cls(len(held_out), [word.head_probability or 0.0 for word in words])

    @property
    def confidence(self) -> float:
        return fmean(self.probabilities)

    @property
    def las(self) -> float:
        return max(_LOWEST, _LINE[0] * self.confidence + _LINE[1])

    def calibration(self) -> Calibration:
        """The one under which the mean probability of an arc is the estimated LAS."""
        return Calibration.with_mean(self.las, self.probabilities, _SLOPE)

    def line(self) -> str:
        figure = f"from {self.pairs:,} held-out pairs: about {100 * self.las:.0f}"
        return f"Estimated LAS, {figure}. Far from English, expect less."
