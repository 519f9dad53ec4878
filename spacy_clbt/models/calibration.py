"""Making a parser's probabilities as modest as its accuracy."""

from typing import NamedTuple

from torch import Tensor

# Probabilities are reported with four decimals.
_RESOLUTION = 1e-4


class Calibration(NamedTuple):
    """A straight line from log-odds to log-odds (Platt 1999). It keeps the order of arcs."""

    slope: float
    shift: float

    def __call__(self, probabilities: Tensor) -> Tensor:
        return (self.slope * probabilities.logit(_RESOLUTION) + self.shift).sigmoid()

    @classmethod
    def with_mean(cls, mean: float, probabilities: Tensor, slope: float) -> "Calibration":
        """The line of this slope under which `probabilities` have the given mean."""
        low, high = -20.0, 20.0
        while high - low > _RESOLUTION:
            middle = (low + high) / 2
            too_sure = cls(slope, middle)(probabilities).mean() > mean
            low, high = (low, middle) if too_sure else (middle, high)
        return cls(slope, round(low, 4))
