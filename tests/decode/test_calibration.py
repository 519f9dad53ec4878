import numpy as np
import pytest

from spacy_clbt.decode.calibration import Calibration


def test_fit_finds_the_line_that_made_the_data_and_with_none_stays():
    draw, start = np.random.default_rng(0), Calibration(0.9, 0.5)
    sure = 1 / (1 + np.exp(-draw.normal(3, 3, 20_000)))
    right = draw.random(len(sure)) < Calibration(0.4, -1.0)(sure)
    assert start.fitted(sure, right) == pytest.approx((0.4, -1.0), abs=0.06)
    assert start.fitted([], []) == start
