"""Reading users' text files."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import filetype
from charset_normalizer.utils import identify_sig_or_bom

from .errors import ClbtError

_OPENERS: dict[str, Any] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_BOM = "\ufeff"
# Bytes that a codec rejects are read as lone surrogates, so that their line is known.
NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def display_name(path: Path | None) -> str:
    return "standard input" if path is None else str(path)


class Line(NamedTuple):
    number: int
    text: str
    fault: str | None  # why the line is not text


def read_lines(path: Path | None, encoding: str | None = None) -> Iterator[str]:
    """Stream the lines of a file or of standard input, with their ends and without a BOM."""
    for line in read_numbered_lines(path, encoding):
        if line.fault:
            raise ClbtError(line.fault)
        yield line.text


def read_numbered_lines(path: Path | None, encoding: str | None, limit: int = -1) -> Iterator[Line]:
    """As `read_lines`, but it goes on after a bad line. One over `limit` characters comes in parts.

    Only LF ends a line, so a stray CR or U+2028 cannot shift the line numbers. In a file that has
    no LF at all, CR does.
    """
    name, number = display_name(path), 1
    try:
        with _decoded(path, encoding) as text:
            encoding = codecs.lookup(text.encoding).name.upper() if encoding is None else encoding
            while line := text.readline(limit):
                fault = None
                if NOT_TEXT.search(line):
                    fault = (
                        f"{name}, line {number}: this is not {encoding} text. "
                        "Save it as UTF-8, or give --encoding, such as cp1252 or utf-16-le."
                    )
                # Files joined with `cat` keep their BOMs, at the start of later lines.
                line = line.removeprefix(_BOM)
                if number == 1 and "\r" in line and not line.endswith("\n") and not fault:
                    parts = enumerate(io.StringIO(line, newline="\r"), 1)
                    yield from (Line(*part, None) for part in parts)
                else:
                    yield Line(number, line, fault)
                number += line.endswith("\n")
    except UnicodeError as error:
        raise ClbtError(f"{name} is not {encoding} text: {error}.") from None
    except Exception as error:  # Each decompressor has errors of its own, none with an errno.
        if isinstance(error, ClbtError | MemoryError) or getattr(error, "errno", None):
            raise
        raise ClbtError(f"{name}, line {number}: the file is damaged or cut off.") from error


def check_encoding(encoding: str | None) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except LookupError:
        raise ClbtError(f"There is no text encoding called {encoding!r}.") from None


def without_bad_stretches(text: str) -> str:
    """Blank what is not text, as far as the nearest line ends or full stops."""
    parts = re.split(r"(?<=[.!?]\s)|(?<=[\n。])", text)
    return "".join(re.sub(r"[^\n]", " ", part) if NOT_TEXT.search(part) else part for part in parts)


@contextmanager
def _decoded(path: Path | None, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    with ExitStack() as stack:
        file: Any = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
        file = file if hasattr(file, "peek") else io.BufferedReader(file)
        content: Any = _OPENERS.get(filetype.guess_extension(file.peek(8)), lambda same: same)(file)
        encoding = encoding or identify_sig_or_bom(content.peek(4))[0] or "utf-8"
        check_encoding(encoding)
        is_wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
        errors = "surrogatepass" if is_wide else "surrogateescape"
        text = io.TextIOWrapper(content, encoding, errors, newline="\n")
        stack.callback(text.detach)
        yield text


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
