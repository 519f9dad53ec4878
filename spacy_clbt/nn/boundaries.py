"""A BiLSTM over an encoder's pieces, and a classifier for each position between two clusters."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, embedding_bag, layer_norm, pad, relu

from ..segment.examples import NO_ROLE, ROLES
from ..segment.positions import FEATURE_ROWS, Positions
from .layers import FastDropout
from .least_squares import Sums, fit_ridge
from .precision import autocast
from .quantization import BLOCK, Int8Embedding

PIECE_WIDTH = 96
ROW = 96  # pieces, in training
_COMMON = 30_000  # pieces. A table has the commonest first.
_ROLE_WEIGHT = 0.15
_FEATURE_WIDTH, _WIDTH = 32, 128
_DROPOUT, _FEATURE_DROPOUT, _SPELLING_DROPOUT, _PIECE_DROPOUT = 0.2, 0.15, 0.3, 0.04


class CutScores(NamedTuple):
    cuts: Tensor  # [positions, 4], log-probabilities of what starts there
    states: Tensor  # [pieces, 2 * width]


class Labelled(NamedTuple):
    positions: Positions
    cuts: NDArray[np.int64]  # [positions], the bits of all that may be right
    roles: NDArray[np.int64]  # [pieces, 2]


class ProjectedTable(nn.Module):
    """An encoder's frozen word embeddings, which know a hundred languages, made narrow."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.table, self.mean = table.detach(), table[::16].float().mean(0)
        self.projection = nn.Linear(table.shape[1], PIECE_WIDTH, bias=False)
        self.dropout = FastDropout(_DROPOUT)

    def forward(self, pieces: Tensor) -> Tensor:
        distinct, places = pieces.unique(return_inverse=True)
        return nn.functional.embedding(places, self.projection(self.dropout(self._rows(distinct))))

    @torch.no_grad()
    def approach(self, other: nn.Module) -> None:
        """Come as near as a projection can to a narrow table of the same pieces."""
        pieces = torch.arange(min(len(self.table), _COMMON))
        self.projection.weight.copy_(fit_ridge(Sums.of(self._rows(pieces), other(pieces))))

    @torch.no_grad()
    def computed(self) -> Int8Embedding:
        """All rows, so that the encoder is no longer needed."""
        return Int8Embedding.of(torch.cat([*map(self, torch.arange(len(self.table)).split(BLOCK))]))

    def _rows(self, pieces: Tensor) -> Tensor:
        return layer_norm(self.table[pieces].float() - self.mean, self.mean.shape)


class BoundaryNetwork(nn.Module):
    def __init__(self, pieces: nn.Module, languages: int) -> None:
        """`languages` counts row 0, which stands for any other."""
        super().__init__()
        self.pieces = pieces
        self.features = nn.Parameter(torch.zeros(FEATURE_ROWS, _FEATURE_WIDTH))
        self.languages = nn.Parameter(torch.zeros(languages, _FEATURE_WIDTH))
        self.lower = nn.LSTM(PIECE_WIDTH + 3 * _FEATURE_WIDTH, _WIDTH, bidirectional=True)
        self.upper = nn.LSTM(2 * _WIDTH, _WIDTH, bidirectional=True)
        self.sides = nn.Linear(2 * _WIDTH, 2 * _WIDTH)
        self.local = nn.Linear(2 * PIECE_WIDTH + 3 * _FEATURE_WIDTH, _WIDTH)
        self.hidden, self.cuts = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, 4)
        # Learning each word's tag and relation teaches the states where a sentence is complete.
        self.roles = nn.Linear(2 * _WIDTH, len(ROLES))
        self.dropout = FastDropout(_DROPOUT)

    def forward(self, positions: Positions, length: int | None = None) -> CutScores:
        """With a `length`, the pieces are read in parallel rows of so many."""
        pieces, languages, piece_features, _, allowed, features, neighbours, letters = map(
            torch.from_numpy, positions
        )
        count, language = len(pieces), nn.functional.embedding(languages, self.languages)
        vectors = self.pieces(pieces) * dropout(torch.ones(count, 1), _PIECE_DROPOUT, self.training)
        read = self.dropout(torch.cat([vectors, self._embed(piece_features), language], 1))
        length = length or count
        rows = pad(read, (0, 0, 0, -count % length)).unflatten(0, (-1, length)).transpose(0, 1)
        lower = self.dropout(self.lower(rows)[0].float())  # [length, rows, 2 * width]
        upper = self.dropout(self.upper(lower)[0].float())
        states = (lower + upper).transpose(0, 1).flatten(0, 1)

        (before, after), (left, right) = self.sides(states).chunk(2, 1), neighbours.T
        local = [self.pieces(letters).flatten(1), self._embed(features), language[right]]
        hidden = before.index_select(0, left) + after.index_select(0, right)
        hidden = relu(hidden + self.local(self.dropout(torch.cat(local, 1))))
        scores = self.cuts(hidden + relu(self.hidden(hidden))).float()
        return CutScores(scores.masked_fill(~_bits(allowed), -1e4).log_softmax(1), states[:count])

    @torch.no_grad()
    def predict(self, positions: Positions) -> NDArray[np.float32]:
        """The probabilities [positions, 4] of what starts at each position."""
        return self(positions).cuts.exp().numpy()

    def loss(self, batch: Labelled) -> Tensor:
        """For each piece."""
        with autocast(torch.device("cpu")):
            scores, states = self(batch.positions, ROW)
        right = _bits(torch.from_numpy(batch.cuts & batch.positions.allowed))
        loss = -scores.masked_fill(~right, -1e4).logsumexp(1)[right.any(1)].sum()
        role_scores = self.roles(states)
        for column in torch.from_numpy(batch.roles).T:
            missed = cross_entropy(role_scores, column, ignore_index=NO_ROLE, reduction="sum")
            loss = loss + _ROLE_WEIGHT * missed
        return loss / len(states)

    def _embed(self, features: Tensor) -> Tensor:
        """The sum of the features of spelling, beside that of the others."""
        halves = features.reshape(-1, features.shape[1] // 2)
        kept = None
        if self.training:
            kept = dropout(torch.ones(halves.shape), _FEATURE_DROPOUT)
            # Most words of new text were never met, so it must also decide with no spelling.
            kept[::2] *= torch.rand(len(features), 1) > _SPELLING_DROPOUT
        sums = embedding_bag(halves, self.features, mode="sum", per_sample_weights=kept)
        return sums.reshape(len(features), 2 * _FEATURE_WIDTH)


def _bits(flags: Tensor) -> Tensor:
    """[positions] ↦ [positions, 4]"""
    return (flags[:, None] >> torch.arange(4) & 1).bool()
