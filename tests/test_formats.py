"""What a release stored must open in every later one. Add fixtures here; never rewrite one."""

import json
import lzma
import pickle
import re
import shutil
from dataclasses import replace

import pytest
import spacy
import torch
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.util import load_config
from tiny import FIXTURES, ROOT, TREEBANK

from spacy_clbt import ClbtError, format_conllu
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs, read_docbin
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.ud.analysis import graph_of_words

V1, V2, V3, V4, V5 = (FIXTURES / f"format-{version}" for version in (1, 2, 3, 4, 5))
EACH = pytest.mark.parametrize("stored", [V1, V2], ids=["format-1", "format-2"])


def without_lemmas(conllu):
    return re.sub(r"(?m)^(\d+\t[^\t]+\t)[^\t]+", r"\1_", without_language(conllu))


def without_language(conllu):
    return re.sub(r"(?m)^# lang = .*\n", "", conllu)


def test_pipeline_of_format_1_parses_as_it_did():
    with pytest.warns(UserWarning, match="split by rules alone"):
        nlp = spacy.load(V1 / "pipeline")
    assert nlp.pipe_names == ["clbt_segmenter", "clbt_word_encoder", "clbt_projector", "dep_graph"]
    parsed = (V1 / "parsed.conllu").read_text(encoding="utf-8")
    assert without_lemmas(nlp("Vengo del mercado.")._.conllu) == parsed


def test_segmenter_of_format_1_splits_as_it_did():
    doc = spacy.load(V1 / "segmenter")("Kolo pa'l bena Tamos birune")
    assert [[word.form for word in graph.words] for graph in load_graphs(doc)] == [
        ["Kolo", "para", "el", "bena"],
        ["Tamos", "biru", "ne"],
    ]


def test_segmenter_of_format_2_splits_as_it_did(monkeypatch):
    """Its weights are random, so any change to what the network reads would show, or rounding."""
    monkeypatch.setenv("CLBT_PRECISION", "fp32")
    nlp = blank_pipeline("en", "spacy_clbt.learned_tokenizer.v1")
    stored = lzma.decompress((V2 / "segmenter/component.xz").read_bytes())
    nlp.get_pipe("clbt_segmenter").from_bytes(stored)
    expected = (V2 / "segmenter/split.conllu").read_text(encoding="utf-8")
    doc = nlp("Dr. Ana can't know the books, and tea. 书在桌子上。Luis-2 knows!")
    assert without_language("".join(map(format_conllu, load_graphs(doc)))) == expected


def test_pipeline_with_an_encoder_of_format_2_parses_as_it_did():
    nlp = spacy.load(V2 / "pipeline")
    assert nlp.get_pipe("clbt_word_encoder").encoder.has_quantized_table
    doc = nlp("Vengo del mercado.")
    assert without_lemmas(doc._.conllu) == (V1 / "parsed.conllu").read_text(encoding="utf-8")
    # Its calibration is flat.
    assert {arc.probability for arc in doc._.dep_graph.arcs} == {0.5}


@pytest.mark.parametrize("component", ["clbt_word_encoder", "clbt_projector", "dep_graph"])
def test_newer_or_cut_off_components_are_refused(tmp_path, component):
    folder = shutil.copytree(V1 / "pipeline", tmp_path / "pipeline")
    (weights,) = (folder / component).glob("*.safetensors")
    weights.write_bytes(weights.read_bytes()[:-10])
    with pytest.raises(ClbtError, match="is damaged"):
        spacy.load(folder)
    (folder / component / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ClbtError, match=r"version 99.*Upgrade"):
        spacy.load(folder)


def test_treebank_of_format_1_opens_whole():
    assert "".join(map(format_conllu, read_docbin(V1 / "gold.spacy"))) == TREEBANK.read_text()


def test_probabilities_of_format_1_are_kept():
    (graph,) = read_docbin(V1 / "parsed.spacy")
    assert [arc.label for arc in graph.arcs] == ["root", "case", "det", "obl:de", "punct"]
    assert all(0.5 < arc.probability <= 1 for arc in graph.arcs)
    assert all(0.5 < word.head_probability <= 1 for word in graph.words)


@EACH
def test_docs_open_from_a_docbin_and_from_a_pickle(stored):
    (first,) = DocBin().from_disk(stored / "parsed.spacy").get_docs(spacy.blank("es").vocab)
    second = pickle.loads((stored / "parsed.pickle").read_bytes())
    for doc in (first, second):
        assert without_lemmas(doc._.conllu) == (V1 / "parsed.conllu").read_text(encoding="utf-8")
    assert [chunk.text for chunk in second.noun_chunks] == ["mercado"]


def test_parser_of_format_2_parses_as_it_did(tmp_path):
    folder = shutil.copytree(V2 / "pipeline", tmp_path / "pipeline")
    shutil.copytree(V2 / "dep_graph", folder / "dep_graph", dirs_exist_ok=True)
    (expected,) = read_docbin(V2 / "parsed.spacy")
    (parsed,) = load_graphs(spacy.load(folder)("Vengo del mercado."))
    assert [replace(node, lemma=None) for node in parsed.nodes] == [
        replace(node, lemma=None) for node in expected.nodes
    ]


def test_encoder_of_format_3_has_its_coarse_rows(tmp_path):
    folder = shutil.copytree(V2 / "pipeline", tmp_path / "pipeline")
    shutil.copytree(V3 / "clbt_word_encoder", folder / "clbt_word_encoder", dirs_exist_ok=True)
    exact, coarse = (
        spacy.load(path).get_pipe("clbt_word_encoder").encoder.transformer.get_input_embeddings()
        for path in (V2 / "pipeline", folder)
    )
    pieces = torch.arange(len(exact.weight))
    errors = (coarse(pieces) - exact(pieces)).norm(dim=1) / exact(pieces).norm(dim=1).clamp(
        min=1e-6
    )
    assert errors[::2].max() == 0 < errors[1::2].min() <= errors.max() < 0.4


def test_encoder_of_format_4_forms_words_as_it_did(tmp_path):
    folder = shutil.copytree(V2 / "pipeline", tmp_path / "pipeline")
    shutil.copytree(V4 / "clbt_word_encoder", folder / "clbt_word_encoder", dirs_exist_ok=True)
    model = spacy.load(folder).get_pipe("clbt_word_encoder").model
    (vectors,) = model.predict([["Vengo", "de", "el", "mercado"]])
    assert vectors[:, 0].tolist() == pytest.approx([0.6860, 1.7165, 0.2433, -0.4049], abs=0.03)


@pytest.mark.parametrize("stored", [V3 / "parser/dep_graph", V4 / "dep_graph"], ids=["3", "4"])
def test_parser_of_formats_3_and_4_keeps_each_languages_conventions(stored, tmp_path):
    text, folder = "Ana likes tea", shutil.copytree(V3 / "parser", tmp_path / "parser")
    shutil.copytree(stored, folder / "dep_graph", dirs_exist_ok=True)
    english, finnish = (
        spacy.load(folder, config={"components.dep_graph.lang": lang})(text)
        for lang in ("en", "fi")
    )
    assert without_language(english._.conllu + finnish._.conllu) == (
        V3 / "parsed.conllu"
    ).read_text(encoding="utf-8")


def test_segmenter_of_format_3_keeps_what_it_learned_of_each_language():
    nlp = blank_pipeline("xx", "spacy_clbt.learned_tokenizer.v1")
    stored = lzma.decompress((V3 / "segmenter/component.xz").read_bytes())
    dutch = nlp.get_pipe("clbt_segmenter").from_bytes(stored).in_language("nl")
    assert (dutch.finder.orthography.row, dutch.splitter.split(["pal"])) == (70, [["pa", "el"]])
    assert nlp("Het is vandaag een mooie dag om te gaan fietsen.")._.language == "nl"


def test_parser_of_format_5_keeps_each_languages_calibration(tmp_path):
    folder = shutil.copytree(V3 / "parser", tmp_path / "parser")
    shutil.copytree(V5 / "dep_graph", folder / "dep_graph", dirs_exist_ok=True)
    nlp = spacy.load(folder, config={"components.dep_graph.lang": "xx"})
    words = [graph_of_words(["Ana", "likes", "tea"])]
    docs = nlp.pipe(doc_from_graphs(nlp.vocab, words, lang=lang) for lang in ("en", "fi"))
    assert [doc._.confidence == 0.5 for doc in docs] == [False, True]


def test_unfinished_runs_of_an_earlier_release_are_refused(clbt, tmp_path, monkeypatch):
    folder = shutil.copytree(V2 / "parts", tmp_path / "parts")
    done = clbt("parse", V2 / "pipeline", folder / "in.jsonl", "-o", folder)
    assert "an earlier release" in done.error
    monkeypatch.chdir(shutil.copytree(V2 / "training", tmp_path / "training"))
    shutil.copy(TREEBANK, ".")
    with pytest.raises(ClbtError, match="no checkpoint of this release"):
        train("config.cfg", "out")


@pytest.mark.parametrize(("stored", "completed"), [(V1, False), (V1, True), (V2, False)])
def test_search_is_resumed(clbt, tmp_path, stored, completed):
    folder = shutil.copytree(stored / "search", tmp_path / "search")
    if completed:  # with the settings that the shipped config has gained
        config, shipped = map(load_config, (folder / "search.cfg", ROOT / "configs/ace.cfg"))
        for section in ("paths", "nlp", "training", "initialize"):
            added = shipped[section].keys() - config[section].keys() - {"tokenizer"}
            config[section].update({key: shipped[section][key] for key in added})
        config.to_disk(folder / "search.cfg", interpolate=False)
    earlier = (folder / "search.tsv").read_text().splitlines()
    paths = ["--paths.train", TREEBANK, "--paths.dev", TREEBANK]
    done = clbt("search", folder / "search.cfg", "-o", folder, *paths, "--search.steps", 3)
    assert "Resuming after step 2" in done.err
    rows = [row.split("\t") for row in (folder / "search.tsv").read_text().splitlines()]
    assert [row[:3] for row in rows[:3]] == [row.split("\t")[:3] for row in earlier]
    # A third step from fresh weights would score far less.
    assert float(rows[3][1]) > 0.8 * float(rows[2][1])
