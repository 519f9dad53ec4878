"""Checking a pattern, and reading patterns from a file."""

import json
import re
import unicodedata
from pathlib import Path
from typing import Any

from spacy import Vocab

from ..errors import ClbtError
from ..files import read_lines
from .node_patterns import NodePattern, label_test
from .search import ABSENT, OPERATORS, OPTIONAL, PRESENT, Entry

Pattern = list[dict[str, Any]]

MAX_FILE_CHARACTERS = 10_000_000
_ANCHOR_KEYS = {"RIGHT_ID", "RIGHT_ATTRS"}
_KEYS = {*_ANCHOR_KEYS, "LEFT_ID", "REL_OP"}


def compile_patterns(vocab: Vocab, name: str, patterns: list[Pattern]) -> list[list[Entry]]:
    if not isinstance(patterns, list) or not all(p and isinstance(p, list) for p in patterns):
        raise ClbtError(f"{name} needs a list of patterns, each of which is a list of dicts.")
    compiled: list[list[Entry]] = [[] for _ in patterns]
    for number, (pattern, entries) in enumerate(zip(patterns, compiled, strict=True), 1):
        for place, entry in enumerate(pattern, 1):
            try:
                entries.append(_compile_entry(vocab, entry, entries))
            except (ValueError, TypeError, re.error) as error:
                raise ClbtError(f"{name}, pattern {number}, entry {place}: {error}") from None
    return compiled


def read_patterns(path: Path) -> dict[str, list[Pattern]]:
    """A JSON file holds a pattern, a list of patterns, or an object of either under names."""
    lines, size = [], 0
    for line in read_lines(path):
        if (size := size + len(line)) > MAX_FILE_CHARACTERS:
            raise ClbtError(f"{path} is no pattern: it is over {MAX_FILE_CHARACTERS:,} characters.")
        lines.append(line)
    try:
        # CoNLL-U is in NFC, so an accent that is typed apart would never match.
        given = json.loads(unicodedata.normalize("NFC", "".join(lines)), object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        raise ClbtError(
            f"{path}, line {error.lineno}, column {error.colno}: {error.msg}. A pattern is JSON, "
            'with straight "double quotes", no comments and no comma after the last item.'
        ) from None
    except (ValueError, RecursionError) as error:
        raise ClbtError(f"{path}: {error}") from None
    if isinstance(given, dict) and "RIGHT_ID" in given:
        given = [given]
    named = given if isinstance(given, dict) else {path.stem: given}
    if not named or not all(value and isinstance(value, list) for value in named.values()):
        raise ClbtError(f"{path} holds no pattern. A pattern is a list of entries, as [{{...}}].")
    return {name: p if isinstance(p[0], list) else [p] for name, p in named.items()}


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"{key} stands twice in one object, and only one could count.")
        values[key] = value
    return values


def _compile_entry(vocab: Vocab, entry: dict[str, Any], earlier: list[Entry]) -> Entry:
    needed, optional = (_KEYS, {"REL_LABEL", "OP", "ARCS"}) if earlier else (_ANCHOR_KEYS, {"ARCS"})
    if not isinstance(entry, dict) or set(entry) - optional != needed:
        may = f", and may have {'REL_LABEL, OP and ' * bool(earlier)}ARCS"
        has = f" It has {', '.join(map(str, entry))}." if isinstance(entry, dict) and entry else ""
        raise ValueError(f"it must be a dict with {', '.join(sorted(needed))}{may}.{has}")
    name, names = entry["RIGHT_ID"], [other.name for other in earlier]
    if name in names:
        raise ValueError(f"an earlier entry is called {name!r} too.")
    node = NodePattern(vocab, entry["RIGHT_ATTRS"])
    if (arcs := entry.get("ARCS")) not in (None, "basic", "enhanced"):
        raise ValueError(f"ARCS is {arcs!r}, but must be basic or enhanced.")
    is_basic = arcs == "basic" if arcs or not earlier else earlier[0].is_basic
    if not earlier:
        return Entry(name, node, is_basic=is_basic)
    left, operator, label, op = map(entry.get, ("LEFT_ID", "REL_OP", "REL_LABEL", "OP"))
    if left not in names:
        raise ValueError(f"LEFT_ID is {left!r}, but no earlier entry has that RIGHT_ID.")
    if not isinstance(operator, str) or operator not in OPERATORS:
        raise ValueError(f"REL_OP is {operator!r}, but must be one of {' '.join(OPERATORS)}.")
    if label is not None and OPERATORS[operator][0] == "none":
        raise ValueError(f"{operator!r} follows no arc, so it cannot have a REL_LABEL.")
    if op not in (None, OPTIONAL, ABSENT, PRESENT):
        raise ValueError(f"OP is {op!r}, but must be ? (optional), ! (absent) or & (present).")
    accepts = bool if label is None else label_test(label)
    is_condition = op in (ABSENT, PRESENT) or earlier[names.index(left)].is_condition
    return Entry(name, node, names.index(left), operator, accepts, op, is_condition, is_basic)
