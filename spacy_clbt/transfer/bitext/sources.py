"""The forms in which parallel text is given: two files, one file, or pairs in memory."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ...errors import ClbtError
from ...files import is_standard_stream, read_lines
from ...files.reading import NOT_TEXT
from . import Languages, Sides
from .table import Table
from .tmx import is_xml, read_tmx

File = str | PathLike[str]
Parallel = File | Sequence[File] | Iterable[Sequence[str]]


class Source(NamedTuple):
    name: str
    unit: str  # what messages call the place of one pair
    read: Callable[[], Iterable[Sides]]
    files: tuple[Path, ...] = ()


def open_source(parallel: Parallel, languages: Languages, encoding: str | None) -> Source:
    match parallel:
        case str() | PathLike():
            return _one_file(Path(parallel), languages, encoding)
        case (str() | PathLike() as source, str() | PathLike() as target):
            return _two_files(Path(source), Path(target), encoding)
        case _:
            pairs = [_checked_pair(number, pair) for number, pair in enumerate(parallel, 1)]
            return Source("The parallel text", "pair", lambda: pairs)


def check_rereadable(path: Path) -> None:
    if is_standard_stream(path) or (path.exists() and not (path.is_file() or path.is_dir())):
        raise ClbtError(f"{path} is read more than once, so it cannot be a pipe. Save it first.")


def _one_file(path: Path, languages: Languages, encoding: str | None) -> Source:
    check_rereadable(path)
    if is_xml(path, encoding):
        return Source(str(path), "unit", lambda: read_tmx(path, languages, encoding), (path,))
    table = Table(path, languages, encoding)
    return Source(str(path), "row", lambda: table, (path,))


def _two_files(source: Path, target: Path, encoding: str | None) -> Source:
    for path in (source, target):
        check_rereadable(path)
        if is_xml(path, encoding):
            raise ClbtError(f"{path} is XML, not a sentence a line. Give TMX alone, as --parallel.")
    if source.samefile(target):
        raise ClbtError(
            f"The source and the target are the same file, {target}. "
            "If it holds both languages, give it once, as --parallel."
        )
    read = partial(_zip_lines, source, target, encoding)
    return Source(f"{source} and {target}", "line", read, (source, target))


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
