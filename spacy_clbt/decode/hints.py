"""Leaning a batch's scores towards an analysis that may be partial, and may be wrong."""

from collections.abc import Hashable, Sequence

import numpy as np

from ..ud import Analysis, universal
from .arcs import Scored
from .labels import Numbers
from .spanning_trees import Heads, Scores


def matches(columns: Sequence[Sequence[Hashable]], options: Sequence[Hashable]) -> Scores:
    """[sentence, position, option]: 1 where a word has that option. Position 0 is the root."""
    places: dict[Hashable, list[int]] = {}
    for place, option in enumerate(options):
        places.setdefault(option, []).append(place)
    found = np.zeros((len(columns), 1 + max(map(len, columns)), len(options)), np.float32)
    for rows, column in zip(found, columns, strict=True):
        for row, value in zip(rows[1:], column, strict=False):
            row[places.get(value, [])] = 1
    return found


def favour_trees(
    scored: Scored, given: Sequence[Analysis], labels: Sequence[str], trust: float
) -> Scored:
    """A given relation favours all of its subtypes, under whichever head."""
    heads = matches([words.head for words in given], range(scored.scores.shape[1]))
    relations = matches([words.deprel for words in given], list(map(universal, labels)))
    scores = scored.scores + trust * heads

    def score_labels(options: Heads, numbers: Numbers) -> Scores:
        return scored.score_labels(options, numbers) + trust * relations[:, :, None, numbers]

    scores -= np.logaddexp.reduce(scores, -1, keepdims=True)
    return Scored(scores, scored.lengths, score_labels)
