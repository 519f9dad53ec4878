"""What the network reads. A source is a module that gives [words, width] for each sentence."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..errors import ClbtError
from ..ud import Analysis


class Encoded(NamedTuple):
    """A sentence in its plain spelling, with the vectors that it has so far."""

    words: Analysis
    vectors: dict[str, Tensor]  # by encoder


class EncoderSource(nn.Module):
    def __init__(self, encoder: str, width: int) -> None:
        super().__init__()
        self.encoder, self.width = encoder, width

    def forward(self, sentences: Sequence[Encoded]) -> list[Tensor]:
        rows = [from_encoder(sentence.vectors, self.encoder) for sentence in sentences]
        if rows and rows[0].shape[1] != self.width:
            raise ClbtError(
                f"The component {self.encoder!r} gives vectors of width {rows[0].shape[1]}, "
                f"but its listener is configured with width = {self.width}."
            )
        return rows


class MaskedSource(nn.Module):
    """Zeros in the place of a source, so that the network's shape never changes."""

    def __init__(self, width: int, device: torch.device) -> None:
        super().__init__()
        self.zeros = torch.zeros(width, device=device)

    def forward(self, sentences: Sequence[Encoded]) -> list[Tensor]:
        return [self.zeros.expand(len(sentence.words), -1) for sentence in sentences]


def from_encoder(vectors: Mapping[str, Tensor], encoder: str) -> Tensor:
    if encoder not in vectors:
        raise ClbtError(
            f"The Doc has no word vectors from the component {encoder!r}. It must be enabled and "
            "stand before the components that read it, and dep_graph must be the last of those. "
            "To train without changing it, set its `frozen` and keep it out of frozen_components."
        )
    return vectors[encoder]
