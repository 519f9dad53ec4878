"""Decoding a labelled tree that keeps to the rules of the UD guidelines.

Position 0 is the root, and words count from 1.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..ud import universal
from ..ud.rules import AT_TIMES, ONE_OF, RIGHTWARD, UNDER
from .spanning_trees import Heads, Lengths, Scores, decode_trees

_MAX_ROUNDS = 12
_BANNED = -1e4

_Mask = NDArray[np.bool_]
_Ban = tuple[int, _Mask]  # A word, and what it may not have: [label] or [option, label]


class TreeRules:
    def __init__(self, labels: Sequence[str]) -> None:
        def among(relations: Collection[str]) -> _Mask:
            return np.array([universal(label) in relations for label in labels])

        # A clause's outer subject, as in "the plan is that we go", is extra.
        inner = np.array([not label.endswith(":outer") for label in labels])
        self._rightward = among(RIGHTWARD)
        # By label: the labels of its relation, and what can never hang on such a word.
        self._leaves = {
            label: (among([leaf]), ~among({*allowed, *AT_TIMES.get(leaf, ())}))
            for leaf, allowed in UNDER.items()
            for label in np.flatnonzero(among([leaf])).tolist()
        }
        self._unique = {
            label: (relations, among(relations) & inner)
            for relations in ONE_OF
            for label in np.flatnonzero(among(relations) & inner).tolist()
        }

    def decode(self, options: Heads, scores: Scores, lengths: Lengths) -> tuple[Heads, Heads]:
        """Choose each word's option and label from heads [sentence, position, option].

        `scores` has a last axis for labels. The best trees are decoded, the cheaper side of each
        violation is banned, and so on.
        """
        size = options.shape[1]
        leftward = options > np.arange(size)[:, None]
        scores = scores + (leftward[..., None] & self._rightward) * np.float32(_BANNED)
        chosen, labels = np.zeros((2, *options.shape[:2]), np.intp)
        todo = list(range(len(options)))
        for _ in range(_MAX_ROUNDS):
            best = scores[todo].argmax(-1)
            matrix = np.full((len(todo), size, size), -1e8)
            values = np.take_along_axis(scores[todo], best[..., None], -1)[..., 0]
            np.put_along_axis(matrix, options[todo], values, axis=2)
            heads = decode_trees(matrix, lengths[todo])
            chosen[todo] = (options[todo] == heads[..., None]).argmax(-1)
            labels[todo] = np.take_along_axis(best, chosen[todo, :, None], -1)[..., 0]
            todo = [
                i
                for i, tree in zip(todo, heads.tolist(), strict=True)
                if self._ban(options[i], scores[i], tree[: lengths[i] + 1], labels[i].tolist())
            ]
            if not todo:
                break
        return chosen, labels

    def _ban(self, options: Heads, scores: Scores, heads: list[int], labels: list[int]) -> bool:
        """Lower one sentence's `scores` against its violations, and say whether it had any."""
        changed: set[int] = set()
        for sides in self._violations(options, heads, labels):
            if changed.isdisjoint(word for word, _ in sides):
                rows = [(word, scores[word] + _BANNED * banned) for word, banned in sides]
                word, row = min(rows, key=lambda it: scores[it[0]].max() - it[1].max())
                scores[word] = row
                changed.add(word)
        return bool(changed)

    def _violations(
        self, options: Heads, heads: list[int], labels: list[int]
    ) -> Iterator[list[_Ban]]:
        """For each violation, the two bans of which either would end it."""

        def on_arc(word: int, banned: _Mask) -> _Ban:
            return word, (options[word] == heads[word])[:, None] & banned

        arcs = list(enumerate(heads))[1:]
        for word, head in arcs:
            if head and labels[head] in self._leaves:
                leaf, forbidden = self._leaves[labels[head]]
                if forbidden[labels[word]]:
                    yield [on_arc(word, forbidden), (head, leaf)]
        first: dict[object, int] = {}
        for word, head in arcs:
            if labels[word] in self._unique:
                name, relation = self._unique[labels[word]]
                if (other := first.setdefault((name, head), word)) != word:
                    yield [on_arc(word, relation), on_arc(other, relation)]
