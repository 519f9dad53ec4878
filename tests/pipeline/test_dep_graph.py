import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import tiny
import torch
from spacy.tokens import Doc
from spacy.training import Example

from spacy_clbt import ClbtError
from spacy_clbt.models.architectures import torch_module
from spacy_clbt.models.handover import vectors_of
from spacy_clbt.pipeline.docs import doc_from_graphs
from spacy_clbt.training.evaluation import parse_gold_words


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
        assert vectors_of(doc) == {}
        assert all(isinstance(value, str) for value in doc.user_data.values())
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


def test_scores_that_are_not_numbers_are_an_error(pipeline):
    nlp = spacy.load(pipeline)
    torch_module(nlp.get_pipe("dep_graph").model).tree_arcs.weight.data[0, 0] = torch.nan
    with pytest.raises(ClbtError, match="scores are not numbers"):
        nlp("Ana likes tea.")
