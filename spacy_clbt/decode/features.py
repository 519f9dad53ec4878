"""From a batch's scores to each word's FEATS."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from .arcs import Decoding, Scored
from .labels import LabelSet

_Column = Sequence[str | None]


def best_features(scored: Scored, labels: LabelSet, decoding: Decoding) -> list[list[str | None]]:
    """Each feature gets its best value, if that scores above zero and the language may have it."""
    allowed = np.flatnonzero(labels.for_language(decoding.lang).is_allowed & labels.annotated)
    rows = scored.scores[scored.is_word][:, allowed]
    owners, found = (rows > 0).nonzero()
    order = np.lexsort((rows[owners, found], owners))
    names = tuple([labels.names[label] for label in allowed[found[order]].tolist()])
    ends = np.bincount(owners, minlength=len(rows)).cumsum().tolist()
    is_unseen = labels.is_unseen(decoding.lang)
    feats = [_column(names[start:end], is_unseen) for start, end in pairwise([0, *ends])]
    return [feats[start:end] for start, end in pairwise([0, *scored.lengths.cumsum().tolist()])]


def fitting_features(
    tags: _Column, column: _Column, labels: LabelSet, decoding: Decoding
) -> _Column:
    """Those of a sentence's features that its tags can have in the language."""
    if (own := labels.for_language(decoding.lang)).tagged:
        column = [f and own.fitting(tag, f) for tag, f in zip(tags, column, strict=True)]
    if not labels.is_unseen(decoding.lang):
        return column
    words = list(zip(tags, column, strict=True))
    if any(tag in ("NOUN", "PROPN") and "Case=" in (feats or "") for tag, feats in words):
        return column
    # Of the 17 source languages whose nouns have number and no case, 10 leave a name bare.
    return [None if word == ("PROPN", "Number=Sing") else word[1] for word in words]


@lru_cache(maxsize=2**13)
def _column(pairs: tuple[str, ...], is_unseen: bool) -> str | None:
    """The best value of a feature comes last. UD orders features by name, whatever their case."""
    by_name = {pair.partition("=")[0].lower(): pair for pair in pairs}
    if is_unseen and "mood" in by_name:  # It is finite, which some treebanks leave unsaid.
        by_name.setdefault("verbform", "VerbForm=Fin")
    return "|".join([by_name[name] for name in sorted(by_name)]) or None
