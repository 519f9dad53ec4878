"""The recipe of the small parser, on a tiny teacher, and the parts that it is made of."""

import copy
from itertools import islice

import pytest
import spacy
import tiny
import torch
from spacy.util import load_config

from spacy_clbt import read_conllu
from spacy_clbt.decode.labels import LabelSet
from spacy_clbt.nn.pruning import live_units, prune
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.encoder_io import load_pretrained
from spacy_clbt.pipeline.loading import parse_gold_words, parser_of
from spacy_clbt.pretrained import building
from spacy_clbt.pretrained.weights import Weights, write_weights
from spacy_clbt.runtime.int8 import Int8Reader
from spacy_clbt.training.student import learning
from spacy_clbt.training.student.imitation import _features_loss
from spacy_clbt.training.student.soap import Soap
from spacy_clbt.workflow import small_recipe

GOLD = list(read_conllu(tiny.TREEBANK))
SENTENCES = [line.split() for line in (tiny.SAMPLE / "en.txt").read_text().splitlines()[:60]]


@pytest.fixture(scope="module")
def teacher(encoder):
    heads = load_config(tiny.ROOT / "configs/multilingual.cfg")["components"]["dep_graph"]["model"]
    nlp = tiny.initialized(encoder, **{"components.dep_graph.model.heads": heads["heads"]})
    tiny.train(nlp, 200)
    return nlp


@pytest.fixture(scope="module")
def pools(teacher, tmp_path_factory):
    """With no gold annotation, so that only the teacher can teach."""
    path = tmp_path_factory.mktemp("examples") / "en"
    examples = small_recipe._gold_examples(teacher, "en", GOLD, path)
    return [learning.Pool([example._replace(gold=None) for example in examples], 400)]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    small = tiny.make_encoder(tmp_path_factory.mktemp("small"), width=24, seed=1)
    widths = {"lstm_width": 16, "arc_width": 16, "label_width": 8}
    return small_recipe.SmallRecipe(
        small, 2, 12, widths, learning.StudentSettings(150, 100, 3e-3, 2e-2, 0)
    )


def test_interrupted_run_ends_with_the_weights_of_a_whole_one(
    teacher, pools, recipe, tmp_path, monkeypatch
):
    monkeypatch.setattr(learning.Checkpoint, "SECONDS", 0)
    network, schedule = parser_of(teacher).network, recipe.schedule._replace(steps=6)

    def run(name, steps):
        student = small_recipe._new_student(network, pools, recipe)
        student.parser.apply(lambda module: setattr(module, "p", 0))  # no dropout
        losses = learning.learn(student, network, pools, schedule, tmp_path / name)
        return len(list(islice(losses, steps))), student.state_dict()

    (_, whole), _, (steps, resumed) = run("whole", None), run("cut", 4), run("cut", None)
    assert steps == 2
    torch.testing.assert_close(resumed, whole)
    pools = [pool._replace(examples=pool.examples[1:]) for pool in pools]
    assert run("cut", None)[0] == 6  # On other data it starts again.


def test_student_ships_pruned_and_parses_as_its_teacher(
    teacher, pools, recipe, tmp_path, monkeypatch
):
    def arcs(nlp):
        return [(w.upos, w.head, w.deprel) for g in parse_gold_words(nlp, GOLD) for w in g.words]

    wanted = arcs(teacher)
    teacher.to_disk(tmp_path / "teacher")
    nlp = spacy.load(tmp_path / "teacher")
    small_recipe.teach(nlp, pools, recipe, tmp_path / "state")
    write_weights(nlp, tmp_path / "weights", 6)
    monkeypatch.setattr(building, "learned_pipeline", blank_pipeline)
    shipped = building.build_pipeline("en", Weights(tmp_path / "weights"))
    same = [own == right for own, right in zip(arcs(shipped), wanted, strict=True)]
    assert sum(same) > 0.9 * len(same)
    layers = shipped.get_pipe("clbt_word_encoder").encoder.transformer.encoder.layer
    tiny.train(shipped, 2)  # Learning brings no unit back.
    assert [len(live_units(layer)) for layer in layers] == [12, 12]


def test_pruning_drops_a_unit_that_another_can_stand_in_for(encoder):
    model = load_pretrained(encoder, [1])
    model.apply(lambda module: setattr(module, "p", 0))
    (layer,) = model.transformer.encoder.layer
    first, second = (part.dense.weight.data.mul_(10) for part in (layer.intermediate, layer.output))
    first[7] = first[3]
    before, plain = torch.cat(model.predict(SENTENCES)), copy.deepcopy(model)
    plain.transformer.encoder.layer[0].output.dense.weight.data[:, 7] = 0
    prune(model, 31, SENTENCES)
    assert (~second.any(0)).nonzero().item() in (3, 7)
    errors = [(torch.cat(own.predict(SENTENCES)) - before).norm() for own in (model, plain)]
    assert errors[0] < errors[1] / 5


def test_8_bits_leave_pruned_units_out(encoder, monkeypatch, tmp_path):
    monkeypatch.setenv("CLBT_CACHE", str(tmp_path))
    model = load_pretrained(encoder, [2])
    assert Int8Reader.of(model.transformer, model.pieces, [2], "whole")
    prune(model, 5, SENTENCES)
    assert Int8Reader.of(model.transformer, model.pieces, [2], "pruned")
    pruned, whole = (path.stat().st_size for path in sorted(tmp_path.rglob("*.onnx")))
    assert whole - pruned > 2 * 2 * 26 * tiny.WIDTH


def test_features_loss_is_the_cross_entropy_of_each_feature():
    scores, wanted = torch.randn(2, 5, 3, generator=torch.manual_seed(0))
    total = 0
    for values in ([0, 2], [1]):
        own, right = (torch.nn.functional.pad(s[:, values], (0, 1)) for s in (scores, wanted))
        total -= (right.softmax(1) * own.log_softmax(1)).sum()
    labels = LabelSet(["Case=Nom", "Poss=Yes", "Case=Acc"])
    torch.testing.assert_close(_features_loss(labels, scores, wanted), total)


def test_soap_beats_adam_on_correlated_inputs():
    torch.manual_seed(0)
    inputs = torch.randn(200, 8) * torch.logspace(1, -1, 8) @ torch.linalg.qr(torch.randn(8, 8))[0]
    wanted, losses = inputs @ torch.randn(8, 12), []
    for optimizer in (Soap, torch.optim.Adam):
        weight = torch.zeros(12, 8, requires_grad=True)
        steps = optimizer([{"params": [weight], "lr": 0.0}])
        for step in range(100):
            steps.param_groups[0]["lr"] = 0.1 * (1 - step / 100)
            (loss := (inputs @ weight.T - wanted).square().mean()).backward()
            steps.step()
            steps.zero_grad()
        losses.append(loss.item())
    assert losses[0] < losses[1] / 10
