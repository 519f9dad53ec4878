"""The recipe of the small parser, on a tiny teacher, and the parts that it is made of."""

import copy

import pytest
import tiny
import torch
from spacy.util import load_config

from spacy_clbt import read_conllu
from spacy_clbt.core.encoder_io import load_pretrained
from spacy_clbt.decode.labels import LabelSet
from spacy_clbt.evaluation.scoring import Comparison
from spacy_clbt.nn.heads.base import ParserShape
from spacy_clbt.nn.heads.features import Features
from spacy_clbt.nn.pruning import live_units, prune
from spacy_clbt.nn.word_forming import FormingShape, add_forming
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.loading import core_of, parse_gold_words
from spacy_clbt.pipeline.shipped import building
from spacy_clbt.pretrained.weights import Weights, write_weights
from spacy_clbt.runtime.int8 import Int8Reader
from spacy_clbt.training import soap
from spacy_clbt.training.adaptation import fine_tune
from spacy_clbt.training.checkpoint import Checkpoint
from spacy_clbt.training.distillation import StudentSettings
from spacy_clbt.training.soap import Soap
from spacy_clbt.ud import Analysis
from spacy_clbt.ud.graph import words_only
from spacy_clbt.workflow import small_recipe
from spacy_clbt.workflow.training_data import TrainingData

GOLD = list(read_conllu(tiny.TREEBANK))
SENTENCES = [line.split() for line in (tiny.SAMPLE / "en.txt").read_text().splitlines()]


@pytest.fixture(scope="module")
def weights(encoder, tmp_path_factory):
    """Those of a teacher that knows the tiny treebank by heart."""
    heads = load_config(tiny.ROOT / "configs/multilingual.cfg")["components"]["dep_graph"]["model"]
    nlp = tiny.initialized(encoder, **{"components.dep_graph.model.heads": heads["heads"]})
    (own,) = core_of(nlp).encoders.values()
    add_forming(own.transformer, FormingShape(4, 0, 1, ["en"]))
    own.transformer.forming.shifts.weight.normal_(generator=torch.manual_seed(0))
    tiny.train(nlp, 200)
    models = (nlp.get_pipe_config(name)["model"] for name in ("clbt_word_encoder", "dep_graph"))
    facts = dict(zip(("encoder", "parser"), models, strict=True), batch_size=8, sources=[])
    write_weights(core_of(nlp), facts, folder := tmp_path_factory.mktemp("teacher") / "weights", 8)
    return Weights(folder)


# With no gold annotation, so that only the teacher can teach.
TEXT = [Analysis.of(words_only(graph)).but(lang="en") for graph in GOLD]
DATA = TrainingData({}, {"en": TEXT}, {})


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    small = tiny.make_encoder(tmp_path_factory.mktemp("small"), width=24, seed=1)
    widths = {"lstm_width": 16, "arc_width": 16, "label_width": 8}
    settings = StudentSettings(150, 100, 3e-3, 2e-2, 0)
    return small_recipe.SmallRecipe(small, 2, 12, widths, settings, FormingShape(2, 0, 1))


def test_resumed_run_ends_with_the_weights_of_a_whole_one(
    weights, recipe, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(Checkpoint, "SECONDS", 0)
    short = recipe._replace(settings=recipe.settings._replace(steps=6, masked=0.2))

    def run(data):
        small_recipe.write_small(weights, data, short, tmp_path, None)
        return Weights(tmp_path / "small_weights").digest, capsys.readouterr().err

    (whole, _), (resumed, said) = run(DATA), run(DATA)
    assert "Resuming from step 5" in said
    assert resumed == whole
    assert "starts afresh" in run(TrainingData({}, {"en": TEXT[1:]}, {}))[1]


def test_run_goes_on_from_compressed_weights(weights, tmp_path):
    parser = weights.parser("en")
    new = list(read_conllu(tiny.SAMPLE / "en-dev.conllu"))[:8]
    parser.network.add_labels(gold := list(map(Analysis.of, new)))
    before = Comparison(new, parser.parse(new)).scores()["LAS"].f1
    fine_tune(parser, list(map(parser.example, gold)), 150, 0.01)
    write_weights(parser, weights.manifest, tmp_path / "next", 8)
    after = Comparison(new, Weights(tmp_path / "next").parser("en").parse(new)).scores()["LAS"].f1
    assert before < 0.4 < 0.8 < after


def test_student_ships_pruned_and_parses_as_its_teacher(weights, recipe, tmp_path, monkeypatch):
    def arcs(graphs):
        return [(w.upos, w.head, w.deprel) for graph in graphs for w in graph.words]

    wanted = arcs(weights.parser("en").parse(GOLD))
    small_recipe.write_small(weights, DATA, recipe, tmp_path / "first", None)
    # One step teaches nothing, so all that the second weights know is from the first.
    again = recipe._replace(settings=StudentSettings(1, 100, 1e-6, 1e-6, shifts_rate=1e-6))
    small_recipe.write_small(
        weights, DATA, again, tmp_path, Weights(tmp_path / "first/small_weights")
    )
    monkeypatch.setattr(building, "learned_pipeline", lambda code, folder: blank_pipeline(code))
    shipped = building.build_pipeline("en", Weights(tmp_path / "small_weights"))
    found = arcs(parse_gold_words(shipped, GOLD))
    same = [own == right for own, right in zip(found, wanted, strict=True)]
    assert sum(same) > 0.9 * len(same)
    transformer = shipped.get_pipe("clbt_word_encoder").encoder.transformer
    forming, layers = transformer.forming, transformer.encoder.layer
    assert forming.shape == FormingShape(2, 0, 1, ["en"])
    assert forming.lift.weight.any()
    assert forming.languages.weight[1].any()
    tiny.train(shipped, 2)  # Learning brings no unit back.
    assert [len(live_units(layer)) for layer in layers] == [12, 12]


def test_pruning_drops_a_unit_that_another_can_stand_in_for(encoder, monkeypatch):
    monkeypatch.setenv("CLBT_PRECISION", "fp32")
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
    assert errors[0] < errors[1] / 20
    assert errors[0] < 0.003 * before.norm()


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
    head = Features(ParserShape(2, 1, True, 2, 2, 0.0, 0.5), labels)
    torch.testing.assert_close(head.cross_entropy(scores, wanted), total)


def test_rows_of_a_table_go_where_they_would_with_no_momentum(monkeypatch):
    def moved():
        weight, draw = torch.zeros(2000, 2, requires_grad=True), torch.manual_seed(0)
        steps = Soap([weight])
        steps.param_groups[0]["lr"] = 1
        for _ in range(200):
            weight.grad, rows = torch.zeros_like(weight), torch.randint(1000, (20,), generator=draw)
            weight.grad[rows] = torch.randn(20, 2, generator=draw) * torch.tensor([9, 1])
            steps.step()
        return weight.detach()

    few = moved()
    monkeypatch.setattr(soap, "_TABLE", 10**6)
    monkeypatch.setattr(soap, "_MOMENTUM", 0)
    assert not few[1000:].any()
    assert (few - moved()).norm() < 1e-3 * few.norm()


def test_soap_beats_adam_on_correlated_inputs():
    torch.manual_seed(0)
    inputs = torch.randn(200, 8) * torch.logspace(1, -1, 8) @ torch.linalg.qr(torch.randn(8, 8))[0]
    wanted, losses = inputs @ torch.randn(8, 12), []
    for optimizer in (Soap, torch.optim.Adam):
        weight = torch.zeros(12, 8, requires_grad=True)
        steps = optimizer([weight])
        for step in range(100):
            steps.param_groups[0]["lr"] = 0.1 * (1 - step / 100)
            (loss := (inputs @ weight.T - wanted).square().mean()).backward()
            steps.step()
            steps.zero_grad()
        losses.append(loss.item())
    assert losses[0] < losses[1] / 10
