"""What is slow to make, kept between processes. Where that cannot be, each makes it for itself."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..process import cache_folder
from .reading import sha256
from .seals import is_intact, seal_of, sealing

# Past this many bytes of one kind, the entries that were used longest ago are removed.
_ROOM = 2**30


# A pipeline's folder of the entries that it needs, and the file there that has their checksums.
EXPORTED, _CHECKSUMS = "exported", "checksums.json"
# The entries that the loaded pipelines have brought along.
_brought: dict[str, tuple[Path, str]] = {}


def cached(kind: str, name: str, make: Callable[[], bytes]) -> bytes:
    if path := kept(kind, name):
        return path.read_bytes()
    keep(kind, name, content := make())
    return content


def kept(kind: str, name: str) -> Path | None:
    """None if there is no such entry, or if it is damaged."""
    if brought := _brought.get(f"{kind}/{name}"):
        with suppress(OSError):
            if sha256(brought[0]) == brought[1]:
                return brought[0]
    if not is_intact(path := _path(kind, name)):
        return None
    with suppress(OSError):
        seal_of(path).touch()
    return path


def keep(kind: str, name: str, content: bytes) -> None:
    with suppress(OSError):
        with sealing(path := _path(kind, name)) as scratch:
            scratch.write_bytes(content)
        entries = sorted(path.parent.glob("[!.]*"), key=_last_used)
        while sum(entry.stat().st_size for entry in entries) > max(_ROOM, len(content)):
            seal_of(entries[0]).unlink(missing_ok=True)
            entries.pop(0).unlink()


def list_entries(folder: Path) -> None:
    """Make a cache fit for `bring_entries`. A wheel would lose its seals, which are hidden."""
    for hidden in list(folder.rglob(".*")):
        hidden.unlink()
    entries = {path.relative_to(folder).as_posix(): sha256(path) for path in folder.glob("*/*")}
    (folder / _CHECKSUMS).write_text(json.dumps(entries, sort_keys=True), encoding="utf-8")


def bring_entries(folder: Path) -> None:
    """From now on they are read there. What is missing or damaged is made as ever."""
    with suppress(OSError, ValueError, AttributeError):
        for name, checksum in json.loads((folder / _CHECKSUMS).read_bytes()).items():
            _brought[name] = folder.resolve() / name, checksum


def _last_used(entry: Path) -> int:
    return next(file for file in (seal_of(entry), entry) if file.exists()).stat().st_mtime_ns


def _path(kind: str, name: str) -> Path:
    """A name may come from a stored pipeline, and must lead nowhere else."""
    return cache_folder() / kind / "".join(c for c in name if c.isalnum() or c in "-.").lstrip(".")
