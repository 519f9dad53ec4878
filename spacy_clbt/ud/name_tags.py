"""Names in the MISC column, as `NE=B-PER`: B begins a name, I goes on with it, and O is none."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

KINDS, OUTSIDE = ("PER", "ORG", "LOC"), "O"
_FIELD = re.compile(r"(?<![^|])NE=([^|]*)")


def name_tag(misc: str | None) -> str | None:
    return found[1] if misc and (found := _FIELD.search(misc)) else None


def name_kind(tag: str | None) -> str:
    """`PER` for `B-PER`. Any kind but ours, such as a date, is no name."""
    return tag[2:] if tag and tag[2:] in KINDS else OUTSIDE


def names_in(misc: Iterable[str | None]) -> list[tuple[str, list[int]]]:
    """The kind and the rows of each name."""
    names: list[tuple[str, list[int]]] = []
    for row, tag in enumerate(map(name_tag, misc)):
        if tag and (kind := name_kind(tag)) != OUTSIDE:
            if not (
                tag[0] == "I" and names and (names[-1][0], names[-1][1][-1]) == (kind, row - 1)
            ):
                names.append((kind, []))
            names[-1][1].append(row)
    return names


def tags_of_kinds(kinds: Iterable[str]) -> Iterator[str]:
    """Neighbours of one kind are one name."""
    for before, kind in pairwise(chain([OUTSIDE], kinds)):
        yield kind if kind == OUTSIDE else f"{'I' if kind == before else 'B'}-{kind}"


def without_name_tag(misc: str | None) -> str | None:
    return with_name_tag(misc, OUTSIDE) if name_tag(misc) else misc


def with_name_tag(misc: str | None, tag: str) -> str | None:
    """A word that is in no name gets no field."""
    fields = [field for field in (misc or "").split("|") if field and not _FIELD.match(field)]
    return "|".join([f"NE={tag}"] * (tag != OUTSIDE) + fields) or None
