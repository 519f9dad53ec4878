"""What a head of the parser can say, and what it learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..ud import universal
from ..ud.collapsing import PARALLEL, STEP
from .constraints import TreeRules
from .conventions import OWN, Conventions, in_conventions, shared_labels, shared_pairings
from .spanning_trees import Scores

UNKNOWN = -100
Numbers = NDArray[np.intp]  # of some labels, among a head's


class Target(NamedTuple):
    """What one head learns from a sentence. Words count from 1."""

    labels: Sequence[tuple[int, int, str | None]] = ()  # a word, its head or else 0, and a label
    weights: Sequence[float] = ()  # of each word. One whose column is not known has 0.

    @property
    def names(self) -> set[str]:
        return {label for _, _, label in self.labels if label}


@dataclass(frozen=True)
class LabelSet:
    names: list[str]
    # False until some treebank has had this column.
    annotated: bool = True
    conventions: Mapping[str, Conventions] = field(default_factory=dict)  # by language

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "LabelSet":
        conventions = {lang: Conventions(**own) for lang, own in stored["conventions"].items()}
        return cls(stored["names"], stored["annotated"], conventions)

    def to_json(self) -> dict[str, Any]:
        stored = {lang: own.packed() for lang, own in self.conventions.items()}
        return asdict(replace(self, conventions=stored))

    @cached_property
    def languages(self) -> list[str]:
        """Those of a multilingual parser. It is empty for a parser of one language."""
        return [lang for lang in self.conventions if lang != OWN]

    def extended(self, other: "LabelSet") -> "LabelSet":
        """These labels in their places, and after them those that only `other` has."""
        names, conventions = list(dict.fromkeys(self.names + other.names)), dict(self.conventions)
        for lang, more in other.conventions.items():
            conventions[lang] = conventions[lang].extended(more) if lang in conventions else more
        return LabelSet(names, self.annotated or other.annotated, conventions)

    def without_own_language(self) -> "LabelSet":
        return replace(self, conventions={lang: self.conventions[lang] for lang in self.languages})

    def number(self, label: str | None) -> int:
        return self._numbers.get(label, UNKNOWN)

    def covers(self, target: Target, lang: str | None) -> bool:
        return not target.names or (
            self.annotated and target.names <= self.for_language(lang).allowed
        )

    def is_unseen(self, lang: str | None) -> bool:
        """Whether other languages' treebanks have taught this column, and none of this language."""
        return bool(self.languages) and not self.for_language(lang).conventions.annotated

    def for_language(self, lang: str | None) -> "LanguageLabels":
        if lang not in self._by_language:
            taught = lang in self.languages and OWN not in self.conventions
            self._by_language[lang] = LanguageLabels(self, self._conventions_of(lang), taught)
        return self._by_language[lang]

    @cached_property
    def for_root(self) -> NDArray[np.bool_]:
        return np.array([name.startswith("root") for name in self.names])

    @cached_property
    def features(self) -> list[int]:
        """For each label such as `Case=Nom`, the number of its feature."""
        numbers: dict[str, int] = {}
        return [numbers.setdefault(name.partition("=")[0], len(numbers)) for name in self.names]

    @cached_property
    def rules(self) -> TreeRules:
        return TreeRules(self.names)

    @cached_property
    def _numbers(self) -> dict[str | None, int]:
        return {name: number for number, name in enumerate(self.names)}

    @cached_property
    def _by_language(self) -> dict[str | None, "LanguageLabels"]:
        return {}

    def _conventions_of(self, lang: str | None) -> Conventions:
        others = [self.conventions[other] for other in self.languages]
        if lang in self.languages:
            general = self.conventions[lang]
        elif others:
            general = Conventions(shared_labels(others), tagged=shared_pairings(others))
        else:
            general = Conventions(self.names, self.annotated)
        return general.extended(self.conventions[OWN]) if OWN in self.conventions else general


class LanguageLabels:
    """A head's labels, narrowed to those of one language."""

    def __init__(self, labels: LabelSet, conventions: Conventions, is_source: bool) -> None:
        """In a source language a multilingual parser hardly says other languages' subtypes."""
        self.conventions, self.allowed = conventions, frozenset(conventions.labels)
        self.is_allowed = np.array([name in self.allowed for name in labels.names], bool)
        is_scored = np.ones_like(self.is_allowed)
        if is_source and conventions.annotated:
            # A small treebank may lack a whole relation, which the language still has.
            taught = set(map(universal, self.allowed))
            lacking = [own not in taught for own in map(universal, labels.names)]
            is_simple = [STEP not in name and PARALLEL not in name for name in labels.names]
            is_scored = self.is_allowed | (np.array(lacking, bool) & np.array(is_simple, bool))
        self.scored: Numbers = np.flatnonzero(is_scored)
        self.tagged = frozenset(conventions.tagged)
        self._all = [labels.names[i] for i in self.scored]
        self._fitting: dict[tuple[str | None, str], str | None] = {}

    def fitting(self, tag: str | None, feats: str) -> str | None:
        """Those of the features that a word with this tag can have."""
        if (tag, feats) not in self._fitting:
            pairs = (pair for pair in feats.split("|") if f"{tag} {pair}" in self.tagged)
            self._fitting[tag, feats] = "|".join(pairs) or None
        return self._fitting[tag, feats]

    @cached_property
    def relations(self) -> LabelSet:
        """Every relation, as the language would put it."""
        as_scored = self.allowed.issuperset(self._all) or self._renamed == self._all
        return LabelSet(self._all if as_scored else sorted(set(self._renamed)))

    def merge(self, scores: Scores) -> Scores:
        """From scores [..., label] for `scored` to those for `relations`, which sum their parts."""
        if self.relations.names is self._all:
            return scores
        order, starts = self._groups
        rows = scores.reshape(-1, len(order)).T[order]  # Sums of whole rows are the fastest.
        odds = np.exp(np.maximum(rows - rows.max(0), np.float32(-70)))
        sums = odds[starts]
        for group, (start, end) in enumerate(pairwise([*starts.tolist(), len(order)])):
            if end > start + 1:
                odds[start:end].sum(0, out=sums[group])
        return np.log(sums).T.reshape(*scores.shape[:-1], -1)

    @cached_property
    def _renamed(self) -> list[str]:
        return in_conventions(self._all, self.allowed)

    @cached_property
    def _groups(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        order = np.argsort(self._renamed)
        return order, np.unique(np.array(self._renamed)[order], return_index=True)[1]
