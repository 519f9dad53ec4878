"""Reading input files as a stream of documents, each small enough to be parsed at once."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from ..files import display_name
from ..files.reading import NOT_TEXT, without_bad_stretches
from ..ud.conllu import sentence_blocks
from .inputs import Input, InputKind, InputLine, Reading, read_input
from .pipes import bursts
from .sniffing import only_running_text

MAX_CHARACTERS = 50_000
# The most text in one JSON object, which takes about fifty times as much to write.
MAX_WHOLE = 1_000_000
# Where a longer stretch is cut, best first: after a blank line, a sentence, a line, or a word.
_CUTS = (r"\n\s*\n\s*", r"[.!?]\s+(?=[^a-z])|[。！？]", r"\n\s*", r"\s+")
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*+\n\s*+\Z")


class Seam(NamedTuple):
    """The text on both sides of a cut that may lie inside a sentence."""

    before: str
    after: str


class Document(NamedTuple):
    """A stretch of running text, a line, or a CoNLL-U sentence. Or else why there is none."""

    kind: InputKind
    source: str
    line: int
    text: str = ""
    opens: str | None = None  # the id of the user's document that starts here
    fault: str | None = None
    start: int = 0  # how many characters of its file or record come before it
    name: str | int | None = None  # the id of its JSON object
    goes_on: bool = False  # whether the next stretch belongs to that object too
    lang: str | None = None  # as its record names it
    opening: str = ""  # how its file or record starts, if this stretch does not
    seams: tuple[Seam | None, Seam | None] = (None, None)

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.line}"


# A live pipe has sent all that it will until it is answered.
PAUSE = Document(InputKind.text, "", 0)


def read_documents(
    inputs: Sequence[Input], reading: Reading, as_json: bool = False, live: bool = False
) -> Iterator[Document]:
    """`as_json` also groups them into objects. `live` puts a `PAUSE` wherever a pipe waits."""
    for given in inputs:
        reader = _Reader(given, as_json)
        lines = read_input(given, reading, MAX_CHARACTERS if given.kind == "text" else -1)
        if given.is_assumed:
            lines = only_running_text(lines, reader.source)
        documents = reader.read_live(lines) if live and given.is_pipe else reader.read(lines)
        if (len(inputs) > 1 or given.in_folder) and given.kind not in ("conllu", "jsonl"):
            documents = _opening(reader.source, documents)
        yield from documents


class _Reader:
    def __init__(self, given: Input, as_json: bool) -> None:
        self.given, self.as_json, self.source = given, as_json, display_name(given.path)
        self._blank = Document(given.kind, self.source, 1)

    def read(self, lines: Iterable[InputLine]) -> Iterator[Document]:
        readers = {"text": self._texts, "conllu": self._sentences, "jsonl": self._records}
        return readers.get(self.given.kind, self._lines)(lines)

    def read_live(self, lines: Iterable[InputLine]) -> Iterator[Document]:
        if self.given.kind == "conllu":  # One reading, as a first line may name the columns of all.
            groups: Iterable[Iterator[Document]] = bursts(self._sentences(lines), lambda _: True)
        else:
            by_line = self.given.kind != "text"
            groups = map(self.read, bursts(lines, lambda line: by_line or line.is_blank))
        yield PAUSE
        for documents in groups:
            yield from documents
            yield PAUSE

    def _texts(self, lines: Iterable[InputLine]) -> Iterator[Document]:
        """A file is one object. A pipe may never end, so there each paragraph is one."""
        if not (self.as_json and self.given.is_pipe):
            yield from self._whole(self._running_text(lines), self.source)
            return
        for is_blank, paragraph in groupby(lines, attrgetter("is_blank")):
            if not is_blank:
                yield from self._whole(self._running_text(paragraph))

    def _running_text(self, lines: Iterable[InputLine]) -> Iterator[Document]:
        lines, faults = iter(lines), []
        first = next(lines, InputLine(1, "", None, 0, False))
        number = first.number or 1

        def readable() -> Iterator[str]:
            for line in chain([first], lines):
                if line.fault:
                    faults.append(self._blank._replace(line=line.number, fault=line.fault))
                # Blanks keep the line numbers, and let the faults out as the text goes by.
                yield without_bad_stretches(line.text) if line.fault else line.text

        for stretch in _stretches(self._blank._replace(start=first.start), readable()):
            yield from (fault._replace(start=stretch.start) for fault in faults)
            faults.clear()
            yield stretch._replace(line=number)
            number += stretch.text.count("\n")

    def _lines(self, lines: Iterable[InputLine]) -> Iterator[Document]:
        for number, line, fault, start, _ in lines:
            # An object has the line as it was sent, and a blank line gets one too.
            text = line.rstrip("\r\n") if self.as_json else line.strip()
            document = self._blank._replace(line=number, start=start + line.find(text))
            if fault:
                yield from self._whole([document._replace(fault=fault)])
            elif self.given.kind == "tokens" and (text or self.as_json):
                yield from self._whole([document._replace(text=text)])
            elif text or self.as_json:
                yield from self._whole(_stretches(document, [text]))

    def _sentences(self, lines: Iterable[InputLine]) -> Iterator[Document]:
        faults: dict[int, str] = {}

        def texts() -> Iterator[str]:
            for number, line in enumerate(lines, 1):
                if line.fault:
                    faults[number] = line.fault
                yield line.text

        for block in map(dict, sentence_blocks(texts())):
            first, last = min(block), max(block)
            if found := [faults.pop(number) for number in block if number in faults]:
                document = self._blank._replace(line=first, fault=found[0])
            else:
                text = "\n".join(block.get(number, "") for number in range(first, last + 1))
                document = self._blank._replace(line=first, text=text)
            yield from self._whole([document])

    def _records(self, lines: Iterable[InputLine]) -> Iterator[Document]:
        for number, line, fault, *_ in lines:
            document = self._blank._replace(line=number, fault=fault)
            if fault:
                yield from self._whole([document])
            elif line.strip():
                name, text, lang, cause = _read_record(line)
                document = document._replace(lang=lang)
                name = f"{self.source}:{number}" if name == "" else name
                if cause:
                    fault = f"{document.place}: {cause}"
                    yield from self._whole([document._replace(fault=fault)], name)
                else:
                    yield from self._whole(_opening(str(name), _stretches(document, [text])), name)

    def _whole(
        self, stretches: Iterable[Document], name: str | int | None = None
    ) -> Iterator[Document]:
        """Mark them as one JSON object. It is named after its place if it has no `name`."""
        if not self.as_json:
            yield from stretches
            return
        size = 0
        for stretch, following in pairwise(chain(stretches, [PAUSE])):
            name = f"{self.source}:{stretch.line}" if name is None else name
            size += _length(stretch)
            goes_on = following is not PAUSE and size + _length(following) <= MAX_WHOLE
            yield stretch._replace(name=name, goes_on=goes_on)
            size *= goes_on


def _length(document: Document) -> int:
    return len(document.text or document.fault or "")


def _read_record(line: str) -> tuple[str | int, str, str | None, str | None]:
    """The id, which may be empty, the text, the language, and what is wrong with the record."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        return "", "", None, f"this is not JSON: {getattr(error, 'msg', error)}."
    if not isinstance(record, dict):
        return "", "", None, 'a record is an object such as {"id": "a", "text": "Ana left."}.'
    name, text = record.get("id"), record.get("text")
    name = "" if name is None else name if type(name) is int else str(name)
    which = "the record" if name == "" else f"the record {str(name)!r}"
    if not isinstance(text, str):
        return name, "", None, f'{which} has no string called "text".'
    if NOT_TEXT.search(text):
        return name, "", None, f"{which} has a NUL or half of a surrogate pair in its text."
    return (
        name,
        text,
        None if record.get("lang") in (None, "", "und") else str(record["lang"]),
        None,
    )


def _opening(name: str, documents: Iterable[Document]) -> Iterator[Document]:
    """Put the name on the first of them that has any words."""
    opened = False
    for document in documents:
        has_words = bool(document.text.strip())
        yield document._replace(opens=name) if has_words and not opened else document
        opened = opened or has_words


def _stretches(document: Document, lines: Iterable[str]) -> Iterator[Document]:
    """Join the document's lines and cut them again, with nothing lost, so that spaCy takes them."""
    held: list[str] = []
    size, margin, opening = 0, MAX_CHARACTERS // 10, None
    for line in lines:
        held.append(line)
        size += len(line)
        if size > MAX_CHARACTERS:
            text, start = "".join(held), 0
            while len(text) - start > MAX_CHARACTERS:
                end = _best_cut(text, start + MAX_CHARACTERS // 2, start + MAX_CHARACTERS)
                seam = Seam(text[end - margin : end], text[end : end + margin])
                closing = None if _PARAGRAPH_END.search(seam.before) else seam
                yield document._replace(text=text[start:end], seams=(opening, closing))
                document = document._replace(
                    start=document.start + end - start, opening=document.opening or text[:margin]
                )
                start, opening = end, closing
            held, size = [text[start:]], len(text) - start
    yield document._replace(text="".join(held), seams=(opening, None))


def _best_cut(text: str, earliest: int, latest: int) -> int:
    matches = (re.compile(cut).search(text, earliest, latest) for cut in _CUTS)
    return next((match.end() for match in matches if match), latest)
