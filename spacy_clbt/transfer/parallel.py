"""Parallel text as pairs of words."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spacy.util import minibatch

from ..files.reading import given_words
from ..segment.sentences import MAX_SENTENCE_LINE
from .bitext import Languages
from .bitext.checked import Bitext, is_usable

Splitter = Callable[[str], list[str]]

# The CLBT paper's batch for gradient descent. It also bounds the memory of every other step.
BATCH_SIZE = 256
_UNKNOWN = Languages("xx", "xx")


class Pair(NamedTuple):
    """The syntactic words of a line and of its translation. A skipped line has none on either."""

    source: list[str]
    target: list[str]


class ParallelText:
    """Streams the words of a bitext, or of two files, as often as needed."""

    def __init__(self, text: Bitext | Sequence[Path], splitters: Sequence[Splitter]) -> None:
        self.bitext = text if isinstance(text, Bitext) else Bitext(text, _UNKNOWN)
        self.splitters = splitters
        self.lines, self.skipped = self.bitext.pairs, self.bitext.pairs - self.bitext.usable

    def __iter__(self) -> Iterator[Pair]:
        split_source, split_target = self.splitters
        for source, target in self.bitext:
            if is_usable(source) and is_usable(target):
                yield Pair(split_source(source), split_target(target))
            else:
                yield Pair([], [])

    def target_lines(self) -> Iterator[str]:
        return (target for _, target in self.bitext if is_usable(target))

    def spaced_lengths(self) -> Iterator[tuple[int, ...]]:
        """For each line, how many words its sides have if they are split at spaces."""
        return (tuple(len(given_words(side)) for side in sides) for sides in self.bitext)

    def summary(self) -> str:
        why = f" (a side is empty or has over {MAX_SENTENCE_LINE:,} characters)"
        used = f"Sentence pairs: {self.bitext.usable:,} used, {self.skipped:,} skipped"
        return used + why if self.skipped else used

    def batches(self) -> Iterator[list[Pair]]:
        return minibatch(self, BATCH_SIZE)
