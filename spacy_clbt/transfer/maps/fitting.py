"""Fitting a map on parallel text, batch by batch, and reporting how well it does."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...errors import ClbtError, warn
from ...nn.least_squares import Sums, fit_ridge
from .. import MapKind
from .linking import Linked, linked_vectors
from .methods import LINKS_PER_DIMENSION, fit_by_descent, fit_orthogonal, fit_shrunk, halfway

_HOLD_OUT_EVERY, _MAX_HELD_OUT = 10, 200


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
        change = f"{before} before the map, {self.after:.1%} after"
        return [*lines, f"Word retrieval on {self.held_out:,} held-out pairs: {change}"]


def fit_map(
    batches: Iterable[list[Linked]], kind: MapKind, halved: bool = False
) -> tuple[Tensor, Report]:
    """Return the map and how well it does. Memory does not grow with the number of batches."""
    total: Sums | None = None
    held_out: list[Linked] = []
    pairs = words = links = 0
    with TemporaryDirectory() as scratch:
        on_disk: list[Path] = []  # each batch's sums, which gradient descent reads many times
        for batch in batches:
            fitted = []
            for pair, source, target, row in batch:
                pairs, words, links = pairs + 1, words + len(pair.target), links + len(row or ())
                if pairs % _HOLD_OUT_EVERY or len(held_out) == _MAX_HELD_OUT:
                    fitted.append(Linked(pair, source, target, row))
                else:  # The vectors are views, which would keep their whole batch in memory.
                    held_out.append(Linked(pair, source.clone(), target.clone(), row))
            if sums := _sums(fitted):
                total = total + sums if total else sums
                if kind == MapKind.gd:
                    on_disk.append(Path(scratch, str(len(on_disk))))
                    torch.save((sums.links, sums.yx.float(), sums.xx.float()), on_disk[-1])
        if total is None:
            raise ClbtError("No words of the parallel text are linked, so no map can be fitted.")
        unseen = _sums(held_out)
        # The figures come from a map that has not seen the held-out pairs. The final one has.
        if kind == MapKind.gd:
            stored = (Sums(*torch.load(path, weights_only=True)) for path in cycle(on_disk))
            weight = measured = fit_by_descent(stored, unseen)
        else:
            measured = _fit(total, kind)
            weight = _fit(total + unseen, kind) if unseen else measured
    if halved:
        weight, measured = halfway(weight), halfway(measured)
    if links < LINKS_PER_DIMENSION * weight.shape[1]:
        effect = "stays close to the identity" if kind == MapKind.shrunk else "will be rough"
        warn(
            f"Too few sentence pairs: {pairs:,} gave {links:,} word links, so the map {effect}. "
            "About 2,000 pairs are enough."
        )
    is_square = weight.shape[0] == weight.shape[1]
    before = _retrieval(held_out, torch.eye(len(weight))) if unseen and is_square else None
    after = _retrieval(held_out, measured) if unseen else None
    return weight, Report(pairs, links / words, len(held_out), before, after)


def _fit(sums: Sums, kind: MapKind) -> Tensor:
    if kind == MapKind.svd:
        return fit_orthogonal(sums.yx)
    return fit_shrunk(sums) if kind == MapKind.shrunk else fit_ridge(sums)


def _sums(items: Sequence[Linked]) -> Sums | None:
    return Sums.of(*linked_vectors(items)) if any(item.links for item in items) else None


def _retrieval(pairs: Sequence[Linked], weight: Tensor) -> float:
    """How often a linked target word's nearest source word, among all pairs, spells its partner."""
    forms = [word.lower() for item in pairs for word in item.pair.source]
    candidates = normalize(torch.cat([item.source for item in pairs]), dim=1)
    hits = []
    for pair, _, target, links in pairs:
        nearest = (target @ weight.to(target.device).T @ candidates.T).argmax(1).tolist()
        hits += [forms[nearest[j]] == pair.source[i].lower() for i, j in links or ()]
    return sum(hits) / len(hits)
