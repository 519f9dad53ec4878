"""What a command checks before its work, and holds until its end."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO, TypeVar

from filelock import Timeout

from ..errors import ClbtError, warn
from .opening import check_file_name, descriptor_of, is_stream
from .reading import display_name, is_standard_stream
from .replacement import beside, locked, remove_leftovers, resolved

_RUNNING = ".clbt-running"  # the lock of a run, hidden beside its output
_Item = TypeVar("_Item")


class _EarlierOutputStaysError(Exception):
    """Ends the body of `claiming` with nothing written."""


@contextmanager
def claiming(
    output: Path | None,
    inputs: Iterable[Path | None] = (),
    folder: bool = False,
    docbin: bool = False,
) -> Iterator[None]:
    """Hold a file or `folder` for the whole of a command, and refuse at once one that will not do.

    That is one that another run holds, that cannot be written, or that is or holds one of `inputs`.
    A command that only adds files to a folder lists just the inputs that it might overwrite. None
    and `-` are the standard streams. Only a `docbin` may be called `.spacy`.

    What a killed run left is removed. A second claim is refused in the same process too.
    """
    if output and not folder:
        check_file_name(output, docbin)
    elif folder and (not output or is_stream(output) or output.is_file()):
        raise ClbtError(f"{output or '-'} is not a folder. Name a folder to write.")
    check_not_input(output, inputs)
    with ExitStack() as stack:
        try:
            if output and not is_stream(output):
                stack.enter_context(_held(output, folder))
            elif output and (descriptor := descriptor_of(output)) is not None:
                os.fstat(descriptor)
            elif output:  # A pipe is not opened, as its reader would take that for the result.
                _check_access(output)
        except Timeout:
            raise ClbtError(f"Another run is writing {output}. Wait, or name another.") from None
        except OSError as error:
            raise ClbtError(f"Cannot write {output}: {error.strerror}.") from None
        with suppress(_EarlierOutputStaysError):
            yield


def found_no_sentence(output: Path | None, inputs: Iterable[Path | None]) -> None:
    """Warn of it. If there is an earlier output, also leave the body of `claiming`, so it stays.

    With no earlier output this returns, and the command writes its empty result.
    """
    names = ", ".join(map(display_name, inputs))
    stays = output and not is_stream(output) and output.exists()
    warn(f"There is no sentence in {names}." + (f" {output} stays as it was." if stays else ""))
    if stays:
        raise _EarlierOutputStaysError


def unless_empty(
    sentences: Iterable[_Item], output: Path | None, inputs: Iterable[Path | None]
) -> Iterator[_Item]:
    """Pass the sentences on as they come, and call `found_no_sentence` if there was none."""
    empty = True
    for sentence in sentences:
        empty = False
        yield sentence
    if empty:
        found_no_sentence(output, inputs)


def check_not_input(output: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is or holds an input, under any name or by redirection."""
    written = _status(output, sys.stdout)
    if not written or not (stat.S_ISREG(written.st_mode) or stat.S_ISDIR(written.st_mode)):
        return
    name = "Standard output" if is_standard_stream(output) else f"The output {output}"
    for path in inputs:
        if (read := _status(path, sys.stdin)) and os.path.samestat(read, written):
            source = "standard input" if is_standard_stream(path) else f"the input {path}"
            raise ClbtError(f"{name} would replace {source}. Name another output.")
        if read and path and not is_standard_stream(path):
            # A link in the folder would be lost, and so would what a link leads to.
            link = path.parent.resolve()
            around = {*path.resolve().parents, *([link, *link.parents] * path.is_symlink())}
            if any(os.path.samestat(parent.stat(), written) for parent in around):
                raise ClbtError(f"{name} holds the input {path}. Name another output.")


@contextmanager
def _held(output: Path, folder: bool) -> Iterator[None]:
    path = resolved(output)
    if path.exists():
        _check_access(path)
    missing = [parent for parent in path.parents if not parent.exists()]
    if path.parents and not path.parents[len(missing)].is_dir():
        raise NotADirectoryError(errno.ENOTDIR, f"{path.parents[len(missing)]} is not a folder")
    lock = beside(path, _RUNNING)
    if folder and path.exists() and not os.access(path.parent, os.W_OK):
        lock = path / _RUNNING  # A container's volume, for one, lies in a folder that is not ours.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(lock, wait=False):
            remove_leftovers(path)
            yield
    finally:
        for parent in missing:
            with suppress(OSError):  # It holds the result.
                parent.rmdir()


def _check_access(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _status(path: Path | None, standard: TextIO) -> os.stat_result | None:
    with suppress(OSError, ValueError, AttributeError):  # It is missing, closed or not a file.
        return path.stat() if path and not is_standard_stream(path) else os.fstat(standard.fileno())
    return None
