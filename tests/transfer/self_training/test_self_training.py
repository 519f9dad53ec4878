import numpy as np
import pytest
import spacy
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_clbt.decode.calibration import Calibration
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.training.transferring import OwnEmbeddings, Transfer
from spacy_clbt.transfer.parallel import ParallelText
from spacy_clbt.transfer.self_training import rounds, sample
from spacy_clbt.transfer.self_training.projection import (
    ParsedPair,
    has_root_conjuncts,
    with_projected_graph,
    with_root_conjuncts,
)
from spacy_clbt.transfer.self_training.relabelling import relabel
from spacy_clbt.ud import Dep, Graph, Node
from spacy_clbt.ud.analysis import graph_of_words

pytestmark = pytest.mark.filterwarnings("ignore:Too few", "ignore:The encoder hardly")


def tree(text):
    """Words as form/tag/head/label, each with any extra arcs as /head:label."""
    nodes = []
    for i, (form, tag, head, label, *extra) in enumerate((w.split("/") for w in text.split()), 1):
        deps = [Dep(head, label), *(Dep(*arc.split(":", 1)) for arc in extra)]
        columns = {"upos": tag, "head": int(head), "deprel": label, "deps": tuple(deps)}
        nodes.append(Node(str(i), form, head_probability=0.5, **columns))
    return Graph(tuple(nodes))


def pair(source, target, links):
    return ParsedPair(tree(source), tree(target), [(int(a), int(b)) for a, b in links.split()])


@pytest.mark.parametrize(("label", "arcs"), [("obj", ["1:obj", "3:obj"]), ("obl", ["1:obl"])])
def test_shared_dependent_is_projected_where_it_fits_the_tree(label, arcs):
    source = "buy/VERB/0/root and/CCONJ/3/cc sell/VERB/1/conj tea/NOUN/1/obj/3:obj"
    target = f"comprar/VERB/0/root y/CCONJ/3/cc vender/VERB/1/conj té/NOUN/1/{label}"
    graph = with_projected_graph(pair(source, target, "00 11 22 33"))
    assert [f"{dep.head}:{dep.label}" for dep in graph.words[3].deps] == arcs


def test_conjuncts_of_the_root_are_all_roots_or_none_as_most_parses_have_it():
    text = "go/VERB/0/root see/VERB/1/conj{} tea/NOUN/2/obj milk/NOUN/3/conj"
    plain, rooted = tree(text.format("")), tree(text.format("/0:root"))
    assert has_root_conjuncts([plain, rooted, rooted])
    assert not has_root_conjuncts([plain, rooted])
    assert not has_root_conjuncts([])
    assert with_root_conjuncts(rooted, False) == plain
    for graph in (plain, rooted):
        heads = [[dep.head for dep in word.deps] for word in with_root_conjuncts(graph, True).words]
        assert heads == [["0"], ["0", "1"], ["2"], ["3"]]


HIS = pair("his/PRON/2/nmod:poss car/NOUN/0/root", "su/PRON/2/nmod:poss auto/NOUN/0/root", "00 11")
ANAS = pair("Ana/PROPN/2/nmod:poss car/NOUN/0/root", "Anas/PROPN/2/nmod:poss bil/NOUN/0/root", "00")
OF = pair("car/NOUN/0/root Ana/PROPN/1/nmod", "Anan/PROPN/2/compound auto/NOUN/0/root", "01 10")
TEA = pair("tea/NOUN/2/compound cup/NOUN/0/root", "cha/NOUN/2/compound bei/NOUN/0/root", "00 11")
SE = pair("left/VERB/0/root", "se/PRON/2/nsubj fue/VERB/0/root", "01")
SE_AUX = pair("sold/VERB/0/root", "se/AUX/2/aux:pass vende/VERB/0/root", "01")
I_AM = pair("I/PRON/2/nsubj left/VERB/0/root", "se/PRON/2/nsubj fue/VERB/0/root", "00 11")
DER = pair("the/DET/2/det town/NOUN/0/root", "der/DET/2/det Ort/NOUN/0/root", "00 11")
DER_CASE = pair("town/NOUN/0/root", "der/ADP/2/case Stadt/NOUN/0/root", "01")
TO_THE = pair("town/NOUN/0/root", "der/ADP/3/case die/DET/3/det Stadt/NOUN/0/root", "02")


@pytest.mark.parametrize(
    ("pairs", "label"),
    [
        ([HIS] * 30, "det"),
        ([HIS] * 5, "nmod:poss"),
        ([HIS, ANAS] * 30, "nmod:poss"),
        ([TEA, OF] * 30, "nmod"),
        ([TEA, ANAS] * 30, "compound"),
        ([SE, SE_AUX] * 30, "expl"),
        ([SE] * 30, "nsubj"),
        ([I_AM, SE_AUX] * 30, "nsubj"),
        ([DER_CASE, DER] * 30, "det"),
        ([TO_THE, DER] * 30, "case"),
    ],
)
def test_words_are_relabelled_only_on_evidence(pairs, label):
    assert relabel(pairs)[0].target.words[0].deprel == label


@given(st.floats(0.05, 0.95), st.lists(st.floats(0, 1), min_size=1))
def test_calibration_meets_its_mean_and_keeps_the_order(mean, values):
    probabilities = np.array(sorted(values))
    calibrated = Calibration.with_mean(mean, probabilities, 0.5)(probabilities)
    assert calibrated.mean() == pytest.approx(mean, abs=1e-3)
    assert (np.diff(calibrated) >= -1e-6).all()


@pytest.fixture
def job(pipeline):
    job = Transfer(spacy.load(pipeline), blank_pipeline("es"), OwnEmbeddings())
    job.text = ParallelText((tiny.SAMPLE / "en.txt", tiny.SAMPLE / "es.txt"), (str.split,) * 2)
    return job


def test_self_training_moves_the_top_of_the_target_and_nothing_of_the_source(
    job, tmp_path, monkeypatch
):
    monkeypatch.setattr(rounds, "ONE_LANGUAGE", [rounds.Round(0.0, layers=1)])
    job.fit(job.text, None, None, keep=True)
    source, weight = job.source.to_bytes(exclude=["vocab"]), job.target.pipeline[2][1].weight
    estimate, _ = job.self_train()
    assert job.source.to_bytes(exclude=["vocab"]) == source
    assert torch.equal(job.target.get_pipe("clbt_projector").weight, weight)
    old, new = (nlp.get_pipe("clbt_word_encoder").encoder for nlp in (job.source, job.target))
    weights = list(zip(old.named_parameters(), new.parameters(), strict=True))
    moved = [name for (name, a), b in weights if not torch.equal(a, b)]
    assert moved
    assert all(".layer.1." in name for name in moved)
    assert all(a.requires_grad == b.requires_grad for (_, a), b in weights)

    job.target.to_disk(tmp_path)
    held_out = [graph_of_words(pair.target) for pair in list(job.text)[::10]]
    parser = spacy.load(tmp_path).get_pipe("dep_graph")
    assert parser.calibration == estimate.calibration()
    sure = [w.head_probability for g in parse_gold_words(job.target, held_out) for w in g.words]
    assert sum(sure) / len(sure) == pytest.approx(estimate.las, abs=0.005)


def test_long_text_is_learned_from_its_start_and_a_short_one_gives_no_estimate(job, monkeypatch):
    monkeypatch.setattr(sample, "MAX_WORDS", 100)
    job.fit(job.text, None, None, keep=True)
    lengths = [len(pair.target.words) for pair in job.sample]
    assert sum(lengths[:-1]) < 100 <= sum(lengths)
    assert job.self_train() == (None, [])
