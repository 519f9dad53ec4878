"""Outputs that are written to and never replaced."""

import os
from pathlib import Path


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


def is_standard_stream(path: Path | None) -> bool:
    return path is None or str(path) == "-"


def resolved(path: Path) -> Path:
    """Unlike `Path.resolve`, this has no error of its own for a loop of links."""
    return Path(os.path.realpath(path))
