"""The graph core on every real treebank of the mirror."""

import re
from itertools import islice

import pytest

from spacy_clbt import format_conllu, read_conllu
from spacy_clbt.evaluation.scoring import Comparison
from spacy_clbt.pipeline.doc.conversion import read_docbin, write_docbin
from spacy_clbt.segment.languages import vocab_for
from spacy_clbt.ud import transformed
from spacy_clbt.ud.collapsing import collapse_empty_nodes, collapse_graph, expand_graph
from spacy_clbt.ud.markers import remove_markers, restore_markers
from spacy_clbt.workflow.assets import find_assets


def name(asset):
    return "-".join(asset.split("/")[2:])


@pytest.mark.parametrize("asset", find_assets("*.conllu"), ids=name)
def test_round_trip_through_a_docbin(mirror, tmp_path, asset):
    """Its first sentences, and some with empty nodes, which are rare."""
    blocks = (mirror / asset).read_bytes().split(b"\n\n")[:-1]
    rare = (block for block in blocks[40:] if re.search(rb"\n\d+\.1\t", block))
    given = b"\n\n".join([*blocks[:40], *islice(rare, 10), b""])
    (tmp_path / "a.conllu").write_bytes(given)
    write_docbin(read_conllu(tmp_path / "a.conllu"), vocab_for("xx"), tmp_path / "a.spacy")
    written = "".join(map(format_conllu, read_docbin(tmp_path / "a.spacy"))).encode()
    assert written.split(b"\n") == given.split(b"\n")


@pytest.mark.parametrize("asset", find_assets("*/r2.7/*-dev.conllu"), ids=name)
def test_graphs_survive_encoding_and_decoding(mirror, asset):
    gold = list(read_conllu(mirror / asset))
    steps = (remove_markers, collapse_graph, expand_graph, restore_markers)
    sides = ([transformed(g, *way, collapse_empty_nodes) for g in gold] for way in ((), steps))
    scores = Comparison(*sides).scores()
    assert scores["ELAS"].f1 > 0.985
