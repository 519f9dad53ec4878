"""Aligning words by how they occur together, for a language that no encoder knows.

Two hidden Markov models, one for each direction (Vogel, Ney and Tillmann 1996), are trained on the
links that they agree on (Liang, Taskar and Klein 2006).
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...batching import batch_by_length
from ..parallel import Pair
from .links import Links

_Floats = NDArray[Any]

# Checked on the XL-WA development sets.
_ROUNDS_WITHOUT_ORDER, _ROUNDS = 4, 5
_UNLINKED = 0.2
_THRESHOLD = 0.3
# How many times as likely a link is if the two stems are the same, and if a hint has it.
_SAME, _HINTED = 20.0, 4.0
_FARTHEST = 6
_SMOOTHING = 1e-4
_WORDS_AT_ONCE = 1500
# So little text cannot teach each inflected form apart. These letters of a word are its stem, in a
# language that inflects by suffixes, and in one that does so by prefixes, as Zulu.
FIRST_LETTERS, LAST_LETTERS = (0, 4), (-5, None)
Stem = tuple[int, int | None]


class _Grid(NamedTuple):
    """Sentence pairs side by side: their stems' numbers, and those of each couple of stems."""

    stems: tuple[NDArray[np.intp], NDArray[np.intp]]  # [pair, word]
    couples: NDArray[np.intp]  # [pair, source word, target word]
    prior: _Floats  # It is zero for padding.

    def transposed(self) -> "_Grid":
        return _Grid(self.stems[::-1], self.couples.swapaxes(1, 2), self.prior.swapaxes(1, 2))


def align_by_best_stem(pairs: Sequence[Pair]) -> tuple[list[Links], Stem]:
    """The target's stems are at that end of its words which gives more links."""
    tried = [(align_by_hmm(pairs, stem=stem), stem) for stem in (FIRST_LETTERS, LAST_LETTERS)]
    return max(tried, key=lambda found: sum(map(len, found[0])))


def align_by_hmm(
    pairs: Sequence[Pair], hints: Sequence[Links] | None = None, stem: Stem = FIRST_LETTERS
) -> list[Links]:
    """One-to-one links for pairs with no empty side. `hints` are links that may well be wrong."""
    if not pairs:
        return []
    batches = list(batch_by_length([max(map(len, pair)) for pair in pairs], _WORDS_AT_ONCE))
    grids, couples = _grids(pairs, hints or [[]] * len(pairs), batches, stem)
    cells = np.concatenate([grid.couples.ravel() for grid in grids])
    forward, backward = _Direction(couples[0]), _Direction(couples[1])
    for done in range(_ROUNDS_WITHOUT_ORDER + _ROUNDS):
        in_order = done >= _ROUNDS_WITHOUT_ORDER
        agreed = [
            forward.posterior(grid, in_order)
            * backward.posterior(grid.transposed(), in_order).swapaxes(1, 2)
            for grid in grids
        ]
        counts = np.bincount(cells, np.concatenate([links.ravel() for links in agreed]))
        for side, direction in ((1, forward), (0, backward)):
            stems = np.concatenate([grid.stems[side].ravel() for grid in grids])
            present = np.concatenate([grid.prior.any(2 - side).ravel() for grid in grids])
            linked = np.concatenate([links.sum(2 - side).ravel() for links in agreed])
            direction.update(counts, np.bincount(stems, (present - linked).clip(min=0)))
    found = dict(zip(chain(*batches), chain(*agreed), strict=True))
    return [_best(np.sqrt(found[i])) for i in range(len(pairs))]


class _Direction:
    """Each word of one side comes from a word of the other, near where the last one came from."""

    def __init__(self, origins: NDArray[np.intp]) -> None:
        """`origins` has, for each couple, the stem that gives rise to the other."""
        self.origins = origins
        self.translation: _Floats = np.ones(len(origins))
        self.unlinked: _Floats | None = None
        self.jumps: _Floats = np.ones(2 * _FARTHEST + 1)
        self._jump_counts: _Floats = 0.5 ** abs(np.arange(-_FARTHEST - 1, _FARTHEST))

    def posterior(self, grid: _Grid, in_order: bool) -> _Floats:
        """[pair, origin, word]: the probability of each link."""
        linked = (1 - _UNLINKED) * self.translation[grid.couples] * grid.prior
        unlinked = 1.0 if self.unlinked is None else self.unlinked[grid.stems[1]][:, None]
        emission, present = linked + _UNLINKED * unlinked, grid.prior > 0
        if in_order:
            return self._places(emission, present) * linked / emission
        return linked / (emission * present.any(2, keepdims=True)).sum(1, keepdims=True)

    def update(self, counts: _Floats, unlinked: _Floats) -> None:
        counts, unlinked = counts + _SMOOTHING, unlinked + _SMOOTHING
        # The half count keeps a rare stem from being sure of whatever it stands beside.
        self.translation = counts / (np.bincount(self.origins, counts)[self.origins] + 0.5)
        self.unlinked = unlinked / unlinked.sum()
        if self._jump_counts.any():
            self.jumps, self._jump_counts = self._jump_counts, np.zeros_like(self.jumps)

    def _places(self, emission: _Floats, present: _Floats) -> _Floats:
        """The forward-backward algorithm. It also counts the jumps."""
        is_origin, is_word, kinds = present.max(2), present.max(1), _jumps(emission.shape[1])
        # The long jumps each way are one kind, whose chance they share.
        sharing = np.einsum("pt,ftk->pfk", is_origin * 1.0, np.eye(len(self.jumps))[kinds])
        step = (self.jumps + _SMOOTHING) / sharing.clip(min=1)
        step = np.take_along_axis(step, kinds[None], 2) * is_origin[:, None]
        step /= step.sum(2, keepdims=True)  # [pair, from, to]
        # Padding comes from any origin alike, and so changes nothing for the words before it.
        scaled = np.where(is_word[:, None], emission, 1).transpose(2, 0, 1).copy()
        before, after = np.empty_like(scaled), np.ones_like(scaled)  # [word, pair, origin]
        # A translation may start where its source does, or anywhere.
        reached = (step[:, 0] + is_origin / is_origin.sum(1, keepdims=True)) / 2
        for j in range(len(scaled)):
            scaled[j] /= (reached * scaled[j]).sum(1, keepdims=True)
            before[j] = reached * scaled[j]
            reached = (before[j][:, None] @ step)[:, 0]
        for j in range(len(scaled) - 1, 0, -1):
            after[j - 1] = (step @ (scaled[j] * after[j])[..., None])[..., 0]
        arrived = (scaled * after * is_word.T[..., None])[1:]
        taken = step * (before[:-1].transpose(1, 2, 0) @ arrived.swapaxes(0, 1))
        self._jump_counts += np.bincount(kinds.ravel(), taken.sum(0).ravel(), len(self.jumps))
        return (before * after).transpose(1, 2, 0)


def _jumps(length: int) -> NDArray[np.intp]:
    """[from, to]: each jump's kind."""
    places = np.arange(length)
    return (places - places[:, None]).clip(-_FARTHEST, _FARTHEST) + _FARTHEST


def _grids(
    pairs: Sequence[Pair], hints: Sequence[Links], batches: list[list[int]], stem: Stem
) -> tuple[list[_Grid], NDArray[np.intp]]:
    """Also [2, couples]: the source's and the target's stem in each couple that occurs."""
    numbers = {"": 0}  # for padding

    def number(batch: list[int], side: int, stem: Stem) -> NDArray[np.intp]:
        stems = ([_stem(word, stem) for word in pairs[i][side]] for i in batch)
        rows = ([numbers.setdefault(own, len(numbers)) for own in row] for row in stems)
        return np.array(list(zip_longest(*rows, fillvalue=0))).T

    stems = [[number(batch, 0, FIRST_LETTERS), number(batch, 1, stem)] for batch in batches]
    cut_alike = [number(batch, 0, stem) for batch in batches]
    keys = [source[..., None] * len(numbers) + target[:, None] for source, target in stems]
    distinct, cells = np.unique(np.concatenate([key.ravel() for key in keys]), return_inverse=True)
    by_batch = np.split(cells, np.cumsum([key.size for key in keys])[:-1])
    grids = []
    for (source, target), alike, couples, batch in zip(
        stems, cut_alike, by_batch, batches, strict=True
    ):
        rows, columns = alike[..., None], target[:, None]
        prior = np.where(rows == columns, _SAME, 1.0) * (rows > 0) * (columns > 0)
        for own, i in zip(prior, batch, strict=True):
            for link in hints[i]:
                own[link] *= _HINTED
        grids.append(_Grid((source, target), couples.reshape(prior.shape), prior))
    return grids, np.stack(np.divmod(distinct, len(numbers)))


@lru_cache(maxsize=2**16)
def _stem(word: str, stem: Stem) -> str:
    return unicodedata.normalize("NFC", word).casefold()[slice(*stem)]


def _best(probability: _Floats) -> Links:
    sources, targets = probability.argmax(0), probability.argmax(1).tolist()
    mutual = ((i, j) for i, j in enumerate(targets) if sources[j] == i)
    return [link for link in mutual if probability[link] > _THRESHOLD]
