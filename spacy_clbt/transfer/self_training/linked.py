"""Linking a text's words to those of its parsed translation, by whatever suits the language."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple, Self

from ...ud import Graph
from ...ud.analysis import graph_of_words
from ..align.hmm import align_by_best_stem
from ..align.links import Links, links_for_fitting
from ..align.reordering import align_reordered
from ..parallel import Pair
from .affixes import with_affixes_merged
from .function_words import attach_function_words
from .projection import ParsedPair, merge_links, project_trees

# With fewer pairs the statistics say too little.
_LEAST_PAIRS = 250
# If the encoder's vectors give fewer of the statistical links, it does not know the language.
_KNOWN = 0.45


class LinkedText(NamedTuple):
    pairs: list[ParsedPair]
    # The share of the statistical links between unlike words that the vectors give too.
    familiarity: float | None

    @classmethod
    def of(
        cls,
        sources: Sequence[Graph],
        words: Sequence[Pair],
        given: Sequence[Links],
        by_vectors: Sequence[Links],
    ) -> Self:
        """`by_vectors` is empty unless one encoder reads both sides."""
        alignments, familiarity = [given], None
        if by_vectors and len(words) >= _LEAST_PAIRS:
            by_statistics, stem = align_by_best_stem(words)
            familiarity = _share_found(words, by_statistics, by_vectors)
            if _is_known(familiarity):
                alignments += [by_vectors, by_statistics]
            else:
                alignments = [align_reordered(sources, words, given, stem)]
        links = map(links_for_fitting, map(merge_links, sources, *alignments), words)
        targets = (graph_of_words(pair.target) for pair in words)
        return cls(list(map(ParsedPair, sources, targets, links)), familiarity)

    @property
    def is_known(self) -> bool:
        return _is_known(self.familiarity)

    def projected(self) -> list[Graph]:
        trees = project_trees(with_affixes_merged(self.pairs))
        return trees if self.is_known else attach_function_words(trees)


def _is_known(familiarity: float | None) -> bool:
    return familiarity is None or familiarity >= _KNOWN


def _share_found(
    pairs: Sequence[Pair], wanted: Sequence[Links], found: Sequence[Links]
) -> float | None:
    hits = [
        (i, j) in own
        for pair, links, own in zip(pairs, wanted, found, strict=True)
        for i, j in links
        if own and pair.source[i] != pair.target[j]
    ]
    return fmean(hits) if hits else None
