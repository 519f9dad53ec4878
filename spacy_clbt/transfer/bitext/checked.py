"""Parallel text in any form, read through once so that its faults show before the slow work."""

import re
import unicodedata
from array import array
from collections.abc import Iterator

from ...errors import ClbtError, warn
from ...files.reading import given_words
from ...segment.sentences import MAX_SENTENCE_LINE
from . import Languages, Sides
from .direction import looks_swapped
from .mismatch import find_mismatches
from .sources import Parallel, open_source

_SAMPLE = 200
# What the Moses tokenizer writes for the characters that its decoder reserves.
_ESCAPES = {"&amp;": "&", "&apos;": "'", "&quot;": '"', "&lt;": "<", "&gt;": ">", "@-@": "-"}
_ESCAPES |= {"&#124;": "|", "&#91;": "[", "&#93;": "]", "&bar;": "|", "&bra;": "[", "&ket;": "]"}
_ESCAPE = re.compile("|".join(_ESCAPES))
_TOKENIZED_BY_MOSES = re.compile(r" &apos;|&apos; |(^| )&quot;( |$)| @-@ ")


class Bitext:
    """Streams the pairs as often as needed, each side in NFC, on one line with single spaces."""

    def __init__(
        self,
        parallel: Parallel,
        languages: Languages,
        tokenized: bool = False,
        encoding: str | None = None,
    ) -> None:
        self.name, self.unit, self._read, self.files = open_source(parallel, languages, encoding)
        self.languages, self.tokenized = languages, tokenized
        source_lengths, target_lengths = array("I"), array("I")
        sample: list[Sides] = []
        self.usable = copies = 0
        for source, target in self:
            source_lengths.append(len(source))
            target_lengths.append(len(target))
            if is_usable(source) and is_usable(target):
                self.usable, copies = self.usable + 1, copies + (source == target)
                if len(sample) < _SAMPLE:
                    sample.append((source, target))
        self.pairs = len(source_lengths)
        if copies and copies == self.usable:
            raise ClbtError(f"{self.name}: both sides are the same text, and not a translation.")
        mismatches = find_mismatches(source_lengths, target_lengths, self.unit)
        for problem in (*mismatches, *self._problems(sample, copies)):
            warn(f"{self.name}: {problem}")

    def __iter__(self) -> Iterator[Sides]:
        return ((self._tidy(source), self._tidy(target)) for source, target in self._read())

    def _tidy(self, side: str) -> str:
        if self.tokenized:
            side = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], side)
        words = given_words(side) if self.tokenized else side.split()
        return unicodedata.normalize("NFC", " ".join(words))

    def _problems(self, sample: list[Sides], copies: int) -> Iterator[str]:
        if 2 * copies > self.usable:
            yield f"{copies:,} of {self.usable:,} pairs have the same text on both sides."
        if looks_swapped(sample, self.languages):
            source, target = self.languages
            yield (
                f"the sides look swapped. The source, which comes first, must be in {source}, "
                f"and the target in {target}."
            )
        sides = (side for pair in sample for side in pair)
        if not self.tokenized and any(map(_TOKENIZED_BY_MOSES.search, sides)):
            yield "the text has Moses escapes, such as &apos;. Add --tokenized to undo them."


def is_usable(side: str) -> bool:
    return 0 < len(side) <= MAX_SENTENCE_LINE
