"""What a head of the parser can say, and what it learns from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .constraints import TreeRules

UNKNOWN = -100


class Target(NamedTuple):
    """What a sentence teaches one head: a label for each word, or for each of some arcs."""

    labels: Sequence[str | None]
    arcs: Sequence[tuple[int, int]] = ()  # dependent, head


@dataclass(frozen=True)
class LabelSet:
    names: list[str]
    # False until some treebank has had this column.
    annotated: bool = True
    # How the treebank's labels spell the form of each marker.
    spellings: Mapping[str, str] = field(default_factory=dict)

    def extended(self, other: "LabelSet") -> "LabelSet":
        """These labels in their places, and after them those that only `other` has."""
        names = list(dict.fromkeys(self.names + other.names))
        spellings = {**self.spellings, **other.spellings}
        return LabelSet(names, self.annotated or other.annotated, spellings)

    def numbers(self, targets: Iterable[Target]) -> list[int]:
        return [self._numbers.get(label, UNKNOWN) for target in targets for label in target.labels]

    def covers(self, target: Target) -> bool:
        return all(self.annotated and label in self._numbers for label in target.labels if label)

    @cached_property
    def for_root(self) -> NDArray[np.bool_]:
        return np.array([name.startswith("root") for name in self.names])

    @cached_property
    def rules(self) -> TreeRules:
        return TreeRules(self.names)

    @cached_property
    def _numbers(self) -> dict[str | None, int]:
        return {name: number for number, name in enumerate(self.names)}
