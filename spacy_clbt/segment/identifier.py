"""Telling a text's language from its letter n-grams and words, by naive Bayes.

No library that we know of has all our languages under a permissive licence and in a few megabytes.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray

from .languages import MULTILINGUAL

# So much of a text is read.
SAMPLE = 1200
_BITS, _LONGEST, _MULTIPLIER = 19, 4, np.uint64(0x9E3779B97F4A7C15)
# A profile keeps its commonest features, and gives any other this probability.
_KEPT, _UNSEEN = 7000, 4e-6
_LEVELS = 16  # to a unit of log-probability
# A letter is in several features, which so say less than their number suggests.
_TEMPERATURE = 6.0
# A text is too short with fewer bytes, or with few and no language that is this likely.
_LEAST_BYTES, _FEW_BYTES, _LEAST_PROBABILITY = 10, 32, 0.9
# It is in none of the languages if it fits the best one so much worse than that one's own texts do.
# The fit of a few features varies more.
_LEAST_FIT, _SPREAD = 0.8, 3.0
# It is plainly not in a language that it fits so much worse than the best, and with so many bytes.
_OTHER_FIT, _ENOUGH_BYTES = 0.9, 60
_NO_WORDS = regex.compile(r"(?:https?://|www\.|@)\S+|[^\p{L}\p{M}'’]+")


class Profile(NamedTuple):
    """A language in one script."""

    lang: str
    texts: Sequence[str]
    prior: float  # in log-odds


class Identifier(NamedTuple):
    languages: Sequence[str]  # of each profile
    priors: NDArray[np.float32]
    usual: NDArray[np.float32]  # the mean weight of a feature, in each profile's own texts
    # A sparse table. Each feature's entries go from its start to the next one's.
    starts: NDArray[np.int32]
    profiles: NDArray[np.uint8]
    weights: NDArray[np.uint8]

    @classmethod
    def of(cls, profiles: Sequence[Profile]) -> Self:
        """Every tenth text is also left out once, to see how well a new text fits."""
        rows, usual = [], []
        for number, (_, texts, _) in enumerate(profiles):
            weights = _weights(texts)
            rows.append([kept := weights.nonzero()[0], np.full_like(kept, number), weights[kept]])
            others = _weights(text for i, text in enumerate(texts) if i % 10)
            usual.append(others[_features(_words(" ".join(texts[::10])))].mean() / _LEVELS)
        features, numbers, levels = (table := np.concatenate(rows, 1))[:, np.lexsort(table[1::-1])]
        return cls(
            [profile.lang for profile in profiles],
            np.array([profile.prior for profile in profiles], np.float32),
            np.array(usual, np.float32),
            features.searchsorted(np.arange(2**_BITS + 1)).astype(np.int32),
            numbers.astype(np.uint8),
            levels.astype(np.uint8),
        )

    def language_of(self, text: str) -> str:
        """`xx` for a text that is too short to tell, or in none of the languages."""
        if (size := len((words := _words(text[:SAMPLE])).strip().encode())) < _LEAST_BYTES:
            return MULTILINGUAL
        means, count = self._means(words)
        scores = means * count / _TEMPERATURE + self.priors
        best = int(scores.argmax())
        is_sure = size > _FEW_BYTES or _LEAST_PROBABILITY * np.exp(scores - scores[best]).sum() < 1
        fits = means[best] >= (_LEAST_FIT - _SPREAD / count**0.5) * self.usual[best]
        return self.languages[best] if fits and is_sure else MULTILINGUAL

    def other_language(self, text: str, lang: str) -> str | None:
        """The language of a text that is plainly not in `lang`."""
        own = np.equal(self.languages, lang)
        if not own.any() or len((words := _words(text[:SAMPLE])).encode()) < _ENOUGH_BYTES:
            return None
        means, _ = self._means(words)
        if means[own].max() >= _OTHER_FIT * means.max():
            return None
        return None if (found := self.language_of(text)) in (lang, MULTILINGUAL) else found

    def _means(self, words: str) -> tuple[NDArray[np.float64], int]:
        """Each profile's mean weight for the features, and their number."""
        features, counts = np.unique(found := _features(words), return_counts=True)
        starts = self.starts[features]
        sizes = self.starts[features + 1] - starts
        entries = np.arange(sizes.sum()) + np.repeat(starts - sizes.cumsum() + sizes, sizes)
        weights = self.weights[entries] * np.repeat(counts, sizes)
        sums = np.bincount(self.profiles[entries], weights, len(self.languages))
        return sums / (_LEVELS * len(found)), len(found)


def _weights(texts: Iterable[str]) -> NDArray[np.int64]:
    """For each feature, the log of how much likelier it is than an unseen one."""
    counts = np.bincount(_features(_words(" ".join(texts))), minlength=2**_BITS)
    weights = np.log1p(counts / counts.sum() / _UNSEEN)
    weights[np.argsort(-counts, kind="stable")[_KEPT:]] = 0
    return (weights * _LEVELS).round().astype(np.int64)


def _words(text: str) -> str:
    """With one space on either side of each."""
    words = (
        _NO_WORDS.sub(" ", unicodedata.normalize("NFKC", text).lower()).replace("’", "'").split()
    )
    return f" {' '.join(words)} "


def _features(words: str) -> NDArray[np.int64]:
    """The hashes of all n-grams, and of each word twice."""
    codes = np.frombuffer(words.encode("utf-32-le"), np.uint32).astype(np.uint64)
    hashes = [codes * _MULTIPLIER]
    for size in range(1, _LONGEST):
        hashes.append(((hashes[-1][:-1] >> np.uint64(7)) + codes[size:]) * _MULTIPLIER)
    spaces = np.flatnonzero(codes == ord(" "))
    whole = np.add.reduceat(hashes[1], spaces[:-1]) * _MULTIPLIER
    found = np.concatenate([hashes[0][codes != ord(" ")], *hashes[1:], whole, whole])
    return (found >> np.uint64(64 - _BITS)).astype(np.int64)
