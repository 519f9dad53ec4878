import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import tiny
import torch
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from thinc.api import Adam

from spacy_clbt import ClbtError, Node
from spacy_clbt.pipeline.architectures import sources
from spacy_clbt.pipeline.doc import words
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs
from spacy_clbt.pipeline.doc.handover import vectors_of
from spacy_clbt.pipeline.doc.storage import stored_keys
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.training.corpus import make_example
from spacy_clbt.ud import parse_conllu


def arcs(graph):
    return [(arc.head and arc.head.id, arc.dependent.id, arc.label) for arc in graph.arcs]


def test_learns_trees_and_graphs_by_heart(nlp, gold):
    for expected, parsed in zip(gold.values(), parse_gold_words(nlp, gold.values()), strict=True):
        assert arcs(parsed) == arcs(expected)
        assert [(w.upos, w.head, w.deprel) for w in parsed.words] == [
            (w.upos, w.head, w.deprel) for w in expected.words
        ]
        assert all(0.5 < arc.probability <= 1 for arc in parsed.arcs)


def test_tokens_carry_the_basic_tree(spanish):
    doc = spanish("Vengo del mercado.")
    assert [(t.text, t.pos_, t.dep_, t.head.i) for t in doc] == [
        ("Vengo", "VERB", "ROOT", 0),
        ("del", "ADP", "case", 2),
        ("mercado", "NOUN", "obl", 0),
        (".", "PUNCT", "punct", 0),
    ]
    assert "\n2-3\tdel\t" in doc._.conllu


def test_parse_does_not_depend_on_the_batch_or_the_worker(nlp, gold):
    texts = [graph.text for graph in gold.values()] + ["", "Ana likes tea " * 80]
    alone = [nlp(text)._.conllu for text in texts]
    assert [doc._.conllu for doc in nlp.pipe(texts)] == alone
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda text: nlp(text)._.conllu, texts)) == alone
    torch.set_num_threads(2)
    try:
        (torch.ones(500, 500) @ torch.ones(500, 500)).exp()  # Starts the threads that a fork loses.
        assert [doc._.conllu for doc in nlp.pipe(texts, n_process=2, batch_size=2)] == alone
    finally:
        torch.set_num_threads(1)


def test_nothing_is_left_behind(nlp):
    strings = len(nlp.vocab.strings)
    with nlp.memory_zone():
        doc = nlp("Zyzzyvas quux.")
        assert list(doc.user_data) == stored_keys(doc)
        assert b"clbt" not in pickle.dumps(list(doc.user_data.values()))
        json.dumps(list(doc.user_data.values()))
    assert len(nlp.vocab.strings) == strings


def test_bytes_restore_the_same_parser(nlp):
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert copy("Luis sold rain.")._.dep_graph.arcs == nlp("Luis sold rain.")._.dep_graph.arcs


def test_disabled_encoder_is_an_error(nlp):
    with pytest.raises(ClbtError, match="no word vectors from the component 'clbt_word_encoder'"):
        nlp("Ana likes tea.", disable=["clbt_word_encoder"])


def test_scores_are_the_official_ones(nlp, gold):
    english = [graph for name, graph in gold.items() if name != "contraction"]
    references = [doc_from_graphs(nlp.vocab, [graph]) for graph in english]
    scores = nlp.evaluate([Example(nlp.make_doc(doc.text), doc) for doc in references])
    assert [scores[key] for key in ("token_acc", "dep_las", "elas", "eulas")] == [1, 1, 1, 1]
    assert scores["dep_las_per_type"]["ELAS"]["f"] == scores["dep_las_per_type"]["punct"]["f"] == 1


def test_plain_spacy_annotation_is_scored_with_punctuation(nlp):
    words = ["Ana", "likes", "tea", "and", "Luis", "coffee", "."]
    deps = ["nsubj", "ROOT", "obj", "cc", "conj", "orphan", "punct"]
    reference = Doc(nlp.vocab, words, heads=[1, 1, 1, 4, 1, 4, 0], deps=deps)
    scores = nlp.evaluate([Example(Doc(nlp.vocab, words), reference)])
    assert (scores["dep_las"], scores["elas"]) == (pytest.approx(6 / 7), None)


@pytest.mark.parametrize("kept", [0, 1], ids=["empty", "partly-filled"])
def test_without_deps_the_tree_stands_in_for_the_graph(encoder, tmp_path, kept):
    lines = [line.split("\t") for line in tiny.TREEBANK.read_text().split("\n")]
    lines = [c for c in lines if not re.match(r"\d+\.\d", c[0])]
    for columns in lines:
        if len(columns) == 10 and columns[0] != str(kept):
            columns[8] = "_"
    (path := tmp_path / "basic.conllu").write_text("\n".join(map("\t".join, lines)))
    nlp = tiny.initialized(encoder, **{"paths.train": str(path)})
    _, losses = tiny.train(nlp, 30, path)
    assert losses[-1] < losses[0] / 2
    (graph,) = nlp("Ana bought and sold books in Lima.")._.dep_graph.sents
    assert [[dep[:2] for dep in w.deps] for w in graph.words] == [
        [(str(w.head), w.deprel)] for w in graph.words
    ]


def test_training_needs_gold_words(encoder, gold):
    nlp = tiny.initialized(encoder)
    reference = doc_from_graphs(nlp.vocab, [gold["contraction"]])
    with pytest.raises(ClbtError, match=r"spacy_clbt\.corpus\.v1"):
        nlp.update([Example(nlp.make_doc(reference.text), reference)], sgd=False)


def test_vectors_that_no_parser_has_read_are_not_serialised(nlp):
    doc = nlp("Ana likes tea.", disable=["dep_graph"])
    assert len(vectors_of(doc)["clbt_word_encoder"]) == 4
    (binned,) = DocBin(docs=[doc], store_user_data=True).get_docs(nlp.vocab)
    for copy in (
        binned,
        Doc(nlp.vocab).from_bytes(doc.to_bytes()),
        doc.copy(),
        pickle.loads(pickle.dumps(doc)),
    ):
        assert vectors_of(copy) == {}
        assert nlp(copy)._.conllu == nlp(doc.text)._.conllu


def test_scores_that_are_not_numbers_are_an_error(pipeline):
    nlp = spacy.load(pipeline)
    nlp.get_pipe("dep_graph").network.heads["tree"].arc_scorer.weight.data[0, 0] = torch.nan
    with pytest.raises(ClbtError, match="scores are not numbers"):
        nlp("Ana likes tea.")


def test_words_are_split_once_and_no_graph_doc_or_text_is_made_on_the_way(spanish, monkeypatch):
    def refuse(*arguments, **more):
        pytest.fail("It was made.")

    looked_up, split = [], words.split_words
    monkeypatch.setattr(
        words, "split_words", lambda ts, *a: looked_up.append(ts[0].i) or split(ts, *a)
    )
    with monkeypatch.context() as patch:
        patch.setattr(Node, "__init__", refuse)
        patch.setattr(sources, "Doc", refuse)
        doc = spanish("Ana likes tea and Luis coffee. Vengo del mercado.")
    assert looked_up == [0, 7]
    assert [len(graph.nodes) for graph in doc._.dep_graph.sents] == [8, 5]


def test_tokens_that_change_between_the_components_are_noticed(nlp):
    doc = nlp("Ana bought books.", disable=["dep_graph"])
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    with pytest.raises(ClbtError, match="tokens changed after the component"):
        nlp.get_pipe("dep_graph")(doc)


def test_update_learns_labels_that_it_has_never_seen(pipeline):
    nlp, optimizer = spacy.load(pipeline), Adam(0.01, use_averages=False)
    known, _ = tiny.train(nlp, 1)
    nlp.update(known, sgd=optimizer)
    rows = ["1 hey _ INTJ _ _ 2 discourse 2:discourse:new _", "2 tea _ NOUN _ _ 0 root 0:root _"]
    (graph,) = parse_conllu("\n".join(rows))
    for _ in range(60):
        nlp.update([make_example(nlp, graph, False), *known], sgd=optimizer)
    hey = nlp("hey tea")[0]
    assert (hey.pos_, hey.dep_, hey._.heads[0].label) == ("INTJ", "discourse", "discourse:new")


@pytest.mark.parametrize("name", ["clbt_segmenter", "clbt_word_encoder", "dep_graph"])
def test_parts_of_a_component_cannot_be_excluded(nlp, pipeline, tmp_path, name):
    pipe = nlp.get_pipe(name)
    uses = [(pipe.to_disk, tmp_path), (pipe.from_disk, pipeline / name), (pipe.to_bytes,)]
    for method, *arguments in [*uses, (pipe.from_bytes, pipe.to_bytes(exclude=["vocab"]))]:
        with pytest.raises(ClbtError, match="'model' cannot be excluded"):
            method(*arguments, exclude=["model"])
    assert list(tmp_path.iterdir()) == []
