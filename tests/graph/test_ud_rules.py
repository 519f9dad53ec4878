from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clbt.graph.constraints import TreeRules
from spacy_clbt.graph.enhancer import enhance
from spacy_clbt.graph.markers import remove_markers, restore_markers
from spacy_clbt.graph.punctuation import attach_punctuation
from spacy_clbt.graph.types import Dep, Graph, Node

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
            [{(3, "case"): 0}, {(1, "obl"): 0, (3, "obl"): -2}, ROOT],
            [(3, "case"), (3, "obl"), (0, "root")],
        ),
        (
            [{(3, "case"): 0, (3, "obl"): -1}, {(1, "obl"): 0, (3, "obl"): -2}, ROOT],
            [(3, "obl"), (1, "obl"), (0, "root")],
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
def test_violations_are_mended_on_the_cheaper_side(words, expected):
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
        assert head == 0 or tree[head - 1][1] not in ("punct", "fixed")
        for _ in tree:
            head = tree[head - 1][0] if head else 0
        assert head == 0


def arcs(graph):
    return {(node.id, dep.head, dep.label) for node in graph.nodes for dep in node.deps}


def test_rules_find_all_but_what_only_the_parser_can_tell(gold):
    def by_rules(name):
        bare = replace(gold[name], nodes=tuple(replace(w, deps=()) for w in gold[name].words))
        return arcs(restore_markers(enhance(bare)))

    assert arcs(gold["shared"]) ^ by_rules("shared") == {("5", "4", "obj")}
    assert arcs(gold["parallel"]) ^ by_rules("parallel") == {("1", "2", "obj")}
    for name in ("shared", "relative", "gapping"):
        assert arcs(restore_markers(enhance(remove_markers(gold[name])))) == arcs(gold[name])


def test_control_reaches_down_a_chain_and_stray_arcs_are_dropped():
    rows = [("Ana", 2, "nsubj"), ("told", 0, "root"), ("Luis", 2, "iobj"), ("try", 2, "xcomp")]
    nodes = [
        Node(str(i), form, head=head, deprel=label, head_probability=0.9)
        for i, (form, head, label) in enumerate([*rows, ("leave", 4, "xcomp")], 1)
    ]
    nodes[0] = replace(nodes[0], deps=(Dep("5", "obj", 0.6),))
    ana, _, luis, *_ = enhance(Graph(tuple(nodes))).words
    assert ana.deps == (Dep("2", "nsubj", 0.9),)
    assert luis.deps[1:] == (Dep("4", "nsubj:xsubj", 0.81), Dep("5", "nsubj:xsubj", 0.729))


def test_clause_with_no_pronoun_leaves_that_of_an_inner_clause_alone():
    rows = [("book", 0, "root"), ("gave", 1, "acl:relcl"), ("man", 2, "iobj"), ("who", 5, "nsubj")]
    nodes = [
        Node(str(i), form, head=head, deprel=label, deps=(Dep("3", "ref"),) * (form == "who"))
        for i, (form, head, label) in enumerate([*rows, ("left", 3, "acl:relcl")], 1)
    ]
    book, _, man, who, _ = enhance(Graph(tuple(nodes))).words
    assert [dep[:2] for word in (book, man, who) for dep in word.deps] == [
        *(("0", "root"), ("2", "iobj"), ("5", "nsubj"), ("3", "ref"))
    ]


@pytest.mark.parametrize(
    ("sentence", "heads"),
    [
        # A comma goes to the next conjunct, and the full stop to the root.
        ("tea/0/root ,/1/punct milk/1/conj ./3/punct", [0, 3, 1, 1]),
        ("If/2/mark wet/4/advcl ,/4/punct stay/0/root", [2, 4, 2, 0]),
        ("Ana/5/nsubj (/5/punct 27/1/appos )/5/punct left/0/root", [5, 3, 1, 3, 0]),
        # Between two dependents either will do.
        ("Now/4/advmod ,/3/punct Ana/4/nsubj left/0/root", [4, 3, 4, 0]),
        ("Now/4/advmod ,/4/punct Ana/4/nsubj left/0/root", [4, 1, 4, 0]),
        ("?/0/root !/1/punct", [0, 1]),
        ("a/2/dep -/3/punct b/0/root", [2, 3, 0]),
    ],
)
def test_punctuation_goes_to_the_unit_that_it_sets_off(sentence, heads):
    words = enumerate((word.split("/") for word in sentence.split()), 1)
    graph = Graph(tuple(Node(str(i), f, head=int(h), deprel=label) for i, (f, h, label) in words))
    assert [word.head for word in attach_punctuation(graph).words] == heads
