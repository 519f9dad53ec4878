"""CoNLL-U Plus, whose first line names its columns.

In memory a sentence has the ten usual columns. Its own `global.columns` comment names any others,
and their values are fields of MISC. So they last through all that keeps comments and MISC: a Doc,
a DocBin, a parse. They become columns again when the sentence is written.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

USUAL = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_HEADER = re.compile(r"#\s*+global\.columns\s*+=(.*)")


class Columns(NamedTuple):
    names: tuple[str, ...] = USUAL

    @classmethod
    def named_by(cls, comment: str) -> "Columns | None":
        return cls(tuple(match[1].split())) if (match := _HEADER.match(comment)) else None

    @property
    def extra(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in USUAL)

    @property
    def header(self) -> str:
        """The comment for the columns as they are written: the usual ten, and then the others."""
        return f"# global.columns = {' '.join(USUAL + self.extra)}"

    def to_usual(self, row: Sequence[str], next_id: int) -> list[str]:
        values = {"ID": str(next_id)} | dict(zip(self.names, row, strict=True))
        *usual, misc = (values.get(name, "_") for name in USUAL)
        fields = [] if misc == "_" else [misc]
        for name in self.extra:
            # A blank is spelled out only where MISC's own field would be taken for the column.
            if values[name] != "_" or f"|{_escape(name)}=" in f"|{misc}":
                fields.append(f"{_escape(name)}={_escape(values[name])}")
        return [*usual, "|".join(fields) or "_"]

    def from_usual(self, line: str) -> str:
        start, _, misc = line.rpartition("\t")
        fields, values = misc.split("|"), []
        for name in self.extra:
            key = f"{_escape(name)}="
            places = [i for i, field in enumerate(fields) if field.startswith(key)]
            values.append(_unescape(fields.pop(places[-1])[len(key) :]) if places else "_")
        return "\t".join([start, "|".join(fields) or "_", *values])


def extra_columns(comments: Sequence[str]) -> Columns | None:
    """A sentence's columns, if it has more than the usual ones."""
    named = filter(None, map(Columns.named_by, comments))
    return next((columns for columns in named if columns.extra), None)


@dataclass
class Headers:
    """Names the columns at the start of a file, and again only where they change."""

    columns: Columns | None = None

    def before(self, columns: Columns | None, comments: str) -> str:
        """A sentence's `comments` may name the usual columns already."""
        changed, self.columns = columns != self.columns, columns
        return f"{(columns or Columns()).header}\n" * (changed and not _HEADER.search(comments))


def _escape(value: str) -> str:
    """As in UD's SpacesAfter."""
    return value.replace("\\", r"\\").replace("|", r"\p")


def _unescape(value: str) -> str:
    return "\\".join(part.replace(r"\p", "|") for part in value.split(r"\\"))
