import pytest

from benchmarks.significance import mcnemar
from spacy_clbt import Graph, Node


def test_mcnemar_is_the_exact_binomial_test():
    def parses(*arcs):
        return [Graph((Node("1", "w", head=head, deprel=label),)) for head, label in arcs]

    right, mislabelled = (0, "root"), (0, "dep")
    gold = parses(*[right] * 12)
    a, b = parses(*[right] * 11, mislabelled), parses(*[mislabelled] * 9, *[right] * 3)
    assert mcnemar(gold, a, b, labelled=True) == pytest.approx(2 * (1 + 10) / 2**10)
    assert mcnemar(gold, a, b, labelled=False) == 1
