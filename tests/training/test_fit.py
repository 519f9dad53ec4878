"""The one training loop, and the parser's loss in it."""

from itertools import islice
from random import Random

import pytest
import spacy
import tiny
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from spacy_clbt import read_conllu
from spacy_clbt.batching import ahead
from spacy_clbt.pipeline.loading import core_of, parser_of
from spacy_clbt.training.adaptation import fine_tune
from spacy_clbt.training.batches import mixture
from spacy_clbt.training.fit import Schedule, fit, partly_undone, ramp
from spacy_clbt.ud import Analysis
from spacy_clbt.ud.rules import TAGS

GOLD = list(map(Analysis.of, read_conllu(tiny.TREEBANK)))


class Line(nn.Sequential):
    def __init__(self):
        torch.manual_seed(0)
        super().__init__(nn.Linear(3, 4), nn.Dropout(0.2), nn.Linear(4, 1))

    def loss(self, batch):
        return (self(batch) - 30).square().mean()


def test_it_is_torchs_own_loop_with_a_rate_and_a_norm_for_each_part():
    batches, rate = torch.randn(20, 5, 3), ramp(0.1, 20, 4)
    fit(ours := Line(), batches, Schedule(20, rate, {ours[0]: 0.5}))
    theirs = Line()
    groups = [{"params": list(theirs[i].parameters())} for i in (0, 2)]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98))
    for step, batch in enumerate(batches):
        theirs.loss(batch).backward()
        for group, scale in zip(adam.param_groups, (0.5, 1), strict=True):
            group["lr"] = scale * 0.1 * min((step + 1) / 4, (20 - step) / 16)
            nn.utils.clip_grad_norm_(group["params"], 1.0)
        adam.step()
        adam.zero_grad()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_batches_that_are_made_ahead_are_the_same_and_only_one_ahead():
    stream = iter(range(1, 10))
    early = ahead(stream)
    assert [next(early) for _ in range(3)] == [1, 2, 3]
    early.close()
    assert list(stream) == [5, 6, 7, 8, 9]


def test_each_pool_has_its_share_of_the_words_and_is_used_up_before_it_repeats():
    pools = [["a" * n for n in range(1, 8)], ["b" * 20, "b" * 21]]
    drawn = list(islice(mixture(pools, [1, 3], Random(0)), 8000))
    text = "".join(drawn)
    assert text.count("b") / len(text) == pytest.approx(0.75, abs=0.015)
    assert sorted([word for word in drawn if "a" in word][:7]) == pools[0]


@pytest.fixture
def parser(pipeline):
    """With no dropout, and with labels that it has not learned by heart."""
    parser = core_of(spacy.load(pipeline))
    parser.apply(lambda module: setattr(module, "p", 0))
    parser.network.load_state_dict({k: 0.5 * w for k, w in parser.network.state_dict().items()})
    return parser


@pytest.mark.parametrize("head", ["tags", "features", "tree", "graph"])
def test_loss_is_the_weighted_sum_over_words_and_columns(parser, head):
    gold = next(words for words in GOLD if words.words is words)
    gold = gold.but(feats=["Number=Sing", *gold.feats[1:]])
    parser.network.add_labels([gold])

    def loss(weights):
        others = dict.fromkeys(parser.network.heads, [0] * len(gold))
        return parser.loss(parser.batch([parser.example(gold, **others | {head: weights})])).item()

    alone, weights = list(map(loss, torch.eye(len(gold)).tolist())), torch.rand(len(gold))
    assert min(alone) > 0 == loss([0] * len(gold))
    assert loss(weights.tolist()) == pytest.approx(float(weights @ torch.tensor(alone)), rel=1e-4)


def test_what_a_sentence_lacks_costs_what_a_weight_of_zero_does(parser):
    gold = next(words for words in GOLD if words.words is words)
    known = [i % 2 for i in range(len(gold))]
    columns = {
        c: [v if k else None for v, k in zip(getattr(gold, c), known, strict=True)]
        for c in ("upos", "head")
    }
    partial = parser.example(gold.but(**columns, deps=[()] * len(gold)))
    weighted = parser.example(gold, tags=known, tree=known, graph=[0] * len(gold))
    losses = [
        parser.loss(parser.batch([eg])).item() for eg in (partial, weighted, parser.example(gold))
    ]
    assert losses[0] == pytest.approx(losses[1]) and losses[1] < losses[2]


def test_update_reads_no_value_back_so_a_gpu_is_never_waited_for(parser):
    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), more=None):
            name = operator.overloadpacket.__name__
            indices = arguments[1] if name in ("index", "index_put_", "index_put") else ()
            seen.add(
                "mask" if any(i is not None and i.dtype == torch.bool for i in indices) else name
            )
            return operator(*arguments, **more or {})

    seen, batches = set(), [parser.batch(list(map(parser.example, GOLD)))] * 2
    with Watch():
        fit(parser, batches, Schedule(2, ramp(0.01, 2, 1)))
    assert "_fused_adamw_" in seen
    assert seen.isdisjoint({"mask", "nonzero", "_local_scalar_dense", "masked_select", "unique"})


def test_sources_of_thinc_learn_too(encoder):
    nlp = tiny.initialized(encoder, "paper_small")
    (table,) = (layer for layer in parser_of(nlp).embedder.walk() if layer.name == "embed")
    before, parser = table.get_param("E").copy(), core_of(nlp)
    fine_tune(parser, list(map(parser.example, GOLD)), 5, 0.01)
    moved = abs(table.get_param("E") - before).max(1) > 0.005
    assert {tag for tag, own in zip(TAGS, moved, strict=True) if own} == {
        t for g in GOLD for t in g.words.upos
    }


def test_training_can_be_partly_undone():
    layer = nn.Linear(1, 1, bias=False)
    nn.init.constant_(layer.weight, 2.0)
    with partly_undone(layer, 0.25):
        nn.init.constant_(layer.weight, 6.0)
    assert layer.weight.item() == 5.0
