"""Where a text's words, tokens and sentences start."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple


class Boundaries(NamedTuple):
    """All are offsets in the text."""

    spans: list[tuple[int, int]]  # of each token, or each word that is cut from a multiword token
    words: list[int]  # where the later words of those multiword tokens start, in order
    sentences: set[int]
    is_guess: bool = False  # whether the text has a script with no spaces that was never learned

    def words_between(self, start: int, end: int) -> list[int]:
        return self.words[bisect_right(self.words, start) : bisect_left(self.words, end)]
