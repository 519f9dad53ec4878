"""The vectors of a frozen encoder or a teacher on disk, so that each is computed only once."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from tqdm import tqdm

from ..files import is_intact, sealing
from .pieces import Words, told_language

# Part of the folder's name. A change to how words become vectors starts a new cache.
_VERSION = 2
_SENTENCES_PER_FILE = 1024

Encode = Callable[[Sequence[Words]], list[Tensor]]


class FeatureCache:
    """Memory-mapped fp16 rows for each sentence. `name` tells all that `encode` depends on."""

    def __init__(self, root: Path, name: str, encode: Encode) -> None:
        self.folder, self.encode = root / f"v{_VERSION}-{name}", encode
        self._places: dict[bytes, tuple[Any, int, int]] = {}
        for path in sorted(self.folder.glob("*.safetensors")):
            if is_intact(path):  # Otherwise its sentences are encoded again when they are needed.
                self._open(path)

    def fill(self, sentences: Sequence[Words]) -> None:
        """Encode the sentences that are not here yet. An interrupted fill keeps what it did."""
        missing = {key: words for words in sentences if (key := _key(words)) not in self._places}
        keys = sorted(missing, key=lambda key: len(missing[key]))
        total, quiet = sum(map(len, missing.values())), len(keys) < _SENTENCES_PER_FILE
        with tqdm(desc="Encoding", total=total, unit=" words", disable=quiet) as progress:
            for start in range(0, len(keys), _SENTENCES_PER_FILE):
                part = keys[start : start + _SENTENCES_PER_FILE]
                vectors = self.encode([missing[key] for key in part])
                self._write(part, vectors)
                progress.update(sum(len(missing[key]) for key in part))

    def read(self, sentences: Sequence[Words]) -> list[Tensor]:
        """As `encode`, but on the CPU."""
        self.fill(sentences)
        places = (self._places[_key(words)] for words in sentences)
        return [rows[start:end].float() for rows, start, end in places]

    def _write(self, keys: list[bytes], vectors: list[Tensor]) -> None:
        path = self.folder / f"{hashlib.sha256(b''.join(keys)).hexdigest()[:24]}.safetensors"
        tensors = {
            "keys": torch.tensor([list(key) for key in keys], dtype=torch.uint8),
            "lengths": torch.tensor([len(rows) for rows in vectors]),
            "vectors": torch.cat(vectors).half(),
        }
        with sealing(path) as scratch:
            save_file(tensors, scratch)
        self._open(path)

    def _open(self, path: Path) -> None:
        file = safe_open(path, "pt")
        rows, lengths = file.get_slice("vectors"), file.get_tensor("lengths").tolist()
        keys = file.get_tensor("keys").tolist()
        for key, length, end in zip(keys, lengths, accumulate(lengths), strict=True):
            self._places[bytes(key)] = (rows, end - length, end)


def _key(words: Words) -> bytes:
    text = "\n".join(filter(None, ["\t".join(words), told_language(words)]))
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
