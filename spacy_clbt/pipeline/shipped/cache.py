"""The unpacked encoder, parser and segmenter, kept once for all languages."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from ...errors import ClbtError
from ...files import is_intact, sealing
from ...files.replacement import remove_leftovers
from ...process import CACHE_VARIABLE, cache_folder
from ..components.serialization import StoredAsFiles


def load_cached(pipe: StoredAsFiles, name: str, digest: str, unpack: Callable[[], None]) -> None:
    """Fill the component from the cache. For a missing or damaged entry `unpack` fills it first."""
    root = cache_folder()
    entry = root / f"{name}-{digest[:16]}"
    if _load(pipe, entry):
        return
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{name}.lock"):
            if _load(pipe, entry):  # Another process has made it meanwhile.
                return
            print(f"Unpacking the {name} into {root}. This is done once.", file=sys.stderr)
            remove_leftovers(entry)
            unpack()
            with sealing(entry) as scratch:
                pipe.to_disk(scratch)
    except OSError as error:
        raise ClbtError(
            f"Cannot write to {root}: {error.strerror}. Name another folder in {CACHE_VARIABLE}."
        ) from error
    pipe.from_disk(entry)  # Storing rounds it, and the first use must parse as later ones do.


def _load(pipe: StoredAsFiles, entry: Path) -> bool:
    with suppress(OSError, ClbtError):
        return is_intact(entry) and bool(pipe.from_disk(entry))
    return False
