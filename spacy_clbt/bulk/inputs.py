"""The files to parse, what kind each is, and their lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from ..errors import ClbtError
from ..files import display_name, is_standard_stream, uncompressed
from ..files.folders import files_in
from ..files.reading import read_numbered_lines
from ..ud.conllu import is_conllu


class InputKind(StrEnum):
    text = "text"
    lines = "lines"
    tokens = "tokens"
    conllu = "conllu"
    jsonl = "jsonl"


class Input(NamedTuple):
    path: Path | None  # None for standard input
    kind: InputKind
    is_assumed: bool = False  # It is taken for running text only because nothing said otherwise.
    in_folder: bool = False

    @classmethod
    def of(cls, path: Path | None, kind: InputKind | None) -> "Input":
        """With no `kind`, the file's name tells it."""
        path = None if is_standard_stream(path) else path
        found = kind or (path and kind_by_name(path)) or InputKind.text
        return cls(path, found, is_assumed=not kind and found == "text")

    @property
    def is_pipe(self) -> bool:
        """It can be read only once, and its end may be far off."""
        return self.path is None or not self.path.is_file()


class InputLine(NamedTuple):
    """A line, or a part of a long one."""

    number: int
    text: str
    fault: str | None
    start: int  # how many characters of the file come before it
    is_blank: bool  # as a whole line


def kind_by_name(path: Path) -> InputKind | None:
    by_suffix = {".txt": InputKind.text, ".jsonl": InputKind.jsonl, ".ndjson": InputKind.jsonl}
    return InputKind.conllu if is_conllu(path) else by_suffix.get(uncompressed(path).suffix.lower())


def find_inputs(paths: Iterable[Path], kind: InputKind | None, skip: Path | None) -> list[Input]:
    """A folder stands for the files in and under it, but for those in the folder `skip`."""
    wanted = InputKind.text if kind in ("lines", "tokens") else kind

    def is_wanted(path: Path) -> bool:
        named = kind_by_name(path)
        return path.is_file() and named is not None and wanted in (None, named)

    inputs = []
    for path in paths:
        is_folder = not is_standard_stream(path) and path.is_dir()
        if not (files := files_in(path, is_wanted, skip=skip) if is_folder else [path]):
            raise ClbtError(
                f"{path} has no file whose name says that it is {kind or 'fit to parse'}, "
                f"such as a.txt, a.conllu or a.jsonl. Name its files: {path / '*'}"
            )
        inputs += [Input.of(file, kind)._replace(in_folder=is_folder) for file in files]
    return inputs


@dataclass
class Reading:
    """How a run reads its inputs, and which of them it could not read to their end."""

    encoding: str | None = None
    is_placed: bool = False  # whether offsets are written, which count every character
    broken: list[str] = field(default_factory=list)


def read_input(given: Input, reading: Reading, limit: int) -> Iterator[InputLine]:
    """Where a file breaks off, one bad line stands for the rest of it."""
    name, for_bom = display_name(given.path), " " * (reading.is_placed and given.kind != "conllu")
    lines = read_numbered_lines(given.path, reading.encoding, limit, for_bom)
    start = previous = 0
    try:
        for number, text, fault in lines:
            is_whole = number != previous and text.endswith(("\n", "\r"))
            yield InputLine(number, text, fault, start, is_whole and text.isspace())
            start, previous = start + len(text), number
    except (ClbtError, OSError) as error:
        reading.broken.append(name)
        cause = f"{name}: {error.strerror or error}." if isinstance(error, OSError) else str(error)
        yield InputLine(0, "\0", cause, start, False)
