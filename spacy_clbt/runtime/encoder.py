"""The word encoder that pipelines use: in 8 bits where that can be had, and otherwise in torch."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ..nn.encoder import WordEncoder
from ..nn.pieces import PieceTokenizer
from ..nn.precision import uses_int8
from ..nn.readers import PaddedReader, Reader
from .int8 import Int8Reader
from .sessions import PerProcess


class RuntimeEncoder(WordEncoder):
    def __init__(self, transformer: Any, pieces: PieceTokenizer, layers: Sequence[int]) -> None:
        super().__init__(transformer, pieces, layers)
        self._readers = PerProcess()

    @property
    def precision(self) -> str:
        return super().precision if isinstance(self._for_inference(), PaddedReader) else "int8"

    def weights_changed(self) -> None:
        super().weights_changed()
        self._readers = PerProcess()

    def _for_inference(self) -> Reader:
        fast = self._readers.get(uses_int8(self.device), partial(self._fast_reader, self.layers))
        return fast or super()._for_inference()

    def _fast_reader(self, layers: list[int], reads_all: bool = False) -> Reader | None:
        if not uses_int8(self.device):
            return None
        return Int8Reader.of(self.transformer, self.pieces, layers, reads_all=reads_all)
