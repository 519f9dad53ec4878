"""What a release stored must open in every later one. Add fixtures here; never rewrite one."""

import json
import re
import shutil

import pytest
import spacy
from tiny import FIXTURES, TREEBANK

from spacy_clbt import ClbtError, format_conllu
from spacy_clbt.pipeline.storage import load_sentences
from spacy_clbt.training.corpus import read_docbin

V1, V2 = FIXTURES / "format-1", FIXTURES / "format-2"


def without_lemmas(conllu):
    return re.sub(r"(?m)^(\d+\t[^\t]+\t)[^\t]+", r"\1_", conllu)


def test_pipeline_of_format_1_parses_as_it_did():
    with pytest.warns(UserWarning, match="split by rules alone"):
        nlp = spacy.load(V1 / "pipeline")
    assert nlp.pipe_names == ["clbt_segmenter", "clbt_word_encoder", "clbt_projector", "dep_graph"]
    parsed = (V1 / "parsed.conllu").read_text(encoding="utf-8")
    assert without_lemmas(nlp("Vengo del mercado.")._.conllu) == parsed


def test_segmenter_of_format_1_splits_as_it_did():
    doc = spacy.load(V1 / "segmenter")("Kolo pa'l bena Tamos birune")
    assert [[word.form for word in s.graph.words] for s in load_sentences(doc)] == [
        ["Kolo", "para", "el", "bena"],
        ["Tamos", "biru", "ne"],
    ]


def test_docbins_of_format_1_open_whole():
    assert "".join(map(format_conllu, read_docbin(V1 / "gold.spacy"))) == TREEBANK.read_text()
    (graph,) = read_docbin(V1 / "parsed.spacy")
    assert [arc.label for arc in graph.arcs] == ["root", "case", "det", "obl:de", "punct"]
    assert all(0.5 < arc.probability <= 1 for arc in graph.arcs)


def test_pipeline_with_an_encoder_of_format_2_parses_as_it_did():
    nlp = spacy.load(V2 / "pipeline")
    assert nlp.get_pipe("clbt_word_encoder").encoder.has_rounded_table
    doc = nlp("Vengo del mercado.")
    assert without_lemmas(doc._.conllu) == (V1 / "parsed.conllu").read_text(encoding="utf-8")
    # Its calibration is flat.
    assert {arc.probability for arc in doc._.dep_graph.arcs} == {0.5}


def test_parts_of_format_1_are_taken_up(clbt, tmp_path):
    folder = shutil.copytree(V1 / "parts", tmp_path / "parts")
    done = clbt("parse", V2 / "pipeline", folder / "in.jsonl", "-o", folder)
    assert (done.error, "after 1 finished parts" in done.err) == (None, True)


def test_search_of_format_1_goes_on(clbt, tmp_path):
    folder = shutil.copytree(V1 / "search", tmp_path / "search")
    earlier = (folder / "search.tsv").read_text().splitlines()
    paths = ["--paths.train", TREEBANK, "--paths.dev", TREEBANK]
    done = clbt("search", folder / "search.cfg", "-o", folder, *paths, "--search.steps", 3)
    assert "Going on after step 2" in done.err
    rows = [row.split("\t") for row in (folder / "search.tsv").read_text().splitlines()]
    assert [row[:3] for row in rows[:3]] == [row.split("\t")[:3] for row in earlier]
    # A third step from fresh weights would score far less.
    assert float(rows[3][1]) > 0.8 * float(rows[2][1])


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
