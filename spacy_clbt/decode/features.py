"""From a batch's scores to each word's FEATS."""

from itertools import pairwise

import numpy as np

from .arcs import Decoding, Scored
from .labels import LabelSet


def best_features(scored: Scored, labels: LabelSet, decoding: Decoding) -> list[list[str | None]]:
    """Each feature gets its best value, if that scores above zero and the language may have it."""
    positions = np.arange(scored.scores.shape[1])
    rows = scored.scores[(positions > 0) & (positions <= scored.lengths[:, None])]
    chosen: list[dict[str, str]] = [{} for _ in rows]
    allowed = labels.for_language(decoding.lang).is_allowed & labels.annotated
    words, found = ((rows > 0) & allowed).nonzero()
    order = rows[words, found].argsort(kind="stable")  # The best value of a feature comes last.
    for word, label in zip(words[order].tolist(), found[order].tolist(), strict=True):
        chosen[word][labels.names[label].partition("=")[0].lower()] = labels.names[label]
    # UD orders features by name, whatever their case.
    feats = ["|".join([pairs[name] for name in sorted(pairs)]) or None for pairs in chosen]
    return [feats[start:end] for start, end in pairwise([0, *scored.lengths.cumsum().tolist()])]
