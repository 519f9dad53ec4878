"""Reading input files as a stream of documents, each small enough to be parsed at once."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from ..errors import ClbtError
from ..files import NOT_TEXT, Line, display_name, read_numbered_lines, without_bad_stretches
from ..ud.conllu import sentence_blocks

MAX_CHARACTERS = 50_000
# Where a longer stretch is cut, best first: after a blank line, a sentence, a line, or a word.
_CUTS = (r"\n\s*\n\s*", r"[.!?]\s+(?=[^a-z])|[。！？]", r"\n\s*", r"\s+")


class InputKind(StrEnum):
    text = "text"
    lines = "lines"
    tokens = "tokens"
    conllu = "conllu"
    jsonl = "jsonl"


class Input(NamedTuple):
    path: Path | None  # None for standard input
    kind: InputKind

    @classmethod
    def of(cls, path: Path | None, kind: InputKind | None) -> "Input":
        """With no `kind`, the file's name tells it."""
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
        by_suffix = {".conllu": "conllu", ".jsonl": "jsonl", ".ndjson": "jsonl"}
        return cls(path, kind or InputKind(by_suffix.get(suffix, "text")))


class Document(NamedTuple):
    """A stretch of running text, a line, or a CoNLL-U sentence. Or else why there is none."""

    kind: InputKind
    source: str
    line: int
    text: str = ""
    opens: str | None = None  # the id of the user's document that starts here
    fault: str | None = None

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.line}"


def read_documents(inputs: Sequence[Input], encoding: str | None) -> Iterator[Document]:
    for path, kind in inputs:
        source = display_name(path)
        lines = _readable(path, encoding, MAX_CHARACTERS if kind == "text" else -1)
        read = {"text": _running_text, "conllu": _sentences, "jsonl": _records}.get(kind, _lines)
        documents = read(Document(kind, source, 1), lines)
        if len(inputs) > 1 and kind not in ("conllu", "jsonl"):
            documents = _opening(source, documents)
        yield from documents


def _readable(path: Path | None, encoding: str | None, limit: int) -> Iterator[Line]:
    """Where a file breaks off, one bad line stands for the rest of it."""
    try:
        yield from read_numbered_lines(path, encoding, limit)
    except ClbtError as error:
        yield Line(0, "\0", str(error))
    except OSError as error:
        yield Line(0, "\0", f"{display_name(path)}: {error.strerror or error}.")


def _running_text(blank: Document, lines: Iterable[Line]) -> Iterator[Document]:
    faults: list[Document] = []

    def readable() -> Iterator[str]:
        for line in lines:
            if line.fault:
                faults.append(blank._replace(line=line.number, fault=line.fault))
            # Blanks keep the line numbers, and let the faults out as the text goes by.
            yield without_bad_stretches(line.text) if line.fault else line.text

    number = 1
    for text in _chunks(readable()):
        yield from faults
        faults.clear()
        yield blank._replace(line=number, text=text)
        number += text.count("\n")


def _lines(blank: Document, lines: Iterable[Line]) -> Iterator[Document]:
    for number, text, fault in lines:
        if fault:
            yield blank._replace(line=number, fault=fault)
        elif text := text.strip():
            parts = _chunks([text]) if blank.kind == "lines" else [text]
            yield from (blank._replace(line=number, text=part) for part in parts)


def _sentences(blank: Document, lines: Iterable[Line]) -> Iterator[Document]:
    faults: dict[int, str] = {}

    def texts() -> Iterator[str]:
        for number, line in enumerate(lines, 1):
            if line.fault:
                faults[number] = line.fault
            yield line.text

    for block in map(dict, sentence_blocks(texts())):
        first, last = min(block), max(block)
        if found := [faults.pop(number) for number in block if number in faults]:
            yield blank._replace(line=first, fault=found[0])
        else:
            text = "\n".join(block.get(number, "") for number in range(first, last + 1))
            yield blank._replace(line=first, text=text)


def _records(blank: Document, lines: Iterable[Line]) -> Iterator[Document]:
    for number, line, fault in lines:
        document = blank._replace(line=number, fault=fault)
        if fault:
            yield document
        elif line.strip():
            try:
                name, text = _read_record(line)
            except ClbtError as error:
                yield document._replace(fault=f"{document.place}: {error}")
                continue
            parts = (document._replace(text=part) for part in _chunks([text]))
            yield from _opening(name or f"{blank.source}:{number}", parts)


def _read_record(line: str) -> tuple[str, str]:
    """The id, which may be empty, and the text."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ClbtError(f"this is not JSON: {getattr(error, 'msg', error)}.") from None
    if not isinstance(record, dict):
        raise ClbtError('a record is an object such as {"id": "a", "text": "Ana left."}.')
    name, text = "" if record.get("id") is None else str(record["id"]), record.get("text")
    which = f"the record {name!r}" if name else "the record"
    if not isinstance(text, str):
        raise ClbtError(f'{which} has no string called "text".')
    if NOT_TEXT.search(text):
        raise ClbtError(f"{which} has a NUL or half of a surrogate pair in its text.")
    return name, text


def _opening(name: str, documents: Iterable[Document]) -> Iterator[Document]:
    """Put the name on the first of them that has any words."""
    opened = False
    for document in documents:
        has_words = bool(document.text.strip())
        yield document._replace(opens=name) if has_words and not opened else document
        opened = opened or has_words


def _chunks(lines: Iterable[str]) -> Iterator[str]:
    """Join lines and cut them again, with no character lost, into texts that spaCy can take."""
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line)
        size += len(line)
        if size > MAX_CHARACTERS:
            text, start = "".join(held), 0
            while len(text) - start > MAX_CHARACTERS:
                end = _best_cut(text, start + MAX_CHARACTERS // 2, start + MAX_CHARACTERS)
                yield text[start:end]
                start = end
            held, size = [text[start:]], len(text) - start
    yield "".join(held)


def _best_cut(text: str, earliest: int, latest: int) -> int:
    matches = (re.compile(cut).search(text, earliest, latest) for cut in _CUTS)
    return next((match.end() for match in matches if match), latest)
