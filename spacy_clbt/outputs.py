"""Writing results so that none is half-written, mixed with another, or put over an input.

A command that writes has this shape:

    with claiming(output, inputs):
        graphs = unless_empty(read(inputs), output, inputs)
        with writing(output) as out:
            out.writelines(map(format_conllu, graphs))
"""

import bz2
import errno
import gzip
import io
import lzma
import os
import shutil
import stat
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TextIO, TypeVar

from filelock import FileLock, Timeout

from .errors import ClbtError, warn

_COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    # With no name and no time in it, the same result gives the same bytes.
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb"),
}
_OTHER_ARCHIVES = (".zip", ".zst", ".7z", ".lz4", ".tar", ".tgz")
# Hidden beside an output: the lock of its run, the lock of a save, and the save's scratch folder.
_RUNNING, _SAVING, _SCRATCH = ".clbt-running", ".clbt-saving", ".clbt-partial"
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
        _check_file_name(output, docbin)
    elif folder and (not output or is_stream(output) or output.is_file()):
        raise ClbtError(f"{output or '-'} is not a folder. Name a folder to write.")
    check_not_input(output, inputs)
    with ExitStack() as stack:
        try:
            if output and not is_stream(output):
                stack.enter_context(_held(output, folder))
            elif output:
                _check_stream(output)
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
    names = ", ".join("standard input" if _is_standard(path) else str(path) for path in inputs)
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
    name = "Standard output" if _is_standard(output) else f"The output {output}"
    for path in inputs:
        if (read := _status(path, sys.stdin)) and os.path.samestat(read, written):
            source = "standard input" if _is_standard(path) else f"the input {path}"
            raise ClbtError(f"{name} would replace {source}. Name another output.")
        if read and path and not _is_standard(path):
            # A link in the folder would be lost, and so would what a link leads to.
            link = path.parent.resolve()
            around = {*path.resolve().parents, *([link, *link.parents] * path.is_symlink())}
            if any(os.path.samestat(parent.stat(), written) for parent in around):
                raise ClbtError(f"{name} holds the input {path}. Name another output.")


def check_replaceable(folder: Path, names: Iterable[str], expected: Container[str]) -> None:
    """Refuse to replace a folder into which a user has put something."""
    if others := sorted(name for name in names if name not in expected and name != ".DS_Store"):
        raise ClbtError(f"{folder} would be replaced, but it holds {others[0]}. Move that first.")


def is_stream(path: Path | None) -> bool:
    """Whether it is written to and never replaced: `-`, `/dev/stdout`, a pipe or a device."""
    if path is None or _descriptor(path) is not None:
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def writing(path: Path | None) -> Iterator[TextIO]:
    """Open a result as UTF-8 with LF line ends, compressed if it ends in .gz, .bz2 or .xz.

    None and `-` are standard output. A file takes the earlier one's place only once it is whole.
    """
    if path is None or _descriptor(path) == 1:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        yield sys.stdout
        sys.stdout.flush()
        return
    _check_file_name(path, docbin=False)
    with writing_bytes(path) as file:
        compress = _COMPRESSORS.get(path.suffix.lower(), lambda same: same)
        with io.TextIOWrapper(compress(file), "utf-8", newline="\n") as text:
            yield text


@contextmanager
def writing_bytes(path: Path) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        if (descriptor := _descriptor(path)) is not None:
            # Opening it again by name would empty a file that the shell appends to.
            yield stack.enter_context(os.fdopen(descriptor, "wb", closefd=False))
        else:
            target = path if is_stream(path) else stack.enter_context(replacing(path))
            yield stack.enter_context(target.open("wb"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder that takes `path`'s place once it is whole.

    It gets the permissions of what it replaces. Saves to one path wait for each other.
    """
    name, path = str(path), _resolved(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with _saving(path, wait=True) as scratch:
        try:
            # On Windows a private folder would pass its permissions on to the result.
            scratch.mkdir(0o700 if os.name == "posix" else 0o777)
            yield (new := scratch / f"new{path.suffix}")
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                error.filename = name
            raise
        _copy_permissions(path, new)
        if new.is_dir() and path.is_dir():
            path.rename(scratch / "old")  # A folder cannot be renamed over one that has files.
        new.replace(path)


@contextmanager
def _held(output: Path, folder: bool) -> Iterator[None]:
    path = _resolved(output)
    if path.exists():
        _check_access(path)
    missing = [parent for parent in path.parents if not parent.exists()]
    if path.parents and not path.parents[len(missing)].is_dir():
        raise NotADirectoryError(errno.ENOTDIR, f"{path.parents[len(missing)]} is not a folder")
    lock = _beside(path, _RUNNING)
    if folder and path.exists() and not os.access(path.parent, os.W_OK):
        lock = path / _RUNNING  # A container's volume, for one, lies in a folder that is not ours.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.touch()  # The lock would take some failures to make its file for another run.
        with _locked(lock, wait=False):
            inside = (save.name[1 : -len(_SAVING)] for save in path.glob(f".?*{_SAVING}"))
            for saved in [path, *(path / name for name in inside)]:
                if _beside(saved, _SAVING).exists():
                    with suppress(Timeout), _saving(saved, wait=False):
                        pass
            yield
    finally:
        for parent in missing:
            with suppress(OSError):  # It holds the result.
                parent.rmdir()


@contextmanager
def _saving(path: Path, wait: bool) -> Iterator[Path]:
    """The name of a scratch folder, cleared before and after. Under the lock, it is no one's."""
    scratch = _beside(path, _SCRATCH)

    def clear() -> None:
        if (scratch / "old").exists() and not path.exists():  # It stopped between two renames.
            (scratch / "old").rename(path)
        shutil.rmtree(scratch, ignore_errors=True)

    with _locked(_beside(path, _SAVING), wait):
        clear()
        try:
            yield scratch
        finally:
            clear()


@contextmanager
def _locked(file: Path, wait: bool) -> Iterator[None]:
    """The system ends the lock with the process, so the file alone holds no one up."""
    with FileLock(file, blocking=wait):
        try:
            yield
        finally:
            with suppress(OSError):  # On Windows, the lock removes its file when it is released.
                file.unlink()


def _copy_permissions(old: Path, new: Path) -> None:
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    for part in new.iterdir() if new.is_dir() else ():
        _copy_permissions(old / part.name, part)
    status = old.stat()
    for owner in ((-1, status.st_gid), (status.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):  # Only root may give a file away.
            os.chown(new, *owner)
    with suppress(OSError):  # Some file systems have no permissions.
        shutil.copymode(old, new)


def _check_file_name(path: Path, docbin: bool) -> None:
    if path.is_dir():
        raise ClbtError(f"{path} is a folder. Name a file to write.")
    suffix = path.suffix.lower()
    inner = Path(path.stem).suffix.lower() if suffix in _COMPRESSORS else suffix
    if inner == ".spacy" and not (docbin and suffix == inner):
        raise ClbtError(f"{path} would not be a DocBin. `clbt convert` makes one from CoNLL-U.")
    if inner in _OTHER_ARCHIVES:
        raise ClbtError(f"Cannot write {path} as {inner}. Name a plain, .gz, .bz2 or .xz file.")


def _check_stream(path: Path) -> None:
    """A pipe is not opened to try it, as its reader would take that for the whole result."""
    if (descriptor := _descriptor(path)) is None:
        _check_access(path)
    else:
        os.fstat(descriptor)


def _check_access(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _descriptor(path: Path) -> int | None:
    """The open file of this process that a path such as /dev/stdout or /dev/fd/3 stands for."""
    if _is_standard(path):
        return 1
    if path.name.isdecimal() and _resolved(path.parent) == _resolved(Path("/dev/fd")):
        return int(path.name)
    if path.is_symlink() and path.exists():
        return _descriptor(path.absolute().parent / path.readlink())
    return None


def _status(path: Path | None, standard: TextIO) -> os.stat_result | None:
    with suppress(OSError, ValueError, AttributeError):  # It is missing, closed or not a file.
        return path.stat() if path and not _is_standard(path) else os.fstat(standard.fileno())
    return None


def _is_standard(path: Path | None) -> bool:
    return path is None or str(path) == "-"


def _resolved(path: Path) -> Path:
    """Unlike `Path.resolve`, this has no error of its own for a loop of links."""
    return Path(os.path.realpath(path))


def _beside(path: Path, suffix: str) -> Path:
    return path.parent / f".{path.name}{suffix}"
