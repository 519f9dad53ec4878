"""The parser's building blocks. Axes: b sentence, d dependent, h head, i and j features."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

_ARCS_AT_ONCE = 256


class BiLSTM(nn.Module):
    """A bidirectional LSTM over padded sentences, whose padding affects no word.

    Packed sequences would do that too, but they miss the fused CPU kernel.
    """

    def __init__(self, n_in: int, width: int, depth: int, dropout: float) -> None:
        super().__init__()
        sizes = [n_in] + [2 * width] * (depth - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, width, batch_first=True) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, width, batch_first=True) for size in sizes)
        self.dropout = SharedDropout(dropout)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        positions = torch.arange(states.shape[1], device=states.device)
        mirrored = lengths[:, None] - 1 - positions
        mirrored = torch.where(mirrored >= 0, mirrored, positions)  # [b, d]
        rows = torch.arange(len(states), device=states.device)[:, None] * len(positions)
        order = (rows + mirrored).flatten()

        def mirror(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, order).view_as(states)

        for forward, backward in zip(self.forwards, self.backwards, strict=True):
            directions = [forward(states)[0], mirror(backward(mirror(states))[0])]
            states = self.dropout(torch.cat(directions, -1))
        return states


class SharedDropout(nn.Dropout1d):
    """Drops the same features of every word of a sentence (Gal and Ghahramani 2016)."""

    def forward(self, states: Tensor) -> Tensor:
        return super().forward(states.mT).mT


class FastDropout(nn.Dropout):
    """Dropout that draws a random byte per value. On a CPU it is four times as fast as torch's."""

    def forward(self, states: Tensor) -> Tensor:
        dropped = round(256 * self.p)
        if not (self.training and dropped and states.is_cpu):
            return super().forward(states)
        noise = torch.empty(states.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        keep = noise.view(torch.uint8)[: states.numel()].view(states.shape) >= dropped
        return states * keep.to(states.dtype).mul_(256 / (256 - dropped))


class Roles(nn.Module):
    """Each word's features as a dependent and as a head, with a constant 1 for the affine terms."""

    def __init__(self, n_in: int, width: int, dropout: float) -> None:
        super().__init__()
        self.layer = nn.Sequential(nn.Linear(n_in, 2 * width), nn.GELU(), SharedDropout(dropout))

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        dependents, heads = self.layer(states).chunk(2, -1)
        return pad(dependents, (0, 1), value=1), pad(heads, (0, 1), value=1)


class ArcScorer(nn.Module):
    """Biaffine scores [b, d, h] for every pair of words."""

    def __init__(self, n_in: int, width: int, dropout: float) -> None:
        super().__init__()
        self.roles = Roles(n_in, width, dropout)
        self.weight = nn.Parameter(torch.zeros(width + 1, width + 1))
        self.scale = width**-0.25

    def forward(self, states: Tensor) -> Tensor:
        dependents, heads = self.roles(states)
        dependents = dependents @ self.weight
        with torch.autocast(states.device.type, enabled=False):  # bf16 scores would often tie
            return dependents.float() @ heads.float().mT * self.scale


class LabelScorer(nn.Module):
    """Biaffine scores [arcs, labels] for the chosen arcs only."""

    def __init__(self, n_in: int, width: int, n_labels: int, dropout: float) -> None:
        super().__init__()
        self.roles = Roles(n_in, width, dropout)
        self.weight = nn.Parameter(torch.zeros(n_labels, width + 1, width + 1))
        self.scale = width**-0.25

    def forward(self, states: Tensor, arcs: Tensor) -> Tensor:
        """`arcs` is [3, arcs]: sentence, dependent, head."""
        dependents, heads = self.roles(states)
        sentence, dependent, head = arcs
        sides = dependents[sentence, dependent], heads[sentence, head]
        # Both orders multiply as often. Take the one whose intermediate result is smaller.
        if len(self.weight) < self.weight.shape[1]:
            return self._by_label(sides[0], sides[1][:, None])[:, 0]
        weight, scores = self.weight.flatten(1), []
        for left, right in self._in_blocks(*sides):
            pairs = left.T.contiguous()[:, None] * right.T.contiguous()  # [i, j, arcs]
            scores.append((weight @ pairs.flatten(0, 1)).T)
        return torch.cat(scores).float() * self.scale

    def of_options(self, states: Tensor, options: Tensor) -> Tensor:
        """Scores [b, d, option, label] for several heads of each word, at the cost of one."""
        dependents, heads = self.roles(states)
        heads = heads[torch.arange(len(heads), device=heads.device)[:, None, None], options]
        scores = self._by_label(dependents.flatten(0, 1), heads.flatten(0, 1))
        return scores.view(*options.shape, -1)

    def _by_label(self, dependents: Tensor, heads: Tensor) -> Tensor:
        """From [word, i] and [word, option, j] to [word, option, label]."""
        weight, scores = self.weight.mT.flatten(0, 1), []
        for left, right in self._in_blocks(dependents, heads):
            halves = nn.functional.linear(left, weight).unflatten(1, self.weight.shape[:2])
            scores.append(right @ halves.mT)
        return torch.cat(scores).float() * self.scale

    def _in_blocks(self, left: Tensor, right: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Each arc takes thousands of products, and a CPU's cache holds those of only a few."""
        size = _ARCS_AT_ONCE if left.is_cpu and not self.training else max(len(left), 1)
        return zip(left.split(size), right.split(size), strict=True)


class TreePaths(nn.Module):
    """Scores [b, d, h] for enhanced arcs from the ways in which the basic tree links two words.

    Most enhanced arcs are basic arcs. Nearly all others lead from a grandparent (a shared head),
    a sibling (a shared dependent, control) or a child (a relative clause). Each word learns how
    much each link counts.
    """

    def __init__(self, n_in: int) -> None:
        super().__init__()
        self.gates = nn.Linear(n_in, 2 * 4)
        nn.init.zeros_(self.gates.weight)
        nn.init.zeros_(self.gates.bias)

    def forward(self, states: Tensor, parent: Tensor) -> Tensor:
        """`parent` is [b, d, h]: the probability of each basic arc."""
        as_dependent, as_head = self.gates(states).float().chunk(2, -1)  # [b, d, link]
        with torch.autocast(states.device.type, enabled=False):
            links = (parent, parent @ parent, parent @ parent.mT, parent.mT)
        # Before any training, an arc scores above zero when it is likely to be a basic arc.
        scores = 12 * parent - 6
        for k, link in enumerate(links):
            scores = scores + link * (as_dependent[:, :, None, k] + as_head[:, None, :, k])
        return scores
