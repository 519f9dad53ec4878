"""The word encoder that pipelines use: in 8 bits where that can be had, and otherwise in torch."""

import os
from functools import cached_property
from typing import Any

from ..nn.encoder import WordEncoder
from ..nn.precision import uses_int8
from ..nn.readers import PaddedReader, Reader
from .int8 import Int8Reader


class RuntimeEncoder(WordEncoder):
    @property
    def precision(self) -> str:
        return super().precision if isinstance(self._for_inference(), PaddedReader) else "int8"

    def weights_changed(self) -> None:
        super().weights_changed()
        self._by_process.clear()

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_by_process": {}}

    @cached_property
    def _by_process(self) -> dict[tuple[int, bool], Reader | None]:
        """A runtime's threads do not survive a fork."""
        return {}

    def _for_inference(self) -> Reader:
        if (process := (os.getpid(), uses_int8(self.device))) not in self._by_process:
            self._by_process[process] = self._fast_reader(self.layers)
        return self._by_process[process] or super()._for_inference()

    def _fast_reader(self, layers: list[int], reads_all: bool = False) -> Reader | None:
        if not uses_int8(self.device):
            return None
        return Int8Reader.of(self.transformer, self.pieces, layers, reads_all=reads_all)
