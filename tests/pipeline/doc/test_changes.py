"""Heads, labels and tokens that change after parsing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_valid, assert_well_formed
from spacy.pipeline import merge_entities
from spacy.tokens import Span
from spacy.vocab import Vocab

from spacy_clbt import ClbtError
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs
from spacy_clbt.ud import parse_conllu

(GRAPH,) = parse_conllu("""\
1 Ana Ana PROPN _ _ 3 nsubj 3:nsubj|6:nsubj _
2 Gil Gil PROPN _ _ 1 flat 1:flat _
3 vino venir VERB _ _ 0 root 0:root SpaceAfter=No
4 , , PUNCT _ _ 6 punct 6:punct _
5 y y CCONJ _ _ 6 cc 6:cc _
6 habló hablar VERB _ _ 3 conj 3:conj:y _
7-8 del _ _ _ _ _ _ _ _
7 de de ADP _ _ 9 case 9:case _
8 el el DET _ _ 9 det 9:det _
9 mercado mercado NOUN _ _ 6 obl 6:obl:de SpaceAfter=No
10 . . PUNCT _ _ 3 punct 3:punct _
""")


def parsed():
    return doc_from_graphs(Vocab(), [GRAPH, GRAPH])


def arcs(graph):
    return {f"{a.dependent.form} {a.label} {a.head.form}" for a in graph.arcs if a.head}


def test_new_head_and_label_show_in_the_tree_and_the_graph():
    doc = parsed()
    doc[7].head, doc[7].dep_ = doc[0], "nmod"
    first, second = doc._.dep_graph.sents
    assert (first.words[8].head, first.words[8].deprel) == (1, "nmod")
    assert arcs(first) == arcs(GRAPH) - {"mercado obl:de habló"} | {"mercado nmod:de Ana"}
    assert arcs(second) == arcs(GRAPH)
    assert "\t1\tnmod\t1:nmod:de\t" in doc._.conllu


def test_arc_that_followed_from_the_old_tree_is_gone():
    doc = parsed()
    doc[0].dep_ = "vocative"
    assert [(arc.head.form, arc.label) for arc in doc[0]._.heads] == [("vino", "vocative")]


@pytest.mark.parametrize(("token", "label"), [(0, "ROOT"), (2, "obj"), (7, "two words")])
def test_arcs_that_are_no_tree_are_refused(token, label):
    doc = parsed()
    doc[token].dep_ = label
    with pytest.raises(ClbtError, match=f"Token {token} .* gives no tree"):
        _ = doc._.conllu


def test_merged_entity_is_one_word_with_the_arcs_of_its_head():
    doc = parsed()
    doc.ents = [Span(doc, 0, 2, "PER"), Span(doc, 15, 17, "LOC")]
    first, second = merge_entities(doc)._.dep_graph.sents
    assert arcs(first) >= {"Ana Gil nsubj vino", "Ana Gil nsubj habló", "mercado obl:de habló"}
    assert [(span.first, span.form) for span in first.ranges] == [(6, "del")]
    assert "del mercado obl habló" in arcs(second)
    assert [first.text, second.text] == [GRAPH.text] * 2
    assert_valid(doc._.conllu)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(2, 4)), min_size=1, max_size=2))
def test_any_merge_in_a_sentence_leaves_a_graph_that_agrees_with_the_tokens(merges):
    doc = parsed()
    for start, length in merges:
        if len(span := next(doc.sents)[start : start + length]) > 1:
            with doc.retokenize() as retokenizer:
                retokenizer.merge(span)
        assert_well_formed(doc)
    first, _ = doc._.dep_graph.sents
    assert first.text == GRAPH.text
    for word in first.words:
        assert word.token.head == (first.words[word.head - 1] if word.head else word).token


def test_changed_boundaries_are_refused():
    doc = parsed()
    doc[5].head = doc[5]
    with pytest.raises(ClbtError, match=r"no longer fits|gives no tree"):
        _ = doc._.dep_graph


def test_split_beside_the_root_leaves_one_root():
    doc = parsed()
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[1], ["G", "il"], heads=[doc[0], (doc[1], 0)])
    first, _ = doc._.dep_graph.sents
    assert arcs(first) >= {"il dep G", "G flat Ana"}
    assert first.text == GRAPH.text
