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
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import filetype
from charset_normalizer.utils import identify_sig_or_bom

from ..errors import ClbtError

# In characters. A record of JSON Lines is one line, and this is about a hundred novels.
MAX_LINE = 50_000_000
_OPENERS: dict[str, Any] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_BOM = "\ufeff"
# Bytes that a codec rejects are read as lone surrogates, so that their line is known.
NOT_TEXT = re.compile("[\0\ud800-\udfff]")
# Those that text has no use for. A tenth of compressed or random bytes are among them.
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")
_GIVEN_WORD = re.compile(r"\S++(?:[\xa0\u2007\u202f]\S++)*+")
_HEAD = 4096  # the bytes that tell what a file is


def is_standard_stream(path: Path | None) -> bool:
    return path is None or str(path) == "-"


def display_name(path: Path | None) -> str:
    return "standard input" if is_standard_stream(path) else str(path)


def uncompressed(path: Path) -> Path:
    """The path without .gz, .bz2 or .xz, so that its suffix tells the format."""
    return path.with_suffix("") if path.suffix[1:].lower() in _OPENERS else path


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


def read_numbered_lines(
    path: Path | None, encoding: str | None, limit: int = -1, for_bom: str = ""
) -> Iterator[Line]:
    """As `read_lines`, but it goes on after a bad line. One over `limit` characters comes in parts.

    With no `limit`, a line over `MAX_LINE` is an error. So is a binary file, before any line. The
    lines of a pipe are handed over as they come.

    Only LF ends a line, so a stray CR or U+2028 cannot shift the line numbers. In a file that has
    no LF at all, CR does.

    Files joined with `cat` keep their BOMs, at the start of later lines. `for_bom` stands there.
    """
    name, number, has_lf = display_name(path), 1, False
    try:
        with _decoded(path, encoding) as text:
            encoding = codecs.lookup(text.encoding).name.upper() if encoding is None else encoding
            while line := text.readline(MAX_LINE + 1 if limit < 0 else limit):
                ended = line.endswith("\n")
                if limit < 0 and len(line) > MAX_LINE and not ended:
                    raise ClbtError(
                        f"{name}, line {number}: the line is over the limit of {MAX_LINE:,} "
                        "characters, so the file was read no further. Split the line."
                    )
                has_lf = has_lf or ended
                by_cr = not has_lf and "\r" in line[:-1]
                for part in io.StringIO(line, newline="\r") if by_cr else (line,):
                    fault = _fault(part, name, number, encoding) if NOT_TEXT.search(part) else None
                    if part.startswith(_BOM):
                        part = for_bom * (number > 1) + part[1:]
                    yield Line(number, part, fault)
                    number += ended or (by_cr and part.endswith("\r"))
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


def given_words(line: str, limit: int = 0) -> list[str]:
    """The words of tokenised text, where a no-break space joins, as in 10 000."""
    return [found[0] for found in islice(_GIVEN_WORD.finditer(line), limit or None)]


def without_bad_stretches(text: str) -> str:
    """Blank what is not text, as far as the nearest line ends or full stops."""
    parts = re.split(r"(?<=[.!?]\s)|(?<=[\n。])", text)
    return "".join(re.sub(r"[^\n]", " ", part) if NOT_TEXT.search(part) else part for part in parts)


@contextmanager
def _decoded(path: Path | None, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    with ExitStack() as stack:
        named = None if is_standard_stream(path) else path
        file: Any = stack.enter_context(named.open("rb")) if named else sys.stdin.buffer
        file = file if hasattr(file, "peek") else io.BufferedReader(file)
        # A peek gives what a pipe has so far, and does not wait for more.
        opener = _OPENERS.get(filetype.guess_extension(file.peek(8)[:8]), lambda same: same)
        content: Any = opener(file)
        head = content.peek(_HEAD)[:_HEAD]
        encoding = encoding or identify_sig_or_bom(head)[0] or "utf-8"
        check_encoding(encoding)
        is_wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
        errors = "surrogatepass" if is_wide else "surrogateescape"
        _refuse_binary(display_name(path), head, encoding, errors)
        text = io.TextIOWrapper(content, encoding, errors, newline="\n")
        stack.callback(text.detach)
        yield text


def _refuse_binary(name: str, head: bytes, encoding: str, errors: str) -> None:
    """A signature alone proves little: `BMW` starts as a bitmap does, and `MZ` as a program."""
    text = codecs.getincrementaldecoder(encoding)(errors).decode(head)
    # An archive may have a short binary header, and then plain text.
    is_dense = any(len(_CONTROL.findall(s)) > max(2, len(s) // 32) for s in (text[:64], text))
    if not (is_dense and NOT_TEXT.search(text)) and not re.match(rb"%PDF-\d\.\d\s*[\r\n%]", head):
        return
    if kind := filetype.guess_extension(head):
        raise ClbtError(
            f"{name} is not text: it looks like a {kind.upper()} file. "
            "Unpack it, or save its content as plain text."
        )
    raise ClbtError(
        f"{name}, line 1: this is not text, or not {encoding.upper()} text. "
        "If it is UTF-16 with no BOM, give --encoding utf-16-le or utf-16-be."
    )


def _fault(line: str, name: str, number: int, encoding: str) -> str:
    remedy = "It has a NUL. Remove that" if "\0" in line else "Save it as UTF-8"
    return (
        f"{name}, line {number}: this is not {encoding} text. "
        f"{remedy}, or give --encoding, such as cp1252 or utf-16-le."
    )


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
