"""Noticing that what would be read as running text is a structured format."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

from ..errors import ClbtError
from ..files import uncompressed
from .inputs import Input, InputLine, Reading, read_input

# How much of the start is looked at. A treebank's first comments may be many.
_LINES, _CHARACTERS = 200, 50_000

_WORD_LINE = r"[01](?:[-.]\d+)?(?:(?:\t[^\t\n]*){9}|(?: +\S+){5} +(?:\d+|_)(?: +\S+){2} +_\s*$)"
_CONLLU = re.compile(rf"# *global\.columns *=|(?:#.*\n\s*+)*+{_WORD_LINE}", re.MULTILINE)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_JSON = re.compile(rf"(?:\[\s*+)*+(?:\{{\s*{_STRING}\s*:|(?<!^){_STRING}\s*(?:\]|,\s*\"))")
# A model's special tokens and inline markup are found in prose too.
_TAG = r"<(?!(?:s|mask|pad|unk|a|b|i|u|em|strong)[\s>])(?P<name>[a-z][\w:.-]*+)"
_XML = re.compile(
    r"(?:<!--(?s:.*?)-->\s*+)*+(?:<\?xml\s|<!doctype\s|<html[\s>]|"
    rf"{_TAG}(?:\s++[\w:.-]++=(?:\"[^\"]*+\"|'[^']*+'))*+\s*>"
    r"(?:\s*<[a-z!]|[^\n]*</(?P=name)>|(?<=[\"']>)\s*\n))",
    re.IGNORECASE,
)
_DOCUMENTS = {"XML or HTML": _XML, "RTF": re.compile(r"\{\\rtf\d")}
_TABLES = (".csv", ".tsv")
_TABLE = (
    "is a table, not running text. Save its column of text with one cell a line, "
    'or as JSON Lines such as {"id": 1, "text": "Ana left."}'
)
_COLUMN = r'(?:[\w.-]{1,30}+|"[\w. -]{0,30}+")'
_HEADER = re.compile(rf"{_COLUMN}?+([,;\t]){_COLUMN}(?:\1{_COLUMN})*+\r?\n")


def only_running_text(lines: Iterable[InputLine], source: str) -> Iterator[InputLine]:
    """Pass the lines on as they come, until their start shows another format."""
    lines, start = iter(lines), ""
    for count, line in enumerate(lines, 1):
        start = (start + line.text).lstrip()
        if cause := _other_format(start):
            raise ClbtError(f"{source} {cause}, or --input text to parse it as it stands.")
        yield line
        if count == _LINES or len(start) >= _CHARACTERS:
            break
    yield from lines


def check_running_text(given: Input, encoding: str | None) -> None:
    """The same check before any work, of a file that can be read again."""
    if given.is_assumed and given.path and uncompressed(given.path).suffix.lower() in _TABLES:
        raise ClbtError(f"{given.path} {_TABLE}, or --input text to parse it as it stands.")
    if given.is_assumed and not given.is_pipe:
        start = islice(read_input(given, Reading(encoding), _CHARACTERS), _LINES)
        lines = takewhile(lambda line: line.start < _CHARACTERS, start)
        deque(only_running_text(lines, str(given.path)), maxlen=0)


def _other_format(start: str) -> str | None:
    if _CONLLU.match(start):
        return "is CoNLL-U, not running text. Give --input conllu"
    if _is_json(start):
        return (
            "is JSON, not running text. "
            'Give --input jsonl for one object a line, such as {"text": "Ana left."}'
        )
    if _is_table(start):
        return _TABLE
    for name, pattern in _DOCUMENTS.items():
        if pattern.match(start):
            return f"is {name}, not running text. Save its text as a plain text file"
    return None


def _is_table(start: str) -> bool:
    """It has a line of names with no spaces between them, and then two rows of as many cells."""
    if not (header := _HEADER.match(start)):
        return False
    rows = islice(csv.reader(start.splitlines(keepends=True), delimiter=header[1]), 3)
    widths = list(map(len, rows))
    return len(widths) == 3 and len(set(widths)) == 1


def _is_json(start: str) -> bool:
    """It opens as JSON does, and no prose follows the first value on its line."""
    if not _JSON.match(start):
        return False
    try:
        _, end = json.JSONDecoder().raw_decode(start)
    except (ValueError, RecursionError):
        return True  # The rest of it is still to come.
    return start[end:].lstrip(" \t,")[:1] in ("", "\r", "\n", "{")
