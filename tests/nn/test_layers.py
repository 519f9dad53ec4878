import pytest
import torch

from spacy_clbt.nn.layers import LabelScorer


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("n_labels", [3, 7])
def test_label_scores_are_the_biaffine_form_however_they_are_computed(training, n_labels):
    torch.manual_seed(0)
    scorer = LabelScorer(n_in=6, width=4, n_labels=n_labels, dropout=0).train(training)
    torch.nn.init.normal_(scorer.weight)
    states, options = torch.randn(30, 11, 6), torch.randint(11, (30, 11, 2))
    dependents, heads = scorer.roles(states)
    every = torch.einsum("bdi,lij,bhj->bdhl", dependents, scorer.weight, heads) * scorer.scale
    arcs = torch.ones(30, 11, 11).nonzero().T
    torch.testing.assert_close(scorer(states, arcs), every.flatten(0, 2))
    assert scorer(states, arcs[:, :0]).shape == (0, n_labels)
    chosen = every.take_along_dim(options[..., None], 2)
    torch.testing.assert_close(scorer.of_options(states, options), chosen)
