"""Opening a result as its name asks: as a stream, or as a file that may be compressed."""

import bz2
import gzip
import io
import lzma
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from ..errors import ClbtError
from .reading import is_standard_stream, uncompressed
from .replacement import replacing, resolved

_COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    # With no name and no time in it, the same result gives the same bytes.
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb"),
}
_FORMATS = frozenset(
    ".conllu .csv .docx .htm .html .jpeg .jpg .json .jsonl .ods .parquet .pdf .png .svg .tex .tsv "  # noqa: SIM905
    ".xls .xlsx .xml".split()
)
_OTHER_ARCHIVES = (".zip", ".zst", ".7z", ".lz4", ".tar", ".tgz")


@contextmanager
def writing(path: Path | None) -> Iterator[TextIO]:
    """Open a result as UTF-8 with LF line ends, compressed if it ends in .gz, .bz2 or .xz.

    None and `-` are standard output. A file takes the earlier one's place only once it is whole.
    """
    if path is None or is_standard_output(path):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        yield sys.stdout
        sys.stdout.flush()
        return
    check_file_name(path, docbin=False)
    with writing_bytes(path) as file:
        compress = _COMPRESSORS.get(path.suffix.lower(), lambda same: same)
        with io.TextIOWrapper(compress(file), "utf-8", newline="\n") as text:
            yield text


@contextmanager
def writing_bytes(path: Path) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        if (descriptor := descriptor_of(path)) is not None:
            # Opening it again by name would empty a file that the shell appends to.
            yield stack.enter_context(os.fdopen(descriptor, "wb", closefd=False))
        else:
            target = path if is_stream(path) else stack.enter_context(replacing(path))
            yield stack.enter_context(target.open("wb"))


def is_stream(path: Path | None) -> bool:
    """Whether it is written to and never replaced: `-`, `/dev/stdout`, a pipe or a device."""
    if path is None or descriptor_of(path) is not None:
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def is_standard_output(path: Path | None) -> bool:
    return path is None or descriptor_of(path) == 1


def descriptor_of(path: Path) -> int | None:
    """The open file of this process that a path such as /dev/stdout or /dev/fd/3 stands for."""
    if is_standard_stream(path):
        return 1
    if path.name.isdecimal() and resolved(path.parent) == resolved(Path("/dev/fd")):
        return int(path.name)
    if path.is_symlink() and path.exists():
        return descriptor_of(path.absolute().parent / path.readlink())
    return None


def check_format_name(path: Path | None, content: str, *own: str) -> None:
    """Refuse a name that promises another format than `content`, whose suffixes are `own`."""
    if path and uncompressed(path).suffix.lower() in _FORMATS.difference(own):
        raise ClbtError(f"{path} would hold {content}. Name a file that ends in {own[0]}.")


def check_file_name(path: Path, docbin: bool) -> None:
    if path.is_dir():
        raise ClbtError(f"{path} is a folder. Name a file to write.")
    inner = uncompressed(path).suffix.lower()
    if inner == ".spacy" and not (docbin and path == uncompressed(path)):
        raise ClbtError(f"{path} would not be a DocBin. `clbt convert` makes one from CoNLL-U.")
    if inner in _OTHER_ARCHIVES:
        raise ClbtError(f"Cannot write {path} as {inner}. Name a plain, .gz, .bz2 or .xz file.")
