"""One sentence pair a row, with a tab or `|||` between the sides."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path

from ...errors import ClbtError, warn
from ...files import read_lines
from . import Languages, Sides
from .columns import Row, find_columns

_BARS = "|||"
# R quotes every cell of text, and puts a backslash before a quote inside one.
_R_CELL, _R_ROW = re.compile(r'^"(.*)"$'), re.compile(r'"[^\t]*"(?:\t(?:"[^\t]*"|[\w.+-]+))+\n')
# The rows from which the layout is told, and the characters that are kept of each cell.
_SAMPLE, _SAMPLE_CELL = 200, 200


class Table:
    """Finds the layout when it is made, and then streams the pairs as often as needed."""

    def __init__(self, path: Path, languages: Languages, encoding: str | None) -> None:
        self.path, self.encoding = path, encoding
        self.separator = self._find_separator()
        self.is_quoted = self.separator == "\t" and self._has_spreadsheet_quotes()
        self.is_from_r = all(map(_R_ROW.fullmatch, islice(self._lines(), _SAMPLE)))
        filled = islice(filter(any, self._rows()), _SAMPLE)
        sample = [[cell[:_SAMPLE_CELL] for cell in row] for row in filled]
        self.columns = find_columns(path, sample, languages)
        self._has_warned = False

    def __iter__(self) -> Iterator[Sides]:
        source, target, width, header_rows = self.columns
        rows, blank = self._rows(), 0
        for _ in islice(filter(any, rows), header_rows):
            pass
        for row in rows:
            if not any(row):  # It counts as a pair unless it is at the end.
                blank += 1
                continue
            yield from repeat(("", ""), blank)
            blank, row = 0, row + [""] * (width - len(row))
            if any(row[width:]):
                self._warn_of_wide(row)
                yield "", ""
            else:
                yield row[source], row[target]

    def _lines(self) -> Iterator[str]:
        lines = read_lines(self.path, self.encoding)
        return (line.rstrip(" \r\n").replace("\r", " ") + "\n" for line in lines)

    def _rows(self) -> Iterator[Row]:
        lines = self._lines()
        rows = _unquoted(lines) if self.is_quoted else (s.split(self.separator) for s in lines)
        if self.is_from_r and not self.is_quoted:
            rows = ([_R_CELL.sub(r"\1", cell).replace('\\"', '"') for cell in row] for row in rows)
        return ([cell.strip() for cell in row] for row in rows)

    def _find_separator(self) -> str:
        lines = islice(filter(str.strip, self._lines()), _SAMPLE)
        found = [(_BARS in line, "\t" in line) for line in lines]
        bars, tabs = (sum(line[i] for line in found) for i in (0, 1))
        if 4 * max(bars, tabs) < len(found):
            raise ClbtError(
                f"{self.path} is not TMX, and its lines have no tab or {_BARS} between a sentence "
                "and its translation. Save a spreadsheet as tab-separated text, not as CSV. "
                "If each language has its own file, give both files."
            )
        return _BARS if bars >= tabs else "\t"

    def _has_spreadsheet_quotes(self) -> bool:
        """Whether every `"` in the file is as a spreadsheet writes it.

        In most corpora a quote is an ordinary character, which may open in one row and close in
        another. A CSV reader would join those rows.
        """
        record: list[str] = []

        def recorded() -> Iterator[str]:
            for line in self._lines():
                record.append(line)
                yield line

        try:
            for row in _unquoted(recorded()):
                written = "".join(record)
                record.clear()
                for cell in row if '"' in written else ():
                    is_doubled = '"' not in cell or '"' + cell.replace('"', '""') + '"' in written
                    spans_sides = "\t" in cell and ("\n" in cell or len(row) == 1)
                    if spans_sides or not is_doubled:
                        return False
        except csv.Error:
            return False
        return True

    def _warn_of_wide(self, row: Row) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(
                f"{self.path}: the row that starts {row[0][:40]!r} has more than the usual "
                f"{self.columns.width} columns, so a sentence may have {self.separator!r} in it. "
                "Such rows are skipped."
            )


def _unquoted(lines: Iterator[str]) -> Iterator[Row]:
    return csv.reader(lines, "excel-tab", strict=True)
