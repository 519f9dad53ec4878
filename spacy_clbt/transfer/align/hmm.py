"""Aligning words by how they occur together, for a language that no encoder knows.

Two hidden Markov models, one for each direction (Vogel, Ney and Tillmann 1996), are trained on the
links that they agree on (Liang, Taskar and Klein 2006).
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..parallel import Pair
from .links import Links

_Floats = NDArray[Any]

# Checked on the XL-WA development sets.
_STEM = 4
_ROUNDS_WITHOUT_ORDER, _ROUNDS = 4, 5
_UNLINKED = 0.2
_THRESHOLD = 0.3
# How many times as likely a link is if the two stems are the same, and if a hint has it.
_SAME, _HINTED = 20.0, 4.0
_FARTHEST = 6
_SMOOTHING = 1e-4


class _Grid(NamedTuple):
    """A sentence pair: its stems' numbers, and for each two words the number of that couple."""

    stems: tuple[NDArray[np.intp], NDArray[np.intp]]
    couples: NDArray[np.intp]  # [source word, target word]
    prior: _Floats


def align_by_hmm(pairs: Sequence[Pair], hints: Sequence[Links] | None = None) -> list[Links]:
    """One-to-one links for pairs with no empty side. `hints` are links that may well be wrong."""
    if not pairs:
        return []
    grids, couples = _grids(pairs, hints or [[]] * len(pairs))
    forward, backward = _Direction(couples[0]), _Direction(couples[1])
    for done in range(_ROUNDS_WITHOUT_ORDER + _ROUNDS):
        in_order = done >= _ROUNDS_WITHOUT_ORDER
        agreed = [
            forward.posterior(grid.couples, grid.stems[1], grid.prior, in_order)
            * backward.posterior(grid.couples.T, grid.stems[0], grid.prior.T, in_order).T
            for grid in grids
        ]
        cells = np.concatenate([grid.couples.ravel() for grid in grids])
        counts = np.bincount(cells, np.concatenate([links.ravel() for links in agreed]))
        for side, direction in ((1, forward), (0, backward)):
            stems = np.concatenate([grid.stems[side] for grid in grids])
            linked = np.concatenate([links.sum(1 - side) for links in agreed])
            direction.update(counts, np.bincount(stems, (1 - linked).clip(min=0)))
    return [_best(np.sqrt(links)) for links in agreed]


class _Direction:
    """Each word of one side comes from a word of the other, near where the last one came from."""

    def __init__(self, origins: NDArray[np.intp]) -> None:
        """`origins` has, for each couple, the stem that gives rise to the other."""
        self.origins = origins
        self.translation: _Floats = np.ones(len(origins))
        self.unlinked: _Floats | None = None
        self.jumps: _Floats = np.ones(2 * _FARTHEST + 1)
        self._jump_counts: _Floats = 0.5 ** abs(np.arange(-_FARTHEST - 1, _FARTHEST))

    def posterior(
        self, couples: NDArray[np.intp], stems: NDArray[np.intp], prior: _Floats, in_order: bool
    ) -> _Floats:
        """[origin, word]: the probability of each link."""
        linked = (1 - _UNLINKED) * self.translation[couples] * prior
        emission = linked + _UNLINKED * (1.0 if self.unlinked is None else self.unlinked[stems])
        places = self._places(emission) if in_order else emission / emission.sum(0)
        return places * linked / emission

    def update(self, counts: _Floats, unlinked: _Floats) -> None:
        counts, unlinked = counts + _SMOOTHING, unlinked + _SMOOTHING
        # The half count keeps a rare stem from being sure of whatever it stands beside.
        self.translation = counts / (np.bincount(self.origins, counts)[self.origins] + 0.5)
        self.unlinked = unlinked / unlinked.sum()
        if self._jump_counts.any():
            self.jumps, self._jump_counts = self._jump_counts, np.zeros_like(self.jumps)

    def _places(self, emission: _Floats) -> _Floats:
        """The forward-backward algorithm. It also counts the jumps."""
        origins, words = emission.shape
        kinds, sharing = _jumps(origins)
        step = (self.jumps[kinds] + _SMOOTHING) / sharing
        step /= step.sum(1, keepdims=True)
        before, after = np.empty((words, origins)), np.ones((words, origins))
        # A translation may start where its source does, or anywhere.
        reached, scales = (step[0] + 1 / origins) / 2, np.empty(words)
        for j in range(words):
            scales[j] = reached @ emission[:, j]
            before[j] = reached * emission[:, j] / scales[j]
            reached = before[j] @ step
        scaled = emission.T / scales[:, None]
        for j in range(words - 1, 0, -1):
            after[j - 1] = step @ (scaled[j] * after[j])
        taken = step * (before[:-1].T @ (scaled * after)[1:])
        self._jump_counts += np.bincount(kinds.ravel(), taken.ravel(), len(self.jumps))
        return (before * after).T


@cache
def _jumps(length: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """[from, to]: each jump's kind, and how many share it. The long ones each way are one kind."""
    places = np.arange(length)
    kinds = (places - places[:, None]).clip(-_FARTHEST, _FARTHEST) + _FARTHEST
    return kinds, np.stack([np.bincount(row)[row] for row in kinds])


def _grids(pairs: Sequence[Pair], hints: Sequence[Links]) -> tuple[list[_Grid], NDArray[np.intp]]:
    """Also [2, couples]: the source's and the target's stem in each couple that occurs."""
    numbers: dict[str, int] = {}

    def number(words: list[str]) -> NDArray[np.intp]:
        return np.array([numbers.setdefault(_stem(word), len(numbers)) for word in words])

    stems = [(number(pair.source), number(pair.target)) for pair in pairs]
    keys = [source[:, None] * len(numbers) + target for source, target in stems]
    distinct, cells = np.unique(np.concatenate([key.ravel() for key in keys]), return_inverse=True)
    by_pair = np.split(cells, np.cumsum([key.size for key in keys])[:-1])
    grids = []
    for (source, target), couples, links in zip(stems, by_pair, hints, strict=True):
        prior = np.where(source[:, None] == target, _SAME, 1.0)
        for link in links:
            prior[link] *= _HINTED
        grids.append(_Grid((source, target), couples.reshape(prior.shape), prior))
    return grids, np.stack(np.divmod(distinct, len(numbers)))


def _stem(word: str) -> str:
    """So little text cannot teach each inflected form apart."""
    return unicodedata.normalize("NFC", word).casefold()[:_STEM]


def _best(probability: _Floats) -> Links:
    sources, targets = probability.argmax(0), probability.argmax(1).tolist()
    mutual = ((i, j) for i, j in enumerate(targets) if sources[j] == i)
    return [link for link in mutual if probability[link] > _THRESHOLD]
