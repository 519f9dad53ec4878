"""Finding a table's header, and the two columns that hold the sentences."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import langcodes
import regex

from ...errors import ClbtError, warn
from ...segment.languages import standard_code
from . import Languages, Match, language_of, match_tag

Row = list[str]

_MAX_TITLE_ROWS = 10
_ROLES = {"source": 0, "src": 0, "original": 0}
_ROLES |= {"target": 1, "tgt": 1, "trg": 1, "translation": 1}
# A column that is called `source` may hold where a sentence is from, so a language comes first.
_ROLE_DISTANCE = 1000
_FILLERS = re.compile(r"(?<![a-z])(text|sentence|segment)s?(?![a-z])|\(.*\)")
_TAG = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{2,4}){0,2}")
_LETTER = regex.compile(r"\p{L}")
# Ids, scores, language codes and addresses have none of these.
_PROSE = regex.compile(r"\p{L}\P{L}*\s\P{L}*\p{L}|[^\P{L}\p{ASCII}]|\p{L}[.!?]$")


class Columns(NamedTuple):
    source: int
    target: int
    width: int
    header_rows: int  # the header and any titles above it, but for blank rows


def find_columns(path: Path, rows: list[Row], languages: Languages) -> Columns:
    """Go by the header's labels, and else take the first columns of text. No row is blank."""
    if not rows:
        return Columns(0, 1, 2, 0)
    width = _usual_width(rows)
    if len(rows[0]) == width - 1 and _text_columns(rows[1:], [0, width - 1], 1) == [width - 1]:
        rows = [["", *rows[0]], *rows[1:]]  # R gives each row a name, and their column none.
    rows = [row + [""] * (width - len(row)) for row in rows]
    header_rows, named = _find_header(rows, languages)
    header, body = rows[header_rows - 1] if header_rows else [], rows[header_rows:]
    width = max(width, len(header))
    missing = [side for side in (0, 1) if side not in named]
    others = [i for i in range(width) if i not in named.values()]
    others = [i for i in others if not (header and _is_language(header[i], languages))]
    others = _text_columns(body, others, len(missing))
    advice = f"Name the two in a header row, as {languages.source} and {languages.target}."
    if len(others) < len(missing):
        raise ClbtError(f"{path} has no column of {languages[missing[-1]]} sentences. {advice}")
    named |= dict(zip(missing, others, strict=False))
    if missing and len(others) > len(missing):
        warn(
            f"{path} has more than two columns of text. Column {named[0] + 1} is read as the "
            f"source, and column {named[1] + 1} as the target. {advice}"
        )
    return Columns(named[0], named[1], width, header_rows)


def _usual_width(rows: list[Row]) -> int:
    """A last column may be left off many rows. One that is rare comes of a stray separator."""
    counts = Counter(len(row) for row in rows if len(row) > 1)
    often = min(max(counts.values(), default=0), max(2, len(rows) // 10))
    return max((width for width, count in counts.items() if count >= often), default=2)


def _text_columns(rows: list[Row], columns: list[int], wanted: int) -> list[int]:
    """Those with letters. If they are too many, those that look like sentences."""
    rows = [row for row in rows if sum(map(bool, row)) > 1]

    def mostly(test: Callable[[str], object], column: int) -> bool:
        return 2 * sum(column < len(row) and bool(test(row[column])) for row in rows) >= len(rows)

    columns = [column for column in columns if mostly(_LETTER.search, column)]
    return [i for i in columns if mostly(_PROSE.search, i)] if len(columns) > wanted else columns


def _find_header(rows: list[Row], languages: Languages) -> tuple[int, dict[int, int]]:
    """How many rows come before the pairs, and the column of each side that the header names."""
    cells = Counter(cell for row in rows[: _MAX_TITLE_ROWS + 1] for cell in enumerate(row))
    labels_needed = 1
    for number, row in enumerate(rows[:_MAX_TITLE_ROWS], 1):
        if sum(map(bool, row)) < 2:
            continue
        # A cell that recurs is no label: some tables have a column of language codes.
        labels = [(i, cell) for i, cell in enumerate(row) if cells[i, cell] == 1]
        matches = {i: match for i, label in labels if (match := _match(label, languages))}
        # `id` is also the code of Indonesian.
        labelled = _text_columns(rows[number:], list(matches), len(matches))
        # Of the columns that claim one side, the nearest wins, and then the first.
        ranked = sorted(labelled, key=lambda i: (matches[i].distance, i), reverse=True)
        named = {matches[i].side: i for i in ranked}
        if labels_needed == 1 and sum(_is_language(cell, languages) for _, cell in labels) > 1:
            return number, named
        # A pair such as `Translation, Traducción` must not turn the sides round.
        if len(named) >= labels_needed and named != {1: 0}:
            return number, named
        labels_needed = 2  # The rows above may be pairs, so one label is too little evidence.
    return 0, {}


def _match(cell: str, languages: Languages) -> Match | None:
    """The side of a label such as `en-GB`, `English`, `text_en` or `Source sentence`."""
    label = _label(cell)
    if label in _ROLES:
        return Match(_ROLE_DISTANCE, _ROLES[label])
    return match_tag(tag, languages) if (tag := _code_of(label, languages)) else None


def _is_language(cell: str, languages: Languages) -> bool:
    """Only of those with a two-letter code, as many a word is some other's code or name."""
    tag = _code_of(_label(cell), languages) or ""
    return tag != "id" and len(standard_code(language_of(tag)) or "") == 2


def _label(cell: str) -> str:
    return _FILLERS.sub("", cell.lower()).strip(" #_-.:")


def _code_of(label: str, languages: Languages) -> str | None:
    """From a tag, or from a language's name in English, in itself or in either side's language."""
    if _TAG.fullmatch(label):
        return label
    with suppress(LookupError, ValueError):
        found = langcodes.find(label)
        spoken = filter(langcodes.tag_is_valid, ("en", str(found), *languages))
        if any(found.display_name(code).lower() == label for code in spoken):
            return str(found)
    return None
