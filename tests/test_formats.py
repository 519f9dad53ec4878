"""What a release stored must open in every later one. Add fixtures here; never rewrite one."""

import json
import shutil

import pytest
import spacy
from tiny import FIXTURES, TREEBANK

from spacy_clbt import ClbtError, format_conllu
from spacy_clbt.training.corpus import read_docbin

V1 = FIXTURES / "format-1"


def test_pipeline_of_format_1_parses_as_it_did():
    nlp = spacy.load(V1 / "pipeline")
    assert nlp.pipe_names == ["clbt_segmenter", "clbt_word_encoder", "clbt_projector", "dep_graph"]
    assert nlp("Vengo del mercado.")._.conllu == (V1 / "parsed.conllu").read_text(encoding="utf-8")


def test_docbins_of_format_1_open_whole():
    assert "".join(map(format_conllu, read_docbin(V1 / "gold.spacy"))) == TREEBANK.read_text()
    (graph,) = read_docbin(V1 / "parsed.spacy")
    assert [arc.label for arc in graph.arcs] == ["root", "case", "det", "obl:de", "punct"]
    assert all(0.5 < arc.probability <= 1 for arc in graph.arcs)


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
