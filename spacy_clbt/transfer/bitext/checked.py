"""Parallel text in any form, read through once so that its faults show before the slow work."""

import re
import reprlib
import unicodedata
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from os import PathLike
from pathlib import Path

from ...errors import ClbtError, warn
from ...files import is_standard_stream, read_lines
from ...files.reading import NOT_TEXT, given_words
from ...segment.sentences import MAX_SENTENCE_LINE
from . import Languages, Sides
from .mismatch import find_mismatches, looks_swapped
from .table import Table
from .tmx import is_xml, read_tmx

File = str | PathLike[str]
Parallel = File | Sequence[File] | Iterable[Sequence[str]]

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
        self.languages, self.tokenized = languages, tokenized
        self.files, unit, self._read = _open(parallel, languages, encoding)
        self.name = " and ".join(map(str, self.files)) or "The parallel text"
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
        mismatches = find_mismatches(source_lengths, target_lengths, unit)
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


def check_rereadable(path: Path) -> None:
    if is_standard_stream(path) or (path.exists() and not (path.is_file() or path.is_dir())):
        raise ClbtError(f"{path} is read more than once, so it cannot be a pipe. Save it first.")


def _open(
    parallel: Parallel, languages: Languages, encoding: str | None
) -> tuple[list[Path], str, Callable[[], Iterable[Sides]]]:
    """The files, what messages call the place of one pair, and a function that reads the pairs."""
    match parallel:
        case str() | PathLike():
            check_rereadable(path := Path(parallel))
            if is_xml(path, encoding):
                return [path], "unit", lambda: read_tmx(path, languages, encoding)
            table = Table(path, languages, encoding)
            return [path], "row", lambda: table
        case (str() | PathLike() as first, str() | PathLike() as second):
            source, target = Path(first), Path(second)
            _check_sides(source, target, encoding)
            return [source, target], "line", lambda: _zip_lines(source, target, encoding)
        case _:
            pairs = [_checked_pair(number, pair) for number, pair in enumerate(parallel, 1)]
            return [], "pair", lambda: pairs


def _check_sides(source: Path, target: Path, encoding: str | None) -> None:
    for path in (source, target):
        check_rereadable(path)
        if is_xml(path, encoding):
            raise ClbtError(f"{path} is XML, not a sentence a line. Give TMX alone, as --parallel.")
    if source.samefile(target):
        raise ClbtError(
            f"The source and the target are the same file, {target}. "
            "If it holds both languages, give it once, as --parallel."
        )


def _zip_lines(source: Path, target: Path, encoding: str | None) -> Iterator[Sides]:
    sources = targets = 0
    is_uneven = False
    for left, right in zip_longest(read_lines(source, encoding), read_lines(target, encoding)):
        sources, targets = sources + (left is not None), targets + (right is not None)
        if sources == targets:
            yield left, right
        else:  # Editors leave blank lines at the end of a file, and they shift nothing.
            is_uneven |= bool((left or right or "").strip())
    if is_uneven:
        raise ClbtError(
            f"{target} has {targets:,} lines and {source} has {sources:,}. "
            "Line N of one file must translate line N of the other."
        )


def _checked_pair(number: int, pair: object) -> Sides:
    match pair:
        case (str(source), str(target)) if not NOT_TEXT.search(source + target):
            return source, target
        case _:
            raise ClbtError(
                f"Pair {number:,} of the parallel text is {reprlib.repr(pair)}, not a sentence "
                "and its translation. Give two lists as zip(sources, targets, strict=True)."
            )
