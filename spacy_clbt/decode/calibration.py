"""Making a parser's probabilities as modest as its accuracy."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .spanning_trees import Scores

# Probabilities are reported with four decimals.
_RESOLUTION = 1e-4
# The precision of a prior belief in a slope and in a shift.
_PULL, _FAR, _STEPS = np.array([100.0, 4.0]), 0.5, 500


class Calibration(NamedTuple):
    """A straight line from log-odds to log-odds (Platt 1999). It keeps the order of arcs."""

    slope: float
    shift: float

    def __call__(self, probabilities: ArrayLike) -> Scores:
        sure = np.clip(probabilities, _RESOLUTION, 1 - _RESOLUTION)
        return 1 / (1 + np.exp(self.slope * np.log(1 / sure - 1) - self.shift))

    def fitted(self, probabilities: ArrayLike, right: ArrayLike) -> "Calibration":
        """The line that best predicts `right`. With few arcs it stays near this one."""
        sure = np.clip(probabilities, _RESOLUTION, 1 - _RESOLUTION)
        inputs, line = np.stack([np.log(sure / (1 - sure)), np.ones_like(sure)], 1), np.array(self)
        # Newton's method with a bound on the curvature, which cannot overshoot (Böhning 1992).
        curvature = inputs.T @ inputs / 4 + np.diag(_PULL)
        for _ in range(_STEPS):
            errors = Calibration(*line)(sure) - np.asarray(right)
            # A belief that the arcs plainly refute pulls no harder (Huber 1964).
            pull = _PULL * (line - self).clip(-_FAR, _FAR)
            line -= np.linalg.solve(curvature, inputs.T @ errors + pull)
        return Calibration(*line.round(3).tolist())

    @classmethod
    def with_mean(cls, mean: float, probabilities: ArrayLike, slope: float) -> "Calibration":
        """The line of this slope under which `probabilities` have the given mean."""
        shifts = np.arange(-20, 20, _RESOLUTION).round(4)
        at = bisect_left(shifts, mean, key=lambda shift: cls(slope, shift)(probabilities).mean())
        return cls(slope, float(shifts[max(at - 1, 0)]))
