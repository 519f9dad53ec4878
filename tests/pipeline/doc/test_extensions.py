import pickle

import pytest
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_clbt import ClbtError
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs


@pytest.fixture
def doc(nlp, gold):
    return doc_from_graphs(nlp.vocab, [gold[name] for name in ("shared", "gapping", "contraction")])


def described(arcs):
    return [(arc.head and arc.head.form, arc.label, arc.dependent.form) for arc in arcs]


def test_doc_graph_has_every_node_once(doc):
    graph = doc._.dep_graph
    assert [len(sentence.nodes) for sentence in graph.sents] == [8, 8, 5]
    assert len(set(graph.nodes)) == 21
    assert [(n.id, n.form, n.token and n.token.i) for n in graph.nodes[12:19]] == [
        *(("5", "Luis", 12), ("5.1", "likes", None), ("6", "coffee", 13), ("7", ".", 14)),
        *(("1", "Vengo", 15), ("2", "de", 16), ("3", "el", 16)),
    ]
    assert {arc for token in doc for arc in token._.heads} < set(graph.arcs)


def test_token_heads(doc):
    assert described(doc[0]._.heads) == [("bought", "nsubj", "Ana"), ("sold", "nsubj", "Ana")]
    assert described(doc[1]._.heads) == [(None, "root", "bought")]
    assert described(doc[12]._.heads) == [("likes", "nsubj", "Luis")]
    assert described(doc[16]._.heads) == [("mercado", "case", "de"), ("mercado", "det", "el")]


def test_span_has_its_nodes_and_the_arcs_that_end_in_them(doc):
    graph = doc[7:9]._.dep_graph
    assert described(graph.arcs) == [("bought", "punct", "."), ("likes", "nsubj", "Ana")]
    assert len(graph.sents) == 2
    assert [node.id for node in doc[12:14]._.dep_graph.nodes] == ["5", "5.1", "6"]


@pytest.mark.parametrize(
    "copy",
    [
        lambda doc: Doc(Vocab()).from_bytes(doc.to_bytes()),
        lambda doc: pickle.loads(pickle.dumps(doc)),
        lambda doc: next(
            DocBin()
            .from_bytes(DocBin(store_user_data=True, docs=[doc]).to_bytes())
            .get_docs(Vocab())
        ),
        lambda doc: Doc.from_docs([sent.as_doc(copy_user_data=True) for sent in doc.sents]),
    ],
    ids=["bytes", "pickle", "docbin", "sliced-and-joined"],
)
def test_graph_survives_copies(nlp, copy):
    doc = nlp("Ana likes tea and Luis coffee.\n\n We don't know.")
    assert copy(doc)._.dep_graph == doc._.dep_graph


def test_reordered_sentences_keep_their_own_graphs(nlp):
    # Equal lengths, so that the entries which as_doc copies in vain land on other sentences.
    parts = [sent.as_doc(copy_user_data=True) for sent in nlp("Ana left. Tea sold. We know!").sents]
    joined = Doc.from_docs([parts[1], parts[0], parts[2]])
    assert [graph.text for graph in joined._.dep_graph.sents] == [
        "Tea sold.",
        "Ana left.",
        "We know!",
    ]


def test_missing_and_stale_graphs_are_explained(nlp, doc):
    with pytest.raises(ClbtError, match="copy_user_data=True"):
        _ = next(doc.sents).as_doc()._.dep_graph
    with pytest.raises(ClbtError, match="has not parsed it"):
        _ = nlp("Ana left.", disable=["dep_graph"])._.conllu
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[next(doc.sents).end - 1 :][:2])
    with pytest.raises(ClbtError, match="no longer fits"):
        _ = doc._.dep_graph
    assert len(nlp(doc)._.dep_graph.nodes) >= len(doc)
