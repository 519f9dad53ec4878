import copy
import gc
import pickle
import weakref
from dataclasses import replace

import pytest
import tiny
from spacy.tokens import Span
from spacy.vocab import Vocab

from spacy_clbt import ClbtError, read_conllu
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs

NEWS = {graph.metadata["sent_id"]: graph for graph in read_conllu(tiny.FIXTURES / "news.conllu")}
TINY = {f"tiny {graph.metadata['sent_id']}": graph for graph in read_conllu(tiny.TREEBANK)}


def node_of(graph, node_id):
    return next(node for node in graph.nodes if node.id == node_id)


@pytest.mark.parametrize(
    ("sentence", "node_id", "text"),
    [
        ("passive", "2", "El ladrón"),
        ("passive", "4", "que huyó"),
        ("passive", "6", "El ladrón que huyó fue detenido por Ana y Luis."),
        ("passive", "8", "por Ana"),
        ("passive", "10", "Luis"),
        ("contraction", "4", "del mercado"),
        ("clitic", "7", "en «El Sol»"),
        ("copula", "4", "la médica"),
        ("control", "3", "a Luis"),
        ("tiny relative", "6", "the house"),
        ("tiny parallel", "7", "wind"),
        ("tiny gapping", "5", "Luis"),
        ("tiny gapping", "5.1", "Luis coffee"),
    ],
)
def test_phrase_is_the_same_in_a_file_and_in_a_doc(sentence, node_id, text):
    graph = (NEWS | TINY)[sentence]
    doc = doc_from_graphs(Vocab(), [NEWS["copula"], graph])
    read, parsed = node_of(graph, node_id), node_of(doc._.dep_graph.sents[1], node_id)
    assert [read.subtree.text, read.span.text, parsed.subtree.text, parsed.span.text] == [text] * 4
    assert isinstance(parsed.span, Span)
    assert doc.text[parsed.subtree.start_char : parsed.subtree.end_char] == text
    assert read in read.subtree
    assert set(parsed.subtree) <= set(doc._.dep_graph.nodes)


def test_word_inside_a_token_has_its_own_subtree_and_the_tokens_span():
    lo = doc_from_graphs(Vocab(), [NEWS["clitic"]])._.dep_graph.nodes[1]
    assert (lo.subtree, lo.subtree.text, lo.span.text) == ((lo,), "lo", "Cómpralo")
    market = NEWS["contraction"].words[3]
    assert [node.form for node in market.subtree] == ["de", "el", "mercado"]
    assert (market.span.start_char, market.span.end_char) == (54, 65)
    assert market.subtree[1].subtree.text == "el"


def test_span_stops_where_the_governing_verb_breaks_the_phrase():
    hearing = NEWS["broken"].words[1]
    assert (hearing.subtree.text, hearing.span.text) == ("A hearing … on it", "A hearing")
    assert hearing.span.start_char is None


def test_conjuncts_stay_where_the_graph_does_not_make_them_arguments():
    plain = replace(NEWS["passive"], nodes=[replace(n, deps=()) for n in NEWS["passive"].nodes])
    assert [plain.words[i].span.text for i in (1, 7)] == ["El ladrón que huyó", "por Ana y Luis"]


def test_nodes_keep_their_own_sentence_through_copies():
    graph = NEWS["passive"]
    changed = replace(graph, nodes=(replace(graph.nodes[0], form="Un"), *graph.nodes[1:]))
    assert changed.words[1].span.text == "Un ladrón"
    for same in (graph, copy.copy(graph), copy.deepcopy(graph), pickle.loads(pickle.dumps(graph))):
        assert (same, same.words[1].span.text) == (graph, "El ladrón")
    with pytest.raises(ClbtError, match="is in no Graph"):
        _ = replace(graph.nodes[0], form="Un").subtree


def test_graph_frees_its_doc_without_the_cyclic_collector():
    doc = doc_from_graphs(Vocab(), [NEWS["passive"]])
    gc.disable()
    try:
        node = doc._.dep_graph.nodes[1]
        assert node.span.text == "El ladrón"
        alive = weakref.ref(doc)
        del doc, node
        assert alive() is None
    finally:
        gc.enable()
