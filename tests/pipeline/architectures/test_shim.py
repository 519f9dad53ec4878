import numpy as np
import pytest
import spacy
import tiny
import torch
from thinc.api import SGD, Adam, Linear, RAdam

from spacy_clbt.pipeline.architectures.shim import TorchShim
from spacy_clbt.pipeline.training.corpus import corpus


def test_shim_steps_as_torchs_clipped_adamw():
    ours, theirs = torch.nn.Linear(3, 2), torch.nn.Linear(3, 2)
    theirs.load_state_dict(ours.state_dict())
    shim, thinc = TorchShim(rate_scale=0.5), Adam(0.1, L2=0.2, grad_clip=1.0)
    shim.module = ours
    adam = torch.optim.AdamW(theirs.parameters(), lr=0.05, weight_decay=0.2)
    for scale in (100, 0.01, 5):
        for module in (ours, theirs):
            (scale * module(torch.ones(3)).square().sum()).backward()
        shim.finish_update(thinc)
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        adam.step()
        adam.zero_grad()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize(
    "make",
    [
        lambda: SGD(0.1, L2=0.01),
        lambda: RAdam(0.1),
        lambda: Adam(0.1, L2=0.5, L2_is_weight_decay=False),
        lambda: Adam(0.1, grad_clip=0.0),
    ],
    ids=["sgd", "radam", "l2", "adam"],
)
def test_weights_and_averages_are_those_of_a_thinc_layer(make):
    ours, theirs, shim = torch.nn.Linear(3, 2), Linear(2, 3).initialize(), TorchShim()
    shim.module, optimizers, inputs = ours, (make(), make()), np.ones((1, 3), "f")
    for name, weight in (("W", ours.weight), ("b", ours.bias)):
        theirs.set_param(name, weight.detach().numpy().copy())
    for _ in range(30):
        (ours(torch.from_numpy(inputs)) - 20).square().sum().backward()
        shim.finish_update(optimizers[0])
        outputs, backprop = theirs.begin_update(inputs)
        backprop(2 * (outputs - 20))
        theirs.finish_update(optimizers[1])
    last = ours.weight.detach().clone()
    with shim.use_params(optimizers[0].averages), theirs.use_params(optimizers[1].averages):
        np.testing.assert_allclose(ours.weight.detach(), theirs.get_param("W"), atol=1e-3)
        assert (ours.weight - last).abs().min() > 0.01
    assert torch.equal(ours.weight, last)
    np.testing.assert_allclose(last, theirs.get_param("W"), atol=1e-3)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_pipeline_parses_with_the_averages_while_it_is_asked_to(pipeline, precision, monkeypatch):
    monkeypatch.setenv("CLBT_PRECISION", precision)
    nlp, optimizer = spacy.load(pipeline), Adam(0.05, use_averages=True)
    examples = list(corpus(str(tiny.TREEBANK))(nlp))
    for _ in range(5):
        nlp.update(examples, sgd=optimizer)
    encoder = nlp.get_pipe("clbt_word_encoder").encoder

    def state():
        return encoder.predict([["tea"]])[0].tolist(), nlp("Ana likes tea")._.dep_graph.arcs

    last = state()
    with nlp.use_params(optimizer.averages):
        assert all(a != b for a, b in zip(state(), last, strict=True))
    assert state() == last
