"""Batches of similar lengths, so that little work goes into padding."""

import random
from collections.abc import Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def batch_by_length(lengths: Sequence[int], budget: int, slack: int = 0) -> Iterator[list[int]]:
    """Group indices, shortest first, so that a padded batch has at most `budget` positions.

    With `slack`, a batch also ends before it would hold more padding than that.
    An item that is longer than the budget gets a batch of its own.
    """
    batch: list[int] = []
    filled = 0
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        padding = len(batch) * lengths[i] - filled
        if batch and ((len(batch) + 1) * lengths[i] > budget or 0 < slack < padding):
            yield batch
            batch, filled = [], 0
        batch.append(i)
        filled += lengths[i]
    if batch:
        yield batch


def shuffled_batches(
    items: Sequence[_Item], lengths: Sequence[int], budget: int
) -> list[list[_Item]]:
    """Batches for an epoch. Sorting is stable, so items that come shuffled meet other items."""
    groups = list(batch_by_length(lengths, budget))
    random.shuffle(groups)
    return [[items[i] for i in group] for group in groups]
