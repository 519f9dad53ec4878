"""Checksums for what the cache holds, which cost nothing until a file has been written to."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from .replacement import beside, replacing


@contextmanager
def sealing(path: Path) -> Iterator[Path]:
    """As `replacing`, and `is_intact` can then tell whether the result is still the same."""
    with replacing(path) as scratch:
        yield scratch
        checksums = _checksums(scratch)
    _write(path, checksums)


def is_intact(path: Path) -> bool:
    """Its files are read only if their times are no longer those at which they were last checked.

    No program can set back the time of a file's last change.
    """
    with suppress(OSError, ValueError, TypeError):
        checksums, stamps = json.loads(seal_of(path).read_bytes())
        if stamps == _stamps(path):
            return True
        if checksums == _checksums(path):
            with suppress(OSError):  # A read-only copy of a cache is read at every start.
                _write(path, checksums)
            return True
    return False


def seal_of(path: Path) -> Path:
    return beside(path, ".seal")


def _write(path: Path, checksums: list[int]) -> None:
    with replacing(seal_of(path)) as scratch:
        scratch.write_text(json.dumps([checksums, _stamps(path)]), encoding="utf-8")


def _files(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def _stamps(path: Path) -> list[list[int]]:
    return [[s.st_size, s.st_mtime_ns, s.st_ctime_ns] for s in map(Path.stat, _files(path))]


def _checksums(path: Path) -> list[int]:
    checksums = []
    for file in _files(path):
        checksums.append(0)
        with file.open("rb") as content:
            for block in iter(partial(content.read, 2**20), b""):
                checksums[-1] = zlib.crc32(block, checksums[-1])
    return checksums
