"""Two files in which line N of one translates line N of the other."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spacy.util import minibatch

from ..errors import ClbtError, warn
from ..files import read_lines
from ..pipeline.languages import MAX_LINE
from .mismatch import find_mismatches

Splitter = Callable[[str], list[str]]

# The CLBT paper's batch for gradient descent. It also bounds the memory of every other step.
BATCH_SIZE = 256


class Pair(NamedTuple):
    """The syntactic words of a line and of its translation. A skipped line has none on either."""

    source: list[str]
    target: list[str]


class ParallelText:
    """Checks the files when it is made, and then streams them as often as needed."""

    def __init__(
        self, paths: Sequence[Path], splitters: Sequence[Splitter], encoding: str | None = None
    ) -> None:
        self.paths, self.splitters, self.encoding = paths, splitters, encoding
        for path in paths:
            if path.exists() and not (path.is_file() or path.is_dir()):
                raise ClbtError(f"{path} is read more than once, so it cannot be a pipe.")
        source, target = (array("I", map(len, self._lines(path))) for path in paths)
        # Editors leave blank lines at the end of a file, and they shift nothing.
        for longer, shorter in ((source, target), (target, source)):
            if not any(longer[len(shorter) :]):
                del longer[len(shorter) :]
        if len(source) != len(target):
            raise ClbtError(
                f"{paths[1]} has {len(target):,} lines and {paths[0]} has {len(source):,}. "
                "Line N of one file must translate line N of the other."
            )
        self.lines = len(source)
        self.skipped = sum(not _usable(a, b) for a, b in zip(source, target, strict=True))
        for problem in find_mismatches(source, target):
            warn(f"{paths[0]} and {paths[1]}: {problem}")

    def __iter__(self) -> Iterator[Pair]:
        split_source, split_target = self.splitters
        for source, target in zip(*map(self._lines, self.paths), strict=False):
            if _usable(len(source), len(target)):
                yield Pair(split_source(source), split_target(target))
            else:
                yield Pair([], [])

    def target_lines(self) -> Iterator[str]:
        return (line for line in self._lines(self.paths[1]) if 0 < len(line) <= MAX_LINE)

    def spaced_lengths(self) -> Iterator[tuple[int, ...]]:
        """For each line, how many words its sides have if they are split at spaces."""
        for sides in zip(*map(self._lines, self.paths), strict=False):
            yield tuple(len(side.split()) for side in sides)

    def summary(self) -> str:
        used = f"Sentence pairs: {self.lines - self.skipped:,} used, {self.skipped:,} skipped"
        return used + f" (a side is empty or has over {MAX_LINE:,} characters)" * bool(self.skipped)

    def batches(self) -> Iterator[list[Pair]]:
        return minibatch(self, BATCH_SIZE)

    def _lines(self, path: Path) -> Iterator[str]:
        return (" ".join(line.split()) for line in read_lines(path, self.encoding))


def _usable(source_length: int, target_length: int) -> bool:
    return 0 < source_length <= MAX_LINE and 0 < target_length <= MAX_LINE
