"""Batches of similar lengths, so that little work goes into padding."""

from collections.abc import Iterator, Sequence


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
