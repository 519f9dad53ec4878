"""Fitting a map on parallel text, batch by batch."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import ClbtError
from .bootstrap import linked_vectors
from .kinds import MapKind
from .linking import Linked
from .maps import LINKS_PER_DIMENSION, Sums, fit_by_descent, fit_orthogonal, fit_ridge, fit_shrunk
from .report import Report, retrieval_accuracy

_HOLD_OUT_EVERY, _MAX_HELD_OUT = 10, 200


def fit_map(batches: Iterable[list[Linked]], kind: MapKind) -> tuple[Tensor, Report]:
    """Return the map and how well it does. Memory does not grow with the number of batches."""
    with TemporaryDirectory() as scratch:
        seen = _Accumulator(_SumsOnDisk(Path(scratch)) if kind == MapKind.gd else None)
        for batch in batches:
            seen.add(batch)
        if seen.total is None or not seen.total.links:
            raise ClbtError("No words of the parallel text are linked, so no map can be fitted.")
        held_out = _sums(seen.held_out) if any(item.links for item in seen.held_out) else None
        if seen.batches is not None:
            weight = measured = fit_by_descent(seen.batches, held_out)
        else:
            # The figures come from a map that has not seen the held-out pairs. The final one has.
            measured = _fit(seen.total, kind)
            weight = _fit(seen.total + held_out, kind) if held_out else measured
    if seen.links < LINKS_PER_DIMENSION * weight.shape[1]:
        effect = "stays close to the identity" if kind == MapKind.shrunk else "will be rough"
        warnings.warn(
            f"Too few sentence pairs: {seen.pairs:,} gave {seen.links:,} word links, so the map "
            f"{effect}. About 2,000 pairs are enough.",
            stacklevel=2,
        )
    before = after = None
    if held_out:
        after = retrieval_accuracy(seen.held_out, measured)
        if weight.shape[0] == weight.shape[1]:
            before = retrieval_accuracy(seen.held_out, torch.eye(len(weight)))
    return weight, Report(seen.pairs, seen.links / seen.words, len(seen.held_out), before, after)


def _fit(sums: Sums, kind: MapKind) -> Tensor:
    if kind == MapKind.svd:
        return fit_orthogonal(sums.yx)
    return fit_shrunk(sums) if kind == MapKind.shrunk else fit_ridge(sums)


def _sums(items: Sequence[Linked]) -> Sums:
    _, sources, targets, links = zip(*items, strict=True)
    return Sums.of(*linked_vectors(links, sources, targets))


class _SumsOnDisk(Sequence[Sums]):
    """Each batch's sums, which gradient descent goes through many times."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.links: list[int] = []

    def append(self, sums: Sums) -> None:
        save_file({"yx": sums.yx.float(), "xx": sums.xx.float()}, self.folder / str(len(self)))
        self.links.append(sums.links)

    def __len__(self) -> int:
        return len(self.links)

    def __getitem__(self, i: int) -> Sums:  # type: ignore[override]
        return Sums(self.links[i], **load_file(self.folder / str(i)))


@dataclass
class _Accumulator:
    batches: _SumsOnDisk | None
    total: Sums | None = None
    held_out: list[Linked] = field(default_factory=list)
    pairs: int = 0
    words: int = 0
    links: int = 0

    def add(self, batch: list[Linked]) -> None:
        fitted = []
        for item in batch:
            self.pairs += 1
            self.words += len(item.pair.target)
            self.links += len(item.links or ())
            if self.pairs % _HOLD_OUT_EVERY == 0 and len(self.held_out) < _MAX_HELD_OUT:
                # The vectors are views, which would keep their whole batch in memory.
                self.held_out.append(
                    item._replace(source=item.source.clone(), target=item.target.clone())
                )
            else:
                fitted.append(item)
        if any(item.links for item in fitted):
            sums = _sums(fitted)
            self.total = self.total + sums if self.total else sums
            if self.batches is not None:
                self.batches.append(sums)
