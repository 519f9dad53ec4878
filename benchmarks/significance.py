"""Whether two parsers differ by more than chance."""

from collections import Counter
from collections.abc import Iterator, Sequence

from scipy.stats import binomtest

from spacy_clbt.ud import Graph, relation_of


def mcnemar(gold: Sequence[Graph], a: Sequence[Graph], b: Sequence[Graph], labelled: bool) -> float:
    """The two-sided p-value of McNemar's exact test on attachments. All three have gold words."""
    outcomes = Counter(zip(_correct(gold, a, labelled), _correct(gold, b, labelled), strict=True))
    only_a, only_b = outcomes[True, False], outcomes[False, True]
    return float(binomtest(only_a, only_a + only_b).pvalue) if only_a + only_b else 1.0


def _correct(gold: Sequence[Graph], system: Sequence[Graph], labelled: bool) -> Iterator[bool]:
    for expected, found in zip(gold, system, strict=True):
        for g, s in zip(expected.words, found.words, strict=True):
            same_label = relation_of(g) == relation_of(s)
            yield g.head == s.head and (same_label or not labelled)
