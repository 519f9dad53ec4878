"""Decoding a labelled tree that keeps to the rules of the UD guidelines.

Position 0 is the root, and words count from 1.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .decoding import Heads, Scores, decode_trees
from .types import universal

_RIGHTWARD = ("conj", "flat", "fixed", "goeswith", "appos")
# What may hang on a function word all the same: "not every", "up to", "to and from".
_ANYWHERE = ("fixed", "goeswith", "reparandum", "conj", "punct")
_LEAVES = {
    ("case", "mark", "aux", "cop"): (*_ANYWHERE, "cc", "advmod"),
    ("det",): (*_ANYWHERE, "cc", "advmod", "det"),
    ("cc",): _ANYWHERE,
    ("punct", "fixed", "goeswith"): (),
}
# A predicate has one of each. A clause's outer subject, as in "the plan is that we go", is extra.
_UNIQUE = (("nsubj", "csubj"), ("obj",))
_MAX_ROUNDS = 12
_BANNED = -1e4

_Labels = NDArray[np.bool_]


class _Ban(NamedTuple):
    word: int
    head: int | None  # None for every head
    labels: _Labels


class TreeRules:
    def __init__(self, labels: Sequence[str]) -> None:
        def among(relations: Sequence[str]) -> _Labels:
            return np.array([universal(label) in relations for label in labels])

        inner = np.array([not label.endswith(":outer") for label in labels])
        self._rightward = among(_RIGHTWARD)
        self._leaves = [(among(leaf), ~among(allowed)) for leaf, allowed in _LEAVES.items()]
        self._unique = [among(relations) & inner for relations in _UNIQUE]

    def decode(self, options: Heads, scores: Scores) -> tuple[Heads, Heads]:
        """Choose each word's option and label from heads [word, option] and [word, option, label].

        The best tree is decoded, the cheaper side of each violation is banned, and so on.
        """
        # A row for the root, which nothing reads, lets positions index the arrays.
        options, scores = np.vstack([options[:1], options]), np.vstack([scores[:1], scores])
        size, words = len(options), np.arange(len(options))
        scores[(options > words[:, None])[:, :, None] & self._rightward] += _BANNED
        for _ in range(_MAX_ROUNDS):
            matrix = np.full((size, max(size, options.max() + 1)), -1e8)
            np.put_along_axis(matrix, options, scores.max(-1), axis=1)
            heads = decode_trees(matrix[None, :, :size], np.array([size - 1]))[0]
            chosen = (options == heads[:, None]).argmax(1)
            labels = scores[words, chosen].argmax(-1)
            violations = list(self._violations(heads, labels))
            if not violations:
                break
            mended: set[int] = set()
            for sides in violations:
                if mended.isdisjoint(ban.word for ban in sides):
                    rows = [(ban.word, _banned(options, scores, ban)) for ban in sides]
                    word, row = min(rows, key=lambda it: scores[it[0]].max() - it[1].max())
                    scores[word] = row
                    mended.add(word)
        return chosen[1:], labels[1:]

    def _violations(self, heads: Heads, labels: Heads) -> Iterator[tuple[_Ban, _Ban]]:
        is_word = np.arange(len(heads)) > 0
        for leaf, forbidden in self._leaves:
            under_leaf = is_word & (heads > 0) & leaf[labels[heads]] & forbidden[labels]
            for word in np.flatnonzero(under_leaf).tolist():
                yield _Ban(word, heads[word], forbidden), _Ban(heads[word], None, leaf)
        for relation in self._unique:
            first: dict[int, int] = {}
            for word in np.flatnonzero(is_word & relation[labels]).tolist():
                if (other := first.setdefault(heads[word], word)) != word:
                    yield _Ban(word, heads[word], relation), _Ban(other, heads[word], relation)


def _banned(options: Heads, scores: Scores, ban: _Ban) -> Scores:
    """A word's scores [option, label] under a ban."""
    hit = (options[ban.word] == ban.head) | (ban.head is None)
    return scores[ban.word] + _BANNED * (hit[:, None] & ban.labels)
