import pytest

from spacy_clbt.pipeline.loading import core_of
from spacy_clbt.transfer.self_training.function_words import attach_function_words
from spacy_clbt.transfer.self_training.projection import (
    ParsedPair,
    hints_from,
    merge_links,
    project_trees,
)
from spacy_clbt.ud import Analysis, Graph, Node
from spacy_clbt.ud.analysis import graph_of_words
from spacy_clbt.ud.graph import words_only


def tree(text):
    """Words as form/tag/head/label. An empty part is unknown."""
    rows = enumerate(([part or None for part in word.split("/")] for word in text.split()), 1)
    nodes = (
        Node(str(i), form, upos=tag, head=head and int(head), deprel=label)
        for i, (form, tag, head, label) in rows
    )
    return Graph(tuple(nodes))


def pair(target, links):
    source = tree("my/PRON/2/nmod:poss cat/NOUN/3/nsubj sleeps/VERB/0/root")
    return ParsedPair(source, graph_of_words(target.split()), links)


def test_arc_is_copied_without_its_subtype_where_both_its_ends_are_linked():
    whole = pair("dorm gat meu ja", [(0, 2), (1, 1), (2, 0)])
    part = pair("mi gato duerme", [(0, 0), (2, 2)])
    assert project_trees([whole, part]) == [
        tree("dorm/VERB/0/root gat/NOUN/1/nsubj meu/PRON/2/nmod ja///"),
        tree("mi/PRON//nmod gato/// duerme/VERB/0/root"),
    ]


@pytest.mark.parametrize(("uses", "tag"), [(2, None), (3, "NOUN")])
def test_unlinked_word_gets_the_tag_that_its_form_usually_has(uses, tag):
    trees = project_trees([*[pair("gat", [(1, 0)])] * uses, pair("Gat", [])])
    assert trees[-1].words[0].upos == tag


@pytest.mark.parametrize(
    ("uses", "projected", "attached"),
    [
        (20, "lekk/VERB/0/root na///", "lekk/VERB/0/root na/AUX/1/aux"),
        (20, "ay/// xale/NOUN/0/root", "ay/DET/2/det xale/NOUN/0/root"),
        (19, "lekk/VERB/0/root na///", None),
        (20, "lekk/VERB/0/root .///", None),
        (20, "gaaw/ADV/0/root na///", None),
        (20, "lekk/VERB/0/root ko/PRON//obj", None),
    ],
)
def test_frequent_unlinked_word_hangs_on_its_verb_or_noun(uses, projected, attached):
    assert attach_function_words([tree(projected)] * uses) == [tree(attached or projected)] * uses


def test_form_that_is_mostly_linked_is_no_function_word():
    trees = [tree("lekk/VERB/0/root ko/PRON/1/obj")] * 20 + [tree("lekk/VERB/0/root ko///")] * 20
    assert attach_function_words(trees) == trees


def test_noun_wins_a_word_from_its_preposition_unless_the_aligners_are_against_it():
    source = tree("in/ADP/2/case town/NOUN/0/root")
    assert merge_links(source, [(0, 0)], [(1, 0)]) == [(1, 0)]
    assert merge_links(source, [(0, 0)], [(0, 0)], [(0, 0), (1, 0), (1, 1)]) == [(0, 0), (1, 1)]


def test_hints_change_a_parse_only_as_far_as_they_are_trusted(nlp):
    wrong = tree("Ana/VERB/0/root likes/NOUN/1/obj tea/DET/2/det")
    parser = core_of(nlp)
    (plain,) = parser.encode([Analysis.of(words_only(wrong))])

    def parse(trust, in_full=True):
        (found,) = parser.analyse([plain._replace(words=hints_from(wrong, in_full))], trust)
        return [(word.upos, word.head, word.deprel) for word in found.to_graph().words]

    (own,) = parser.parse([wrong])
    assert parse(0) == parse(0.01) == [(w.upos, w.head, w.deprel) for w in own.words] != parse(1000)
    assert parse(1000) == [(word.upos, word.head, word.deprel) for word in wrong.words]
    assert [row[:2] for row in parse(1000, in_full=False)] == [
        (ours.upos, theirs.head) for ours, theirs in zip(own.words, wrong.words, strict=True)
    ]
