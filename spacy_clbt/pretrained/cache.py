"""The unpacked encoder, kept once for all languages."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ..errors import ClbtError
from ..outputs import replacing
from ..outputs.replacement import remove_leftovers
from ..pipeline.components.word_encoder import WordEncoderPipe
from .weights import Weights

CACHE_VARIABLE = "CLBT_CACHE"


def load_encoder(pipe: WordEncoderPipe, weights: Weights) -> None:
    """Fill the component from the cache. A missing or damaged entry is made first."""
    root = Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("spacy-clbt", False)).expanduser()
    entry = root / f"encoder-{weights.digest}"
    if _load(pipe, entry):
        return
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / "encoder.lock"):
            if _load(pipe, entry):  # Another process has made it meanwhile.
                return
            print(f"Unpacking the encoder into {root}. This is done once.", file=sys.stderr)
            remove_leftovers(entry)
            pipe.set_encoder(weights.encoder())
            with replacing(entry) as scratch:
                pipe.to_disk(scratch)
    except OSError as error:
        raise ClbtError(
            f"Cannot write to {root}: {error.strerror}. Name another folder in {CACHE_VARIABLE}."
        ) from error
    pipe.from_disk(entry)  # Storing rounds it, and the first use must parse as later ones do.


def _load(pipe: WordEncoderPipe, entry: Path) -> bool:
    with suppress(OSError, ClbtError):
        return bool(pipe.from_disk(entry))
    return False
