"""Word embeddings as the inputs of a graph. The table itself stays where it is, even on disk."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import finalize

import numpy as np
import torch
from torch import Tensor, nn

from ..nn.pieces import Window
from ..nn.quantization import Int8Embedding
from ..nn.split_table import SplitTable
from ..nn.word_forming import LANGUAGES, SHIFTS, FormingShape, language_rows

# From some pieces' numbers to their `table`, and their `scales` if it is in 8 bits.
Table = Callable[[Any], dict[str, Any]]


def table_of(parts: Mapping[str, Any]) -> Table:
    """`parts` are the arrays of an `Embedding`, an `Int8Embedding` or a `SplitTable`, by name."""
    rows = SplitTable(**parts).rows if "coarse" in parts else parts["weight"].__getitem__
    if "scale" not in parts:
        return lambda pieces: {"table": rows(pieces)}
    return lambda pieces: {"table": rows(pieces), "scales": parts["scale"][pieces]}


class Shifts(NamedTuple):
    """Those of a transformer that forms words."""

    of_pieces: Any
    of_languages: Any
    languages: Sequence[str]

    @classmethod
    def of(cls, config: Mapping[str, Any], weights: Mapping[str, Tensor]) -> "Shifts | None":
        if not (shape := config.get("word_forming")):
            return None
        told = weights.get(LANGUAGES, torch.zeros(1, 1))
        arrays = (own.detach().half().numpy() for own in (weights[SHIFTS], told))
        return cls(next(arrays), next(arrays), FormingShape(**shape).languages)

    def rows(self, pieces: Any, windows: Sequence[Window]) -> Any:
        return self.of_pieces[pieces] + self.of_languages[language_rows(windows, self.languages)]


def live_table(module: nn.Module) -> Table:
    if type(module) in (nn.Embedding, Int8Embedding):
        return table_of({name: part.detach().numpy() for name, part in module.named_parameters()})
    return partial(_computed_rows, module)


class DiskRows:
    """A matrix in a safetensors file, whose rows are read from the system's cache of that file.

    A mapping would do too, but the system maps 64 KB around each row, and so soon the whole table.
    """

    def __init__(self, path: Path, name: str, like: Tensor) -> None:
        self.shape, self.dtype = like.shape, like.numpy().dtype
        self.file = os.open(path, os.O_RDONLY)
        finalize(self, os.close, self.file)
        size = int.from_bytes(os.pread(self.file, 8, 0), "little")
        self.start = 8 + size + json.loads(os.pread(self.file, size, 8))[name]["data_offsets"][0]

    def __getitem__(self, rows: Any) -> Any:
        size, wanted = self.shape[1] * self.dtype.itemsize, rows.tolist()
        read = {row: os.pread(self.file, size, self.start + row * size) for row in set(wanted)}
        joined = b"".join([read[row] for row in wanted])
        return np.frombuffer(joined, self.dtype).reshape(len(wanted), self.shape[1])


@torch.no_grad()
def _computed_rows(module: nn.Module, pieces: Any) -> dict[str, Any]:
    return {"table": module(torch.from_numpy(pieces)).half().numpy()}
