"""Estimating a parser's accuracy from its parses of pairs that it has not learned from."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from ...decode.calibration import Calibration
from ...ud import Graph

_LOWEST, _HIGHEST = 0.1, 0.95
# Of the calibration. Chosen on Finnish development data.
_SLOPE = 0.5
# The slope and the intercept of LAS against confidence. `benchmarks.zero_shot` fits the first, and
# `benchmarks.parallel_text` the second.
_ONE_LANGUAGE, _MULTILINGUAL = (1.2, -0.346), (1.48, -0.571)
_MARGIN = 0.08  # within which most languages fall, when each is left out of the fit


class Estimate(NamedTuple):
    pairs: int
    probabilities: list[float]
    is_multilingual: bool = False

    @classmethod
    def of(cls, held_out: Sequence[Graph], is_multilingual: bool = False) -> "Estimate":
        words = (word for graph in held_out for word in graph.words)
        return cls(len(held_out), [word.head_probability or 0.0 for word in words], is_multilingual)

    @property
    def confidence(self) -> float:
        return fmean(self.probabilities)

    @property
    def las(self) -> float:
        slope, intercept = _MULTILINGUAL if self.is_multilingual else _ONE_LANGUAGE
        return min(max(_LOWEST, slope * self.confidence + intercept), _HIGHEST)

    def calibration(self) -> Calibration:
        """The one under which the mean probability of an arc is the estimated LAS."""
        return Calibration.with_mean(self.las, self.probabilities, _SLOPE)

    def line(self) -> str:
        low, high = max(self.las - _MARGIN, 0), min(self.las + _MARGIN, 1)
        figures = f"from {self.pairs:,} held-out pairs: {100 * low:.0f} to {100 * high:.0f}."
        caution = "" if self.is_multilingual else " Far from the source, expect less."
        return f"Estimated LAS, {figures}{caution}"
