"""An 8-bit embedding table in which only some rows are exact. The others have a few levels each."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

# A coarse row has the levels -3 to 3, this many standard deviations apart (Max 1960).
_HIGHEST, _SPACING = 3, 0.651
_Array = NDArray[Any]


class SplitTable(NamedTuple):
    exact: _Array  # int8 [row, feature]
    coarse: _Array  # uint8 [row, feature / 2], with two levels in each byte
    scale: _Array  # [piece, 1]
    places: _Array  # [piece]: its row of `exact`, or else the complement of its row of `coarse`

    @classmethod
    def of(cls, table: _Array, scale: _Array, is_exact: NDArray[np.bool_]) -> Self:
        rows, scale = table[~is_exact].astype(np.float32), scale.copy()
        steps = _SPACING * np.sqrt(np.square(rows).mean(1, keepdims=True)).clip(min=1)
        levels = ((rows / steps).round().clip(-_HIGHEST, _HIGHEST) + _HIGHEST).astype(np.uint8)
        scale[~is_exact] *= steps
        places = np.where(is_exact, is_exact.cumsum() - 1, -(~is_exact).cumsum())
        return cls(table[is_exact], levels[:, ::2] << 4 | levels[:, 1::2], scale, places)

    def rows(self, pieces: _Array) -> _Array:
        """In 8 bits, to be multiplied by the pieces' scales."""
        places = self.places[pieces]
        rows, is_exact = np.empty((len(places), self.exact.shape[1]), np.int8), places >= 0
        rows[is_exact], pairs = self.exact[places[is_exact]], self.coarse[~places[~is_exact]]
        rows[~is_exact, ::2] = (pairs >> 4).view(np.int8) - _HIGHEST
        rows[~is_exact, 1::2] = (pairs & 15).view(np.int8) - _HIGHEST
        return rows


def is_coarse(table: Any) -> Any:
    """For each row of a table that `SplitTable.rows` gave. An exact one reaches 127."""
    return abs(table).amax(1) <= _HIGHEST
