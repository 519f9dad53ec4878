"""The order in which examples are learned. An example's length is its number of words."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import islice
from random import Random
from statistics import fmean
from typing import TypeVar

from ..batching import batch_by_length

_Example = TypeVar("_Example", bound=Sized)

# Of an endless stream, the examples that are sorted by length at a time.
_BUFFER = 2048


def by_length(stream: Iterable[_Example], words: int, draw: Random) -> Iterator[list[_Example]]:
    """Batches of about `words` with little padding, in random order."""
    size, stream = len(stream) if isinstance(stream, Sized) else _BUFFER, iter(stream)
    while examples := list(islice(stream, size)):
        groups = list(batch_by_length(list(map(len, examples)), words))
        draw.shuffle(groups)
        yield from ([examples[i] for i in group] for group in groups)


def epochs(examples: Sequence[_Example], words: int, draw: Random) -> Iterator[list[_Example]]:
    """Without end. Sorting is stable, so in each epoch an example meets others."""
    while examples:
        yield from by_length(draw.sample(examples, len(examples)), words, draw)


def count_batches(lengths: Iterable[int], words: int) -> int:
    """Those of one epoch."""
    return sum(1 for _ in batch_by_length(list(lengths), words))


def mixture(
    pools: Sequence[Sequence[_Example]], shares: Sequence[float], draw: Random
) -> Iterator[_Example]:
    """Without end, and each pool with its share of the words. None repeats before all of it has."""
    weights = [share / fmean(map(len, pool)) for pool, share in zip(pools, shares, strict=True)]
    left: list[list[_Example]] = [[] for _ in pools]
    while pools:
        (i,) = draw.choices(range(len(pools)), weights)
        left[i] = left[i] or draw.sample(pools[i], len(pools[i]))
        yield left[i].pop()
