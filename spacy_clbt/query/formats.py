"""Writing a table as CSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Any, TextIO

from ..files import check_format_name, uncompressed

# Where a spreadsheet could start a formula. Where its locale parts cells by semicolons, it also
# starts a cell after each of those, whatever the quotes.
_FORMULA = re.compile(r'^(?=[\t\r\n]|\s*[-+=@－＋＝＠])|(?<=[;\t\r\n])(?="*[-+=@－＋＝＠])')


class TableFormat(StrEnum):
    csv = "csv"
    jsonl = "jsonl"

    @classmethod
    def of(cls, path: Path | None) -> "TableFormat":
        check_format_name(path, "CSV or JSON Lines", ".csv", ".jsonl")
        suffix = uncompressed(path).suffix.lower() if path else ""
        return cls.jsonl if suffix in (".jsonl", ".ndjson") else cls.csv


def write_table(
    out: TextIO, kind: TableFormat, columns: list[str], rows: Iterable[dict[str, Any]]
) -> None:
    if kind == TableFormat.jsonl:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        return
    out.write("\ufeff")  # Without a BOM, Excel reads the system's code page.
    writer = csv.writer(out)
    writer.writerow(map(_as_text, columns))
    writer.writerows([_as_text(row[column]) for column in columns] for row in rows)


def _as_text(cell: object) -> object:
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell
