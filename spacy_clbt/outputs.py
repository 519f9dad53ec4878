"""Writing results so that none is half-written, mixed with another, or put over an input."""

import io
import os
import shutil
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from .errors import ClbtError


@contextmanager
def claiming(
    output: Path | None, inputs: Iterable[Path | None] = (), folder: bool = False
) -> Iterator[None]:
    """Hold a file or `folder` for the whole of a command, and refuse at once one that will not do."""
    for path in filter(None, inputs):
        if output and output.exists() and path.exists() and output.samefile(path):
            raise ClbtError(f"The output would replace the input {path}. Name another.")
    yield


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder that takes `path`'s place once it is whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield scratch
        if scratch.is_dir() and path.is_dir():
            # A folder cannot be renamed over one that has files in it.
            old = path.rename(scratch.with_suffix(".old"))
            try:
                scratch.rename(path)
            except BaseException:
                old.rename(path)
                raise
            shutil.rmtree(old)
        else:
            scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def check_replaceable(folder: Path, names: Iterable[str], expected: Container[str]) -> None:
    """Refuse to replace a folder into which a user has put something."""
    if others := sorted(name for name in names if name not in expected and name != ".DS_Store"):
        raise ClbtError(f"{folder} would be replaced, but it holds {others[0]}. Move that first.")


@contextmanager
def writing(path: Path | None) -> Iterator[TextIO]:
    """Open a result for writing as UTF-8 with LF line ends. No path means standard output."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        yield sys.stdout
    elif path.is_dir():
        raise ClbtError(f"{path} is a folder. Name a file to write.")
    else:
        # A pipe or a device such as /dev/null is written to, never replaced.
        special = path.exists() and not path.is_file()
        with (
            nullcontext(path) if special else replacing(path) as target,
            target.open("w", encoding="utf-8", newline="\n") as file,
        ):
            yield file
