"""Estimating a parser's accuracy from its parses of pairs that it has not learned from."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from ...decode.calibration import Calibration
from ...ud import Graph

_LOWEST, _HIGHEST = 0.1, 0.95
# Of the calibration. Chosen on Finnish development data.
_SLOPE = 0.5


class _Line(NamedTuple):
    slope: float
    intercept: float
    margin: float  # within which most languages fall, when each is left out of the fit


# For a parser of one language. `benchmarks.zero_shot` fits it.
_FROM_CONFIDENCE = _Line(1.2, -0.346, 0.08)
# For a multilingual parser. `benchmarks.parallel_text` fits them.
_FROM_AGREEMENT = _Line(1.36, -0.081, 0.1)
# A parser that has learned from projected arcs alone agrees with them more than with the truth.
_AFTER_PROJECTION = _Line(1.36, -0.23, 0.1)


class Estimate(NamedTuple):
    pairs: int
    probabilities: list[float]
    # With the arcs that the translations project. Only a multilingual parser's estimate reads it.
    agreement: float | None = None
    by_projection: bool = False

    @classmethod
    def of(cls, held_out: Sequence[Graph], agreement: float | None = None) -> "Estimate":
        words = (word for graph in held_out for word in graph.words)
        return cls(len(held_out), [word.head_probability or 0.0 for word in words], agreement)

    @property
    def confidence(self) -> float:
        return fmean(self.probabilities)

    @property
    def las(self) -> float:
        measured = self.confidence if self.agreement is None else self.agreement
        return min(max(_LOWEST, self._line.slope * measured + self._line.intercept), _HIGHEST)

    def calibration(self) -> Calibration:
        """The one under which the mean probability of an arc is the estimated LAS."""
        return Calibration.with_mean(self.las, self.probabilities, _SLOPE)

    def line(self) -> str:
        low, high = max(self.las - self._line.margin, 0), min(self.las + self._line.margin, 1)
        figures = f"from {self.pairs:,} held-out pairs: {100 * low:.0f} to {100 * high:.0f}."
        caution = " Far from the source, expect less." if self.agreement is None else ""
        return f"Estimated LAS, {figures}{caution}"

    @property
    def _line(self) -> _Line:
        if self.agreement is None:
            return _FROM_CONFIDENCE
        return _AFTER_PROJECTION if self.by_projection else _FROM_AGREEMENT
