"""What a fit tells its user."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .linking import Linked


class Report(NamedTuple):
    pairs: int
    aligned: float  # the share of target words that have a link
    held_out: int
    before: float | None  # retrieval accuracy; none where the two widths differ
    after: float | None

    def lines(self) -> list[str]:
        lines = [f"Target words aligned: {self.aligned:.1%}"]
        if self.after is None:
            return [*lines, "Word retrieval: not measured, as too few pairs could be held out"]
        before = "n/a" if self.before is None else f"{self.before:.1%}"
        return [
            *lines,
            f"Word retrieval on {self.held_out:,} held-out pairs: "
            f"{before} before the map, {self.after:.1%} after",
        ]


def retrieval_accuracy(pairs: Sequence[Linked], weight: Tensor) -> float:
    """How often a linked target word's nearest source word, among all pairs, spells its partner."""
    forms = [word.lower() for item in pairs for word in item.pair.source]
    candidates = normalize(torch.cat([item.source for item in pairs]), dim=1)
    hits = []
    for pair, _, target, links in pairs:
        nearest = (target @ weight.to(target.device).T @ candidates.T).argmax(1).tolist()
        hits += [forms[nearest[j]] == pair.source[i].lower() for i, j in links or ()]
    return sum(hits) / len(hits)
