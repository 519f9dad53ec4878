"""Noticing that the source and the target were given the wrong way round.

Function words tell the languages apart with no encoder. It is enough if spaCy lists them for one.
"""

from collections.abc import Sequence

import regex

from ...segment.languages import vocab_for
from . import Languages, Sides

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_MIN_WORDS = 10
# Of a side's words. Text in a language has about 0.4 of them from its list.
_MIN_SHARE = 0.15
_MIN_RATIO = 2


def looks_swapped(sample: Sequence[Sides], languages: Languages) -> bool:
    """Whether each language's function words are far more common on the other's side."""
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
