import gc

import pytest
import torch

from spacy_clbt.runtime import lstm as runtime


@pytest.mark.parametrize("shape", [(1, 1), (17, 1), (5, 3)])
@torch.no_grad()
def test_it_gives_torchs_states_and_goes_with_its_layer(shape, monkeypatch):
    monkeypatch.setenv("CLBT_PRECISION", "int8")
    torch.manual_seed(0)
    layer, rows = torch.nn.LSTM(6, 4, bidirectional=True), torch.randn(*shape, 6)
    torch.testing.assert_close(runtime.run_lstm(layer, rows), layer(rows)[0])
    count = len(runtime._sessions)
    assert layer in runtime._sessions
    del layer
    gc.collect()
    assert len(runtime._sessions) < count
