"""TMX, the XML format in which translation memories and OPUS's corpora come."""

import re
from collections.abc import Iterator
from html.entities import html5
from itertools import islice
from pathlib import Path
from xml.parsers import expat

from ...errors import ClbtError
from ...files.reading import read_numbered_lines
from . import Languages, Match, Sides, match_tag

# Characters from the end of one translation unit to the end of the next, with all their markup.
MAX_UNIT = 1_000_000
_CHUNK = 2**16
_MAX_BLANK, _MAX_LISTED = 100, 12
_XML = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|tmx\b)")
# UTF-8 and UTF-16 are told apart by the BOM, since editors change them and leave the declaration.
_DECLARED = re.compile(r"""<\?xml[^>]*\sencoding\s*=\s*["'](?!(?i:utf))([\w.-]+)""")
# These hold the formatting codes of the translated document, which are no part of its text.
_CODES = frozenset(("bpt", "ept", "it", "ph", "ut"))


def is_xml(path: Path, encoding: str | None) -> bool:
    return bool(_XML.match(_start(path, encoding)))


def read_tmx(path: Path, languages: Languages, encoding: str | None) -> Iterator[Sides]:
    """Stream each translation unit's text in the two languages. A side that it lacks is empty."""
    declared = _DECLARED.match(_start(path, encoding))
    reader = _Reader(path, languages)
    for chunk in _chunks(path, encoding or (declared[1] if declared else None)):
        yield from reader.feed(chunk)
    yield from reader.feed("", is_last=True)
    reader.check_languages()


def _start(path: Path, encoding: str | None) -> str:
    """The first line that is not blank, even if a byte in it is of another encoding."""
    lines = islice(read_numbered_lines(path, encoding, _CHUNK), _MAX_BLANK)
    return next((line.text for line in lines if line.text.strip()), "")


def _chunks(path: Path, encoding: str | None) -> Iterator[str]:
    """Text in parts of one size, whether the file has short lines or is all on one."""
    chunk = ""
    for line in read_numbered_lines(path, encoding, _CHUNK):
        if line.fault:
            raise ClbtError(line.fault)
        if len(chunk := chunk + line.text) >= _CHUNK:
            yield chunk
            chunk = ""
    yield chunk


class _Reader:
    """Takes XML part by part, and holds no more of it than one unit. It opens no other file."""

    def __init__(self, path: Path, languages: Languages) -> None:
        self.path, self.languages = path, languages
        self.tags: set[str] = set()
        self.units: list[Sides] = []
        self.since_unit = 0
        # Of the open unit: for each side, its nearest variant so far and that one's distance.
        self.variants: dict[int, tuple[int, str]] = {}
        self.match: Match | None = None
        self.segment: list[str] | None = None
        self.open_codes = 0
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._open_root
        self.parser.EndElementHandler = self._close
        self.parser.CharacterDataHandler = self._add_text
        self.parser.EntityDeclHandler = self._refuse_entity
        self.parser.SkippedEntityHandler = self._add_entity

    def feed(self, chunk: str, is_last: bool = False) -> list[Sides]:
        """Return the units that end in this chunk."""
        self.units = []
        try:
            self.parser.Parse(chunk, is_last)
        except expat.ExpatError as error:
            cause = "the file is cut off" if is_last else expat.ErrorString(error.code)
            raise self._error(f"this is not well-formed XML: {cause}.") from None
        self.since_unit = 0 if self.units else self.since_unit + len(chunk)
        if self.since_unit > MAX_UNIT:
            raise self._error(f"a translation unit is over the limit of {MAX_UNIT:,} characters.")
        return self.units

    def check_languages(self) -> None:
        found = {match.side for tag in self.tags if (match := match_tag(tag, self.languages))}
        for side, code in enumerate(self.languages):
            if self.tags and side not in found:
                listed = ", ".join(repr(tag[:20]) for tag in sorted(self.tags)[:_MAX_LISTED])
                raise ClbtError(
                    f"{self.path} has no text in the {self.languages._fields[side]} language, "
                    f"{code}. Its xml:lang values are {listed}."
                )

    def _open_root(self, name: str, attributes: dict[str, str]) -> None:
        if name != "tmx":
            raise self._error(f"this XML is <{name[:40]}>, not TMX. Export it as TMX or TSV.")
        self.parser.StartElementHandler = self._open

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        if name == "tuv":
            tag = attributes.get("xml:lang", attributes.get("lang", ""))[:40]  # `lang` in TMX 1.1
            self.match = match_tag(tag, self.languages)
            if self.match or len(self.tags) < _MAX_LISTED:
                self.tags.add(tag)
        elif name == "seg":
            self.segment = []
        elif name in _CODES:
            if name == "ph":  # A line break or a picture may be all that parts two words.
                self._add_text(" ")
            self.open_codes += 1

    def _close(self, name: str) -> None:
        if name in _CODES:
            self.open_codes -= 1
        elif name == "seg":
            text, self.segment = "".join(self.segment or ()), None
            if self.match and text.strip():
                distance, side = self.match
                if side not in self.variants or distance < self.variants[side][0]:
                    self.variants[side] = distance, text
        elif name == "tu":
            source, target = (self.variants.pop(side, (0, ""))[1] for side in (0, 1))
            self.units.append((source, target))

    def _add_text(self, text: str) -> None:
        if self.segment is not None and not self.open_codes:
            self.segment.append(text)

    def _add_entity(self, name: str, is_parameter: bool) -> None:
        """One that the file leaves to its DTD, which is never read."""
        if f"{name};" not in html5:
            raise self._error(f"the entity &{name[:40]}; is unknown. Put its text in its place.")
        self._add_text(html5[f"{name};"])

    def _refuse_entity(self, name: str, *definition: object) -> None:
        raise self._error(
            f"it declares the entity {name[:40]!r}, and entities are never expanded. "
            "Put its text in its place, and remove the declaration."
        )

    def _error(self, message: str) -> ClbtError:
        return ClbtError(f"{self.path}, line {self.parser.CurrentLineNumber}: {message}")
