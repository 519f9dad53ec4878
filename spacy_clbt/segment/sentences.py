"""Where a text's words, tokens and sentences start, and the rule for sentences."""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from spacy.lang.lex_attrs import is_punct
from spacy.pipeline import Sentencizer

BLANK_LINE = re.compile(r"\n\s*\n|\r\s*\r|\u2029")
_ENDS = frozenset(Sentencizer.default_punct_chars)
_CLOSERS = frozenset("»›”)]")
# Characters. A longer line is no sentence, and aligning it would take quadratic memory.
MAX_SENTENCE_LINE = 5000


class Tokens(NamedTuple):
    """A stretch of text, without its whitespace tokens."""

    forms: list[str]
    spaced: list[bool]  # whether whitespace comes before each token


def starts_by_rule(tokens: Tokens) -> list[bool]:
    """A sentence starts after a full stop or its like, and the quotes or brackets that close it."""
    starts, ended, previous = [], False, ""
    for form, spaced, spaced_after in zip(*tokens, [*tokens.spaced[1:], True], strict=True):
        # French sets its closing quote off by a space. German opens with the same sign.
        closes = ended and is_punct(form) and (not spaced or (spaced_after and form in _CLOSERS))
        # Scripts that put no spaces between words put none after their full stop either.
        apart = ended and not closes and (spaced or not previous.isascii())
        starts.append(apart and not form.islower())
        ended, previous = closes or _ENDS.issuperset(form), form
    return starts


class Boundaries(NamedTuple):
    """All are offsets in the text."""

    spans: list[tuple[int, int]]  # of each token, or each word that is cut from a multiword token
    words: list[int]  # where the later words of those multiword tokens start, in order
    sentences: set[int]
    is_guess: bool = False  # whether the text has a script with no spaces that was never learned

    def words_between(self, start: int, end: int) -> list[int]:
        return self.words[bisect_right(self.words, start) : bisect_left(self.words, end)]
