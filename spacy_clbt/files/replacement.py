"""Replacing a file or folder whole, so that a kill or a power cut leaves the earlier one."""

import errno
import os
import shutil
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import ClbtError

# Hidden beside an output: the lock of a save, and its scratch folder.
_SAVING, _SCRATCH = ".clbt-saving", ".clbt-partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder that takes `path`'s place once it is whole.

    It gets the permissions of what it replaces. Saves to one path wait for each other.
    """
    name, path = str(path), resolved(path)
    with scratch_for(path) as scratch:
        try:
            # On Windows a private folder would pass its permissions on to the result.
            scratch.mkdir(0o700 if os.name == "posix" else 0o777)
            yield (new := scratch / f"new{path.suffix}")
            # After a power cut, a new name could otherwise lead to data that was never written.
            for part in [*new.rglob("*"), new]:
                _sync(part)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                error.filename = name
            raise
        _copy_permissions(path, new)
        if new.is_dir() and path.is_dir():
            path.rename(scratch / "old")  # A folder cannot be renamed over one that has files.
        new.replace(path)
        _sync(path.parent)


def check_replaceable(folder: Path, names: Iterable[str], expected: Container[str]) -> None:
    """Refuse to replace a folder into which a user has put something."""
    if others := sorted(name for name in names if name not in expected and name != ".DS_Store"):
        raise ClbtError(f"{folder} would be replaced, but it holds {others[0]}. Move that first.")


def remove_leftovers(path: Path) -> None:
    """Of the saves to `path`, or to a file in that folder, whose process was killed."""
    inside = (path / lock.name[1 : -len(_SAVING)] for lock in path.glob(f".?*{_SAVING}"))
    for saved in [path, *inside]:
        if beside(saved, _SAVING).exists():
            with suppress(Timeout), scratch_for(saved, wait=False):
                pass


@contextmanager
def scratch_for(path: Path, wait: bool = True) -> Iterator[Path]:
    """The name of a scratch folder beside `path`. It is removed before and after, under a lock."""
    scratch = beside(path, _SCRATCH)

    def clear() -> None:
        if (scratch / "old").exists() and not path.exists():  # It stopped between two renames.
            (scratch / "old").rename(path)
        shutil.rmtree(scratch, ignore_errors=True)

    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(beside(path, _SAVING), wait):
        clear()
        try:
            yield scratch
        finally:
            clear()


@contextmanager
def locked(file: Path, wait: bool) -> Iterator[None]:
    """The system ends the lock with the process, so the file alone holds no one up."""
    file.touch()  # The lock would take some failures to make its file for another run.
    with FileLock(file, blocking=wait):
        try:
            yield
        finally:
            with suppress(OSError):  # On Windows, the lock removes its file when it is released.
                file.unlink()


def resolved(path: Path) -> Path:
    """Unlike `Path.resolve`, this has no error of its own for a loop of links."""
    return Path(os.path.realpath(path))


def beside(path: Path, suffix: str) -> Path:
    return path.parent / f".{path.name}{suffix}"


def _sync(path: Path) -> None:
    # Windows and some network file systems cannot sync a folder.
    with suppress(OSError) if path.is_dir() else nullcontext():
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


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
