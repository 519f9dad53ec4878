"""Running text as paragraphs of grapheme clusters, between which all boundaries fall."""

import re
import zlib
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from .sentences import BLANK_LINE


class Kind(IntEnum):
    """What a cluster is, in any script. Stored networks depend on these numbers."""

    EDGE = 0
    SPACE = 1
    WRAP = 2  # a line break after a full line
    BREAK = 3  # any other line break
    LOWER = 4
    UPPER = 5
    UNCASED = 6
    # Letters of scripts that put no spaces between words.
    HAN = 7
    HIRAGANA = 8
    KATAKANA = 9
    THAI = 10
    UNTAUGHT = 11  # No shipped treebank has them: Khmer, Lao, Burmese, Tibetan and others.
    DIGIT = 12
    STOP = 13
    PAUSE = 14
    DASH = 15
    QUOTE = 16
    OPENING = 17
    CLOSING = 18
    PUNCTUATION = 19
    PICTOGRAPH = 20
    OTHER = 21


_PATTERNS = {
    Kind.DIGIT: r"\p{Nd}",
    Kind.STOP: r"[\p{Sentence_Terminal}…។៕།]",
    Kind.PAUSE: r"\p{Terminal_Punctuation}",
    Kind.DASH: r"\p{Dash}",
    Kind.QUOTE: r"\p{Quotation_Mark}",
    Kind.OPENING: r"[\p{Ps}¿¡]",
    Kind.CLOSING: r"\p{Pe}",
    Kind.PUNCTUATION: r"\p{P}",
    Kind.PICTOGRAPH: r"\p{So}",
    Kind.HAN: r"\p{Han}",
    Kind.HIRAGANA: r"\p{Hiragana}",
    Kind.KATAKANA: r"[\p{Katakana}ー]",
    Kind.THAI: r"\p{Thai}",
    Kind.UNTAUGHT: r"[\p{Line_Break=SA}\p{Tibetan}\p{Javanese}\p{Balinese}]",
    Kind.LOWER: r"\p{Ll}",
    Kind.UPPER: r"[\p{Lu}\p{Lt}]",
    Kind.UNCASED: r"\p{L}",
}
_KIND = regex.compile("|".join(f"(?P<{kind.name}>{own})" for kind, own in _PATTERNS.items()))
# An invisible character or Tibetan's syllable dot goes with the cluster before it.
_CLUSTER = regex.compile(r"[\s\x1c-\x1f]+|\p{GCB=Prepend}+(?=[\s\x1c-\x1f])|\X[\p{Cf}\u0f0b]*")
_ASCII_CLUSTER = re.compile(r"\s+|.")  # the same, in half the time
_INVISIBLE = regex.compile(r"(?<=.)[^\P{Cf}\u200c]")
_LONGEST_CLUSTER = 16
# A line of wrapped text has about this many clusters, and this share of the longest line's.
_WRAP_WIDTHS, _FULL_LINE = (24, 130), 0.75


class Paragraph(NamedTuple):
    """A run of whitespace counts as one cluster. There is none at either end."""

    starts: NDArray[np.int64]  # in the text
    ends: NDArray[np.int64]
    forms: tuple[str, ...]  # with a space for whitespace
    kinds: NDArray[np.int64]
    codes: NDArray[np.int64]  # the same for both cases of a letter, and for all digits

    def cut(self, start: int, end: int) -> "Paragraph":
        return Paragraph._make(column[start:end] for column in self)


def is_gap(kinds: NDArray[np.int64]) -> NDArray[np.bool_]:
    return kinds <= Kind.BREAK


def is_letter(kinds: NDArray[np.int64]) -> NDArray[np.bool_]:
    return (kinds >= Kind.LOWER) & (kinds <= Kind.UNTAUGHT)


def paragraphs(text: str) -> Iterator[Paragraph]:
    """The parts between blank lines of a text, which is in its plain spelling."""
    cuts = [0, *(blank.start() for blank in BLANK_LINE.finditer(text)), len(text)]
    for start, end in pairwise(cuts):
        part = text[start:end].lstrip()
        if clusters := (_ASCII_CLUSTER if part.isascii() else _CLUSTER).findall(part.rstrip()):
            numbers = {cluster: i for i, cluster in enumerate(set(clusters))}
            which = np.fromiter(map(numbers.__getitem__, clusters), np.intp)
            forms, kinds, codes = zip(*map(_describe, numbers), strict=True)
            columns = np.array([list(map(len, numbers)), kinds, codes], np.int64)[:, which]
            ends = columns[0].cumsum() + end - len(part)
            written = tuple(np.array(forms, object)[which])
            yield Paragraph(ends - columns[0], ends, written, _with_wraps(columns[1]), columns[2])


@lru_cache(maxsize=2**14)
def _describe(cluster: str) -> tuple[str, int, int]:
    if cluster.isspace():
        return " ", int(Kind.SPACE if cluster.splitlines() == [cluster] else Kind.BREAK), 1
    form = _INVISIBLE.sub("", cluster[:_LONGEST_CLUSTER]).replace("’", "'")
    found = _KIND.match(form)
    kind = Kind[found.lastgroup] if found else Kind.OTHER
    return form, int(kind), zlib.crc32(("0" if kind == Kind.DIGIT else form.lower()).encode())


def _with_wraps(kinds: NDArray[np.int64]) -> NDArray[np.int64]:
    breaks = np.flatnonzero(kinds == Kind.BREAK)
    if len(breaks):
        lengths = np.diff(breaks, prepend=0, append=len(kinds))
        if _WRAP_WIDTHS[0] <= lengths.max() <= _WRAP_WIDTHS[1]:
            kinds[breaks[lengths[:-1] >= _FULL_LINE * lengths.max()]] = Kind.WRAP
    return kinds
