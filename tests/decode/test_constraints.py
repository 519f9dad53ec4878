from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clbt.decode.constraints import TreeRules

LABELS = ["root", "nsubj", "nsubj:outer", "obl", "case", "fixed", "conj", "punct"]


def decode(*words):
    """Each word is its options as {(head, label): score}. Any other head or label scores -20."""
    size = len(words) + 1
    scores = np.full((len(words), size, len(LABELS)), -20.0)
    for row, options in enumerate(words):
        for (head, label), score in options.items():
            scores[row, head, LABELS.index(label)] = score
    options, scores = np.tile(np.arange(size), (1, size, 1)), np.vstack([scores[:1], scores])[None]
    heads, labels = np.array(TreeRules(LABELS).decode(options, scores, np.array([size - 1])))[
        :, 0, 1:
    ]
    return [(head, LABELS[label]) for head, label in zip(heads, labels, strict=True)]


ROOT = {(0, "root"): 0}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        # Of two subjects, the one that loses less gives way. An outer subject may stay.
        (
            [{(3, "nsubj"): 0, (3, "obl"): -3}, {(3, "nsubj"): 0, (3, "obl"): -1}, ROOT],
            [(3, "nsubj"), (3, "obl"), (0, "root")],
        ),
        (
            [{(3, "nsubj:outer"): 0, (3, "obl"): -1}, {(3, "nsubj"): 0}, ROOT],
            [(3, "nsubj:outer"), (3, "nsubj"), (0, "root")],
        ),
        # A preposition loses its dependent, or stops being one, or keeps its fixed part.
        (
            [{(3, "case"): 0}, {(1, "nsubj"): 0, (3, "obl"): -2}, ROOT],
            [(3, "case"), (3, "obl"), (0, "root")],
        ),
        (
            [{(3, "case"): 0, (3, "obl"): -1}, {(1, "nsubj"): 0, (3, "obl"): -2}, ROOT],
            [(3, "obl"), (1, "nsubj"), (0, "root")],
        ),
        (
            [{(3, "case"): 0}, {(1, "fixed"): 0, (3, "obl"): -2}, ROOT],
            [(3, "case"), (1, "fixed"), (0, "root")],
        ),
        # A conjunct follows its head.
        (
            [{(2, "conj"): 0, (0, "root"): -2}, {(0, "root"): 0, (1, "conj"): -2}],
            [(0, "root"), (1, "conj")],
        ),
    ],
)
def test_violations_are_removed_on_the_cheaper_side(words, expected):
    assert decode(*words) == expected


@given(st.integers(1, 5), st.integers(0, 10_000))
def test_any_scores_give_a_tree_that_keeps_the_rules(size, seed):
    draw = np.random.default_rng(seed)
    arcs = [a for a in product(range(size + 1), LABELS) if (a[0] == 0) == (a[1] == "root")]
    tree = decode(*({arc: draw.normal() for arc in arcs} for _ in range(size)))
    assert [head for head, _ in tree].count(0) == 1
    subjects = [head for head, label in tree if label == "nsubj"]
    assert len(subjects) == len(set(subjects))
    for word, (head, label) in enumerate(tree, 1):
        assert head < word or label not in ("conj", "fixed")
        above = tree[head - 1][1] if head else "root"
        assert above != "punct" and (above != "fixed" or label in ("conj", "punct"))
        for _ in tree:
            head = tree[head - 1][0] if head else 0
        assert head == 0
