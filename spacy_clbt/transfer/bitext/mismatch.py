"""Noticing parallel text whose sides are swapped, or do not translate each other.

A sentence and its translation have similar lengths in any two languages (Gale and Church 1993), and
function words tell the languages apart. Neither needs an encoder, so the warnings come before the
slow work, and the first holds for unknown scripts.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from ...segment.languages import vocab_for
from . import Languages, Sides

_Lengths = NDArray[np.float64]

_WINDOW = 40
_MIN_LINES = 15
_MAX_SHIFT = 10
_MAX_REPORTS = 3
# Correlations of log lengths. Translations have about 0.9, and unrelated lines about 0.
_SUSPECT, _CONVINCING = 0.45, 0.7

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_MIN_WORDS = 10
# Of a side's words. Text in a language has about 0.4 of them from its list.
_MIN_SHARE = 0.15
_MIN_RATIO = 2


def looks_swapped(sample: Sequence[Sides], languages: Languages) -> bool:
    """Whether each language's function words are far more common on the other's side.

    It is enough if spaCy lists them for one.
    """
    sides = [_WORD.findall(" ".join(pair[side] for pair in sample).lower()) for side in (0, 1)]
    if min(map(len, sides)) < _MIN_WORDS:
        return False
    vocabs = [vocab_for(code) for code in languages]
    shares = []  # [side, language]
    for words in sides:
        listed = [tuple(vocab[word].is_stop for vocab in vocabs) for word in words]
        shares.append([listed.count(only) / len(words) for only in ((True, False), (False, True))])
    as_given, swapped = shares[0][0] + shares[1][1], shares[0][1] + shares[1][0]
    return swapped > max(_MIN_SHARE, _MIN_RATIO * as_given)


def find_mismatches(source: Sequence[int], target: Sequence[int], unit: str = "line") -> list[str]:
    """Describe the stretches that are shifted or unrelated, given the length of each `unit`."""
    a, b = np.array(source, float), np.array(target, float)
    if len(a) < _MIN_LINES:
        return []
    edges = np.linspace(0, len(a), max(1, len(a) // _WINDOW) + 1).astype(int).tolist()
    windows = [np.arange(start, end) for start, end in pairwise(edges)]
    judged = [(lines, r) for lines in windows if not np.isnan(r := _correlation(a, b, lines, 0))]
    problems = []
    for suspect, group in groupby(judged, lambda window: window[1] < _SUSPECT):
        if suspect:
            stretch = [lines for lines, _ in group]
            first, last = stretch[0][0] + 1, stretch[-1][-1] + 1
            fault = _describe(_best_shift(a, b, stretch[len(stretch) // 2]), unit)
            problems.append(f"from about {unit} {first:,} to about {unit} {last:,}, {fault}")
    if len(problems) > _MAX_REPORTS:
        more = len(problems) - _MAX_REPORTS
        return [*problems[:_MAX_REPORTS], f"the sides do not match in {more:,} more places."]
    return problems


def _describe(shift: int, unit: str) -> str:
    if not shift:
        return f"the {unit}s do not look like translations."
    sides = "files" if unit == "line" else "sides"
    return (
        f"the {sides} look shifted by {abs(shift)} {unit}{'s' * (abs(shift) > 1)}: "
        f"{unit} N of the first matches {unit} N{shift:+d} of the second."
    )


def _best_shift(a: _Lengths, b: _Lengths, lines: NDArray[np.intp]) -> int:
    shifts = range(-_MAX_SHIFT, _MAX_SHIFT + 1)
    best, shift = max((np.nan_to_num(_correlation(a, b, lines, k)), k) for k in shifts)
    return shift if best > _CONVINCING else 0


def _correlation(a: _Lengths, b: _Lengths, lines: NDArray[np.intp], shift: int) -> float:
    """NaN where the lines are too few, or too alike in length, to tell anything."""
    lines = lines[(lines + shift >= 0) & (lines + shift < len(b))]
    lines = lines[(a[lines] > 0) & (b[lines + shift] > 0)]
    x, y = np.log(a[lines]), np.log(b[lines + shift])
    if len(lines) < _MIN_LINES - 2 or min(x.std(), y.std()) < 0.15:
        return float("nan")
    return float(np.corrcoef(x, y)[0, 1])
