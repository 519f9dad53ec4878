from dataclasses import replace
from itertools import islice

import pytest

from spacy_clbt import read_conllu
from spacy_clbt.ud import Dep
from spacy_clbt.ud.contradictions import find_contradictions, tree_only


def edited(graph, word, **columns):
    nodes = (replace(node, **columns) if node.id == word else node for node in graph.nodes)
    return replace(graph, nodes=tuple(nodes))


@pytest.mark.parametrize(
    ("name", "word", "columns"),
    [
        ("shared", "7", {"head": 5}),
        ("shared", "7", {"deprel": "obj"}),
        ("shared", "1", {"deprel": "nsubj:pass"}),
        ("parallel", "7", {"head": 2, "deprel": "obl"}),  # DEPS has that arc, but also `conj`.
        ("gapping", "3", {"deprel": "obl"}),  # An empty node excuses only its own clause.
        ("relative", "9", {"head": 4}),
    ],
)
def test_a_correction_of_the_tree_alone_is_found(gold, name, word, columns):
    found = find_contradictions([*gold.values(), edited(gold[name], word, **columns)])
    assert {i: node.id for i, node in found.items()} == {len(gold): word}


def test_a_relative_pronoun_is_checked_against_its_noun(gold):
    as_object = edited(gold["relative"], "6", deps=(Dep("4", "obj"), Dep("10", "obj")))
    cases = [edited(as_object, "8", deprel=label) for label in ("obj", "nsubj", "obl")]
    cases.append(edited(gold["relative"], "8", deprel="advmod"))  # as with "where"
    assert list(find_contradictions(cases)) == [1, 2]


def test_a_treebank_may_leave_its_subtypes_out_of_deps(gold):
    assert not find_contradictions([edited(gold["shared"], "1", deprel="nsubj:cop")] * 20)


def test_a_tree_alone_has_no_empty_nodes_and_contradicts_nothing(gold):
    tree = tree_only(gold["gapping"])
    assert [(n.id, n.head, n.deps) for n in tree.nodes[4:6]] == [("5", 2, ()), ("6", 5, ())]
    assert not find_contradictions([tree])


@pytest.mark.parametrize("name", ["EWT", "Alpino", "CAC", "TDT", "TTB", "EDT"])
def test_gold_treebanks_are_almost_never_flagged(mirror, name):
    (path,) = mirror.glob(f"UniversalDependencies/*-{name}/r2.7/*-dev.conllu")
    treebank = list(islice(read_conllu(path), 300))
    assert len(find_contradictions(treebank)) <= len(treebank) // 100
