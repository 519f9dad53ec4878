"""Inputs that break parsers. Those that concern one reader or writer are tested beside it."""

import errno
import os
import pickle
import socket
import subprocess
import sys
import tracemalloc
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest
import spacy
import tiny
from oracles import assert_valid, assert_well_formed
from spacy.tokens import Doc, DocBin

from spacy_clbt import format_conllu
from spacy_clbt.bulk import documents
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.ud import parse_conllu, transformed
from spacy_clbt.ud.markers import remove_markers, restore_markers
from spacy_clbt.ud.numbering import format_valid_conllu

HARD = [
    "",
    " \n ",
    "  Llueve.\n\tSalgo.  ",
    "a  b\xa0c\u2028d\r\ne\n\n\nf",
    "a \u200b b \xad \x07 👩\u200d👩\u200d👧 c",
    "<s> </s> [SEP] [PAD] <mask>",
    "El cafe\u0301 esta\u0301 aqui\u0301 =\u0338 (\u0301",
    "Ana bought books _ Lima # a|b 1:2 .",
    "ab-" * 900,
    "x" * 3000,
    "你好。再见。",
    "DEL Al del. Repíteselo. İRSE",
]


@pytest.fixture(scope="module")
def spanish(pipeline):
    """All that a transferred pipeline has: Spanish rules, lemmas and a trained splitter."""
    source, nlp = (
        spacy.load(
            pipeline,
            config={"components.dep_graph.lang": "es", "components.dep_graph.ud_rules": True},
        ),
        blank_pipeline("es"),
    )
    lines = (tiny.SAMPLE / "es.txt").read_text(encoding="utf-8").splitlines()
    nlp.get_pipe("clbt_segmenter").learn_sentences(lines, nlp)
    assert nlp.get_pipe("clbt_segmenter").tagger
    for name in source.pipe_names[1:]:
        nlp.add_pipe(name, source=source)
    return nlp


def forms(doc):
    return [node.form for node in doc._.dep_graph.nodes if not node.is_empty]


@pytest.mark.filterwarnings("ignore:A sentence of more")
@pytest.mark.parametrize("trained", [True, False])
def test_hard_texts_give_valid_graphs(spanish, encoder, trained):
    nlp = spanish if trained else tiny.initialized(encoder)
    docs = list(nlp.pipe(HARD))
    assert [doc.text for doc in docs] == HARD
    assert [(doc._.conllu, doc._.dep_graph.sents) for doc in docs[:2]] == [("", ())] * 2
    for doc in docs:
        assert_well_formed(doc)
        words = {token for token in doc if not token.is_space}
        assert {node.token for node in doc._.dep_graph.nodes} - {None} == words
        assert "".join(map(format_conllu, parse_conllu(doc._.conllu))) == doc._.conllu
        assert all(chunk.text == chunk.text.strip() for chunk in doc.noun_chunks)
    assert_valid(Doc.from_docs(docs)._.conllu)


@pytest.mark.filterwarnings("ignore:A sentence of more")
@pytest.mark.parametrize("disable", [[], ["clbt_word_encoder", "dep_graph"]])
def test_fresh_doc_has_the_graphs_that_its_stored_text_gives(spanish, disable):
    docs = list(map(spanish.make_doc, HARD))
    docs[2][1].lemma_ = "_"
    docs = list(spanish.pipe(docs, disable=disable))
    stored = DocBin(store_user_data=True, docs=docs).get_docs(spanish.vocab)
    for doc, copy in zip(docs, stored, strict=True):
        assert load_graphs(doc) == load_graphs(copy)


def test_splitter_that_learned_from_long_sentences_keeps_short_ones(spanish):
    sentences = ["¿Cómo estás?", "Bien.", "Dijo que no.", "Punto.", "Se fue."]
    assert [sent.text for sent in spanish(" ".join(sentences)).sents] == sentences


def test_contraction_is_one_token_under_a_range(spanish):
    doc = spanish("Vengo del mercado.")
    assert (len(doc), forms(doc)) == (4, ["Vengo", "de", "el", "mercado", "."])
    assert "\n2-3\tdel\t" in doc._.conllu


def test_clitics_are_three_words_of_one_token(spanish):
    doc = spanish("Repíteselo.")
    assert [(token.idx, token.text) for token in doc] == [(0, "Repíteselo"), (10, ".")]
    words = doc._.dep_graph.sents[0].words
    assert [(w.form, w.token.i) for w in words] == [("Repite", 0), ("se", 0), ("lo", 0), (".", 1)]


def test_spacing_is_in_misc_and_not_in_the_text_line(spanish):
    conllu = spanish("Llueve.\n\tSalgo  ya\u2028de\xa0aquí.")._.conllu
    graphs = parse_conllu(conllu)
    assert [graph.metadata["text"] for graph in graphs] == ["Llueve.", "Salgo ya de aquí."]
    assert graphs[0].words[1].misc == r"SpacesAfter=\n\t"


def test_decomposed_text_gets_the_analysis_of_the_composed(spanish):
    text = "Él está. Ana compró café allí. Díselo, María."
    doc = spanish(decomposed := unicodedata.normalize("NFD", text))
    assert doc.text == decomposed
    assert doc._.conllu == spanish(text)._.conllu


@pytest.mark.parametrize("word", ["_", "#", "a|b", "1:2"])
def test_odd_word_as_a_case_marker_reads_back(gold, word):
    graph = transformed(gold["shared"], remove_markers)
    nodes = (replace(n, form=word, lemma=word) if n.form == "in" else n for n in graph.nodes)
    odd = transformed(replace(graph, nodes=tuple(nodes), comments=()), restore_markers)
    assert_valid(text := "".join(format_valid_conllu([odd])))
    (back,) = parse_conllu(text)
    assert (back.words[5].form, back.words[6].deps[0].label) == (word, "obl")


def test_endless_text_is_cut_and_parsed_with_one_warning(spanish):
    with pytest.warns(UserWarning, match="more than 500 tokens") as caught:
        doc = spanish("y luego vino " * 1000)
    assert len(caught) == 1
    assert max(map(len, doc.sents)) == 500
    assert len(forms(doc)) == 3000


def test_long_text_among_short_ones_adds_no_padding(spanish, monkeypatch):
    monkeypatch.setenv("CLBT_PRECISION", "fp32")  # Only torch's layers can be watched.
    texts = ["Ana likes tea."] * 40 + ["Ana likes tea " * 100] + ["Luis left."] * 40
    transformer, rows = spanish.get_pipe("clbt_word_encoder").encoder.transformer, []
    layer = transformer.encoder.layer[0].intermediate
    with layer.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0].numel())):
        alone = [spanish(text)._.conllu for text in texts]
        needed = sum(rows)
        assert [doc._.conllu for doc in spanish.pipe(texts)] == alone
    assert sum(rows) == 2 * needed > 0


def test_one_line_past_max_length_is_streamed(nlp, tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 1000)
    (path := tmp_path / "a.txt").write_text("Ana likes tea. " * 1_500_000)
    nlp("Ana likes tea.")
    tracemalloc.start()
    try:
        stream = documents.read_documents([documents.Input.of(path, None)], documents.Reading())
        assert nlp(next(stream).text)._.dep_graph.sents[0].text == "Ana likes tea."
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_stream_of_new_words_leaves_nothing_in_the_vocab(spanish):
    sizes = []
    for batch in range(3):
        with spanish.memory_zone():
            texts = (f"Vengo del m{batch}x{i}." for i in range(600))
            assert sum(len(forms(doc)) for doc in spanish.pipe(texts)) == 600 * 5
        sizes.append((len(list(spanish.vocab)), len(spanish.vocab.strings)))
    assert len(set(sizes)) == 1


def test_stored_docs_keep_their_graphs_in_a_new_process(spanish, tmp_path):
    doc = spanish("Vengo del mercado. Ana likes tea and Luis coffee.")
    DocBin(store_user_data=True, docs=[doc]).to_disk(tmp_path / "docbin")
    (tmp_path / "bytes").write_bytes(doc.to_bytes())
    (tmp_path / "pickle").write_bytes(pickle.dumps(doc))
    code = """
import pathlib, pickle, spacy_clbt
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
(first,) = DocBin().from_disk("docbin").get_docs(Vocab())
second = Doc(Vocab()).from_bytes(pathlib.Path("bytes").read_bytes())
for doc in first, second, pickle.loads(pathlib.Path("pickle").read_bytes()):
    print(doc._.conllu, [arc.probability for arc in doc._.dep_graph.arcs], doc.tensor.size)
"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed == f"{doc._.conllu} {[arc.probability for arc in doc._.dep_graph.arcs]} 0\n" * 3


def test_split_token_shows_in_the_graph_and_can_be_parsed_again(spanish):
    doc = spanish("Ana left. Vengo del mercado.")
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[5], ["mer", "cado"], heads=[(doc[5], 1), doc[3]])
    assert forms(doc)[3:] == ["Vengo", "de", "el", "mer", "cado", "."]
    assert forms(spanish(doc))[3:] == ["Vengo", "de", "el", "mer", "cado", "."]


def test_pipeline_loads_and_parses_with_no_network(pipeline, monkeypatch):
    def refuse(*arguments):
        pytest.fail("a connection was opened")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    assert spacy.load(pipeline)("Ana likes tea.")[1].lemma_ == "like"


@pytest.mark.parametrize(
    "fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))]
)
def test_ctrl_c_or_a_full_disk_spares_the_earlier_output(
    clbt, pipeline, tmp_path, monkeypatch, fault
):
    (out := tmp_path / "out").write_text("earlier")
    real_open = Path.open

    def failing_open(path, mode="r", *more, **options):
        file = real_open(path, mode, *more, **options)

        def write(text):
            real_write(text[:100])
            if len(text) > 100:
                raise fault

        if mode == "wb":
            real_write, file.write = file.write, write
            file.writelines = lambda lines: list(map(write, lines))
        return file

    monkeypatch.setattr(Path, "open", failing_open)
    for command in (["parse", pipeline], ["view"]):
        assert clbt(*command, tiny.TREEBANK, "-o", out).error
        assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
            ("out", "earlier")
        ]
