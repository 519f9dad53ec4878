import pytest
import spacy
import torch

from spacy_clbt.nn.own_pieces import tuning_pieces
from spacy_clbt.pipeline.components.word_encoder import encoders_of


@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_only_the_pieces_of_the_text_learn_and_only_in_the_twin(
    pipeline, rounded, precision, monkeypatch
):
    monkeypatch.setenv("CLBT_PRECISION", precision)
    source = encoders_of(spacy.load(pipeline))[0].encoder
    if rounded:
        source.quantize_table()
    own, words, before = source.twin(), ["Ana", "books"], source.fingerprint
    with tuning_pieces(own, [words]):
        own(own.pieces.split([[*words, "zebra"]]))[0][:, 0].sum().backward()
        torch.optim.Adam(own.transformer.get_input_embeddings().parameters(), 0.001).step()
        tuned = own.predict([words])[0]
    every = torch.arange(len(source.transformer.get_input_embeddings().weight))
    old, new = (encoder.transformer.get_input_embeddings()(every) for encoder in (source, own))
    pieces = {piece for word in own.pieces.split([words])[0] for piece in word}
    assert set((old != new).any(1).nonzero()[:, 0].tolist()) == pieces
    assert torch.allclose(own.predict([words])[0], tuned, atol=0.1)
    source.weights_changed()
    assert source.fingerprint == before != own.fingerprint
