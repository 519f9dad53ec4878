"""Training the embeddings of one language's pieces, and none of the rest of the table."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from .encoder import WordEncoder
from .pieces import Words
from .quantization import Int8Embedding

# How many times as fast as the layers they learn. Each is in only a few of the batches.
_GAIN = 20.0


@contextmanager
def tuning_pieces(encoder: WordEncoder, sentences: Sequence[Words]) -> Iterator[None]:
    """For now the pieces of `sentences` learn. Afterwards the encoder has a table of its own."""
    used = {piece for words in encoder.pieces.split(sentences) for word in words for piece in word}
    shifted = _Shifted(encoder.transformer.get_input_embeddings(), sorted(used))
    encoder.transformer.set_input_embeddings(shifted)
    try:
        yield
    finally:
        encoder.transformer.set_input_embeddings(shifted.as_table())
        encoder.weights_changed()


class _Shifted(nn.Module):
    """A frozen table, and a learned difference from it for some of its rows."""

    def __init__(self, table: Any, pieces: list[int]) -> None:
        super().__init__()
        (size, width), device = table.weight.shape, table.weight.device
        self.table, self.pieces = table, torch.tensor(pieces, dtype=torch.long, device=device)
        # Row 0 of the differences stays zero, for all the other pieces.
        self.rows = torch.zeros(size, dtype=torch.long, device=device)
        self.rows[self.pieces] = torch.arange(1, len(pieces) + 1, device=device)
        zeros = torch.zeros(len(pieces) + 1, width, device=device)
        self.differences = nn.Embedding.from_pretrained(zeros, freeze=False, padding_idx=0)

    def forward(self, pieces: Tensor) -> Tensor:
        return self.table(pieces) + _GAIN * self.differences(self.rows[pieces])

    @torch.no_grad()
    def as_table(self) -> nn.Module:
        table, learned = copy.deepcopy(self.table), self(self.pieces)
        if isinstance(table, Int8Embedding):
            rounded = Int8Embedding.of(learned)
            table.weight[self.pieces], table.scale[self.pieces] = rounded.weight, rounded.scale
        else:
            table.weight[self.pieces] = learned.to(table.weight.dtype)
        return table
