import numpy as np
import pytest
import spacy
import tiny
import torch
from tiny import ROOT

from spacy_clbt import ClbtError
from spacy_clbt.pipeline.doc.handover import vectors_of

WEIGHT = torch.randn(5, tiny.WIDTH, generator=torch.manual_seed(0))


def test_maps_the_word_encoders_vectors(pipeline):
    nlp = spacy.load(pipeline, exclude=["dep_graph"])
    before = vectors_of(nlp("Ana likes tea"))["clbt_word_encoder"]
    projector = nlp.add_pipe("clbt_projector")
    with pytest.raises(ClbtError, match="has no map"):
        nlp("Ana")
    projector.set_map(WEIGHT)
    after = vectors_of(nlp("Ana likes tea"))["clbt_word_encoder"]
    torch.testing.assert_close(after[1], WEIGHT @ before[1])
    projector.set_map(WEIGHT.T)
    with pytest.raises(ClbtError, match="width 5, but clbt_word_encoder gives width 32"):
        nlp("Ana")


def test_maps_the_stock_transformers_output(encoder, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / ".venv/stock")
    pytest.importorskip("spacy_transformers")
    nlp = spacy.blank("en")
    nlp.add_pipe("transformer", config={"model": {"name": encoder}})
    nlp.initialize()
    before = nlp("Ana likes tea")._.trf_data.tensors[0]
    nlp.add_pipe("clbt_projector").set_map(WEIGHT)
    for doc in nlp.pipe(["Ana likes tea", "", "Ana likes tea"]):
        if len(doc):
            np.testing.assert_allclose(
                doc._.trf_data.tensors[0], before @ WEIGHT.numpy().T, atol=1e-4
            )
