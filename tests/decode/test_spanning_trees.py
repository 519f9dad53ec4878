from functools import cache
from itertools import product

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from spacy_clbt.decode.spanning_trees import decode_graphs, decode_trees


def is_tree(heads):
    def reaches_root(word):
        for _ in heads:
            word = heads[word]
        return word == 0

    return list(heads[1:]).count(0) == 1 and all(map(reaches_root, range(len(heads))))


@cache
def all_trees(words):
    candidates = ((0, *heads) for heads in product(range(words + 1), repeat=words))
    return np.array(list(filter(is_tree, candidates)))


def totals(scores, trees):
    return scores[np.arange(trees.shape[-1]), trees][..., 1:].sum(-1)


batches = st.tuples(
    arrays(np.float64, (3, 6, 6), elements=st.integers(-9, 9), fill=st.nothing()),
    arrays(np.int64, 3, elements=st.integers(1, 5), fill=st.nothing()),
)


@given(batches)
@settings(max_examples=300)
def test_tree_is_the_best_single_rooted_tree(batch):
    for scores, words, heads in zip(*batch, decode_trees(*batch), strict=True):
        assert is_tree(heads[: words + 1])
        assert totals(scores, heads[: words + 1]) == totals(scores, all_trees(words)).max()


@given(batches)
def test_graph_is_the_tree_and_the_positive_arcs(batch):
    rows = zip(*batch, decode_trees(*batch), decode_graphs(*batch), strict=True)
    for scores, words, heads, chosen in rows:
        pairs = product(range(1, words + 1), range(words + 1))
        expected = {(d, h) for d, h in pairs if d != h and (scores[d, h] > 0 or heads[d] == h)}
        assert set(zip(*chosen.nonzero(), strict=True)) == expected


@pytest.mark.parametrize("root_bonus", [-3, 0, 3])
def test_longer_trees_are_as_good_as_those_of_networkx(root_bonus):
    scores = np.random.default_rng(0).normal(size=(8, 15, 15))
    scores += scores.transpose(0, 2, 1)
    scores[:, :, 0] += root_bonus
    for matrix, heads in zip(scores, decode_trees(scores, np.full(8, 14)), strict=True):
        graph = networkx.DiGraph()
        pairs = ((h, d) for h, d in product(range(15), range(1, 15)) if h != d)
        graph.add_weighted_edges_from((h, d, matrix[d, h] + 100 * bool(h)) for h, d in pairs)
        best = networkx.maximum_spanning_arborescence(graph).edges
        assert totals(matrix, heads) == pytest.approx(sum(matrix[d, h] for h, d in best))


@pytest.mark.parametrize("spoil", [0, np.nan, -np.inf])
def test_long_sentences_with_many_cycles_give_trees(spoil):
    scores = np.random.default_rng(0).normal(size=(1, 301, 301))
    scores += scores.transpose(0, 2, 1) + spoil
    assert is_tree(decode_trees(scores, np.array([300]))[0])
