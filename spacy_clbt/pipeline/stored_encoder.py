"""An encoder as it is stored, which predicts without building its transformer."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any
from weakref import finalize

import numpy as np
import torch
from thinc.api import get_torch_default_device
from torch import Tensor

from ..core.encoder_io import restore_transformer
from ..errors import ClbtError
from ..nn.encoder import WordEncoder
from ..nn.pieces import PieceTokenizer, Words
from ..nn.precision import uses_int8
from ..nn.readers import read_words
from ..nn.split_table import SplitTable
from ..nn.unigram import shared_tokenizer
from ..nn.word_forming import SHIFTS, contexts_of
from ..runtime.encoder import RuntimeEncoder
from ..runtime.int8 import Int8Reader, fits
from ..runtime.sessions import PerProcess, kept_session
from ..runtime.tables import DiskRows, Shifts, table_of
from .components.serialization import path_in, tensors_in

TABLE = "embeddings.word_embeddings"


class _MappedFile:
    """Replacing it does no harm, as the old one lasts while it is open. Writing into it does."""

    def __init__(self, path: Path) -> None:
        self.path, self.descriptor = path, os.open(path, os.O_RDONLY)
        finalize(self, os.close, self.descriptor)
        self.written = os.fstat(self.descriptor).st_mtime_ns

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        self._check()  # Reading a mapping past the file's new end would kill the process.
        yield
        self._check()

    def _check(self) -> None:
        if os.fstat(self.descriptor).st_mtime_ns != self.written:
            raise ClbtError(f"{self.path} was overwritten while in use. Load the pipeline again.")


class StoredEncoder:
    """Its weights stay on disk, where processes share them.

    The 8-bit graph comes from the cache, so only the first use imports `transformers`.
    """

    def __init__(self, files: Mapping[str, bytes], frozen: bool) -> None:
        self.frozen = frozen
        self.settings: dict[str, Any] = json.loads(files["encoder.json"])
        self.config, self.layers = self.settings["transformer"], self.settings["layers"]
        self.weights = tensors_in(files, "weights.safetensors")
        self._on_disk: dict[str, Any] = {}
        path = path_in(files, "weights.safetensors")
        self._file = path and _MappedFile(path)
        if path and hasattr(os, "pread"):
            parts = _table_parts(self.weights)
            large = parts.keys() & {"weight", "exact", "coarse"}
            self._on_disk = {k: DiskRows(path, f"{TABLE}.{k}", parts[k]) for k in large}
        sizes = self.settings["unknown_piece"], self.settings["max_pieces"]
        self.pieces = PieceTokenizer(shared_tokenizer(files["tokenizer.json"]), *sizes)
        self._readers = PerProcess()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_on_disk": {}, "_file": None}

    @property
    def width(self) -> int:
        return int(self.config["hidden_size"]) * len(self.layers)

    @property
    def device(self) -> torch.device:
        return get_torch_default_device()

    def built(self) -> WordEncoder:
        """One that can learn, and that needs the files no longer."""
        with self._unchanged():
            own = {
                n: w.clone() if n.startswith((TABLE, SHIFTS)) else w
                for n, w in self.weights.items()
            }
            encoder = self._built(own)
        return encoder.requires_grad_(False) if self.frozen else encoder

    def can_predict(self) -> bool:
        return uses_int8(self.device) and fits(self.config, self.layers) and bool(self._reader())

    @torch.no_grad()
    def predict(self, sentences: Sequence[Words]) -> list[Tensor]:
        split, contexts = self.pieces.split(sentences), contexts_of(self.config)
        with self._unchanged():
            return read_words(
                self._reader(), self.pieces, split, contexts, (self.width, self.device)
            )

    def _reader(self) -> Any:
        with self._unchanged():
            return self._readers.get(None, self._open)

    def _unchanged(self) -> AbstractContextManager[None]:
        return self._file.unchanged() if self._file else nullcontext()

    def _built(self, weights: Mapping[str, Tensor]) -> WordEncoder:
        if "coarse" in (parts := _table_parts(weights)):
            table = SplitTable(**{name: part.numpy() for name, part in parts.items()})
            rows = torch.from_numpy(table.rows(np.arange(len(table.places))))
            weights = {**weights, f"{TABLE}.weight": rows}
        return RuntimeEncoder(restore_transformer(self.config, weights), self.pieces, self.layers)

    def _open(self) -> Int8Reader | None:
        skipped = 0 if self.config["model_type"] == "bert" else self.config["pad_token_id"] + 1
        self.pieces.limit_to(self.config["max_position_embeddings"] - skipped)
        digest = self.settings["fingerprint"]
        parts = {name: part.numpy() for name, part in _table_parts(self.weights).items()}
        table = table_of(parts | self._on_disk)
        shifts = Shifts.of(self.config, self.weights)
        reader = Int8Reader(partial(kept_session, digest), table, shifts)
        if reader.session(torch.get_num_threads()):
            return reader
        transformer = self._built(self.weights).transformer
        exported = Int8Reader.of(transformer, self.pieces, self.layers, digest)
        return reader if exported and reader.session(torch.get_num_threads()) else exported


def _table_parts(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.rpartition(".")[2]: w for name, w in weights.items() if name.startswith(TABLE)}
