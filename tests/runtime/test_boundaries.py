import copy
import gc
import lzma
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from tiny import FIXTURES

from spacy_clbt import process
from spacy_clbt.nn.boundaries import BoundaryNetwork
from spacy_clbt.pipeline.components.segmenter import Segmenter
from spacy_clbt.segment.clusters import paragraphs
from spacy_clbt.segment.positions import read_positions


def random_finder():
    stored = lzma.decompress((FIXTURES / "format-2/segmenter/component.xz").read_bytes())
    return Segmenter("segmenter", "en", 500).from_bytes(stored).finder


@pytest.fixture(scope="module")
def finder():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLBT_PRECISION", "int8")
        yield random_finder()


@given(st.text("Ana's tea. 书3\n", min_size=1, max_size=60))
@example("tea")
def test_it_gives_torchs_probabilities(finder, text):
    for paragraph in paragraphs(text):
        positions = read_positions(paragraph, finder.orthography, finder.tokenizer)
        found = finder.network.predict(positions)
        # Its LSTM is in 8 bits.
        np.testing.assert_allclose(
            found, BoundaryNetwork.predict(finder.network, positions), atol=0.08
        )


def test_session_goes_with_its_network(finder):
    network = copy.deepcopy(finder.network)
    network.cuts.bias.data += 1  # Networks with the same weights share a session.
    gc.collect()
    count = len(process.sessions)
    replace(finder, network=network)("Ana likes tea.")
    assert len(process.sessions) == count + 1
    del network
    gc.collect()
    assert len(process.sessions) == count
