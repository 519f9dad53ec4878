"""The graph core on every real treebank of the mirror."""

import pytest

from spacy_clbt import format_conllu, read_conllu
from spacy_clbt.evaluation.scoring import Comparison
from spacy_clbt.pipeline.doc.conversion import read_docbin, write_docbin
from spacy_clbt.pipeline.languages import vocab_for
from spacy_clbt.ud import transformed
from spacy_clbt.ud.collapsing import collapse_empty_nodes, collapse_graph, expand_graph
from spacy_clbt.ud.markers import remove_markers, restore_markers
from spacy_clbt.workflow.assets import find_assets


def name(asset):
    return "-".join(asset.split("/")[2:])


@pytest.mark.parametrize("asset", find_assets("*.conllu"), ids=name)
def test_round_trip_through_a_docbin(mirror, tmp_path, asset):
    write_docbin(read_conllu(mirror / asset), vocab_for("xx"), tmp_path / "a.spacy")
    written = "".join(map(format_conllu, read_docbin(tmp_path / "a.spacy"))).encode()
    assert written.split(b"\n") == (mirror / asset).read_bytes().split(b"\n")


@pytest.mark.parametrize("asset", find_assets("*/r2.7/*-dev.conllu"), ids=name)
def test_graphs_survive_encoding_and_decoding(mirror, asset):
    gold = list(read_conllu(mirror / asset))
    steps = (remove_markers, collapse_graph, expand_graph, restore_markers)
    sides = ([transformed(g, *way, collapse_empty_nodes) for g in gold] for way in ((), steps))
    scores = Comparison(*sides).scores()
    assert scores["ELAS"].f1 > 0.985
