"""Batches: of similar lengths, so that little work goes into padding, or in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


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


def bounded_batches(
    items: Iterable[_Item], max_items: int, enough: int, size: Callable[[_Item], int]
) -> Iterator[list[_Item]]:
    """Group items in order. A batch ends at `max_items`, or once their sizes add up to `enough`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) >= max_items or total >= enough:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def in_threads(
    work: Callable[[_Item], _Result], batches: Sequence[_Item], threads: int
) -> Iterator[_Result]:
    """As `map`, for work that releases the GIL. Only a few results wait at any time."""
    if min(threads, len(batches)) < 2:
        yield from map(work, batches)
        return
    with ThreadPoolExecutor(threads) as pool:
        started: deque[Future[_Result]] = deque()
        for batch in batches:
            started.append(pool.submit(work, batch))
            if len(started) > 2 * threads:
                yield started.popleft().result()
        yield from (result.result() for result in started)


def ahead(items: Iterable[_Item]) -> Iterator[_Item]:
    """The same items, none of them None. Another thread makes each while the last one is in use."""
    stream = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, stream, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, stream, None)
            yield item
