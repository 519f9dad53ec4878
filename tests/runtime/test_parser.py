from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest
import spacy
import torch

from spacy_clbt import ClbtError
from spacy_clbt.decode.labels import LabelSet
from spacy_clbt.decode.spanning_trees import possible_arcs
from spacy_clbt.nn.heads.base import ParserShape
from spacy_clbt.pipeline.components import batched, word_encoder
from spacy_clbt.runtime import parser as runtime
from spacy_clbt.runtime.parser import RuntimeNetwork

SHAPE = ParserShape(5, 1, True, 7, 3, 0.1, 0.5)
HEADS = ["tags", "features", "lemmas", "tree", "graph"]
TEXTS = ["Ana likes tea.", "", "Luis left. We don't know " + "the books of " * 9, "tea"] * 9


@pytest.fixture
def three_threads(monkeypatch):
    monkeypatch.setattr(batched, "_TOKENS_PER_THREAD", 2)
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(1)


def random_parser(shape=SHAPE, heads=HEADS):
    torch.manual_seed(0)
    parser = RuntimeNetwork(6, shape, {name: LabelSet(list("abcd")) for name in heads})
    for weight in parser.parameters():
        weight.data.normal_(0, 0.5)
    return parser


def on_the_runtime(parser, vectors):
    list(parser.score_all(vectors[:1]))
    return parser._run(vectors)


def assert_scores_as_torch(parser):
    vectors, draw = [torch.randn(length, 6) for length in (1, 9, 70, 4)], np.random.default_rng(0)
    found, wanted = on_the_runtime(parser, vectors), parser.score(vectors)
    possible = possible_arcs(71, wanted["tree"].lengths)
    is_word, arcs = possible.any(2), np.stack(possible.nonzero())[:, ::20]
    some = np.array([0, 2, len(parser.labels["tree"].names) - 1])
    assert list(found) == list(wanted)
    for name, (scores, lengths, score_labels) in wanted.items():
        where = possible if name in ("tree", "graph") else is_word
        pairs = [(found[name].scores[where], scores[where])]
        if name == "graph":
            pairs.append((found[name].score_labels(arcs, some), score_labels(arcs, some)))
        for count in (1, 3) if name == "tree" else ():
            options = draw.integers(0, lengths[:, None, None] + 1, (4, 71, count))
            pairs.append(
                [own(options, some)[is_word] for own in (found[name].score_labels, score_labels)]
            )
        for own, right in pairs:
            np.testing.assert_allclose(own, right, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("changes", "heads"),
    [({}, HEADS), ({"residual": False, "lstm_depth": 3}, HEADS), ({}, ["tree", "tags"])],
)
def test_it_gives_torchs_scores(changes, heads):
    assert_scores_as_torch(random_parser(replace(SHAPE, **changes), heads))


def test_new_weights_and_labels_are_exported_anew():
    assert_scores_as_torch(parser := random_parser())
    parser.load_state_dict({name: -weight for name, weight in parser.state_dict().items()})
    assert_scores_as_torch(parser)
    parser.extend({name: LabelSet(["e"]) for name in HEADS})
    assert_scores_as_torch(parser)


def test_it_is_exported_once_and_not_while_it_learns(monkeypatch):
    assert_scores_as_torch(random_parser())
    monkeypatch.setattr(runtime, "scores_graph", pytest.fail)
    monkeypatch.setattr(runtime, "labels_graph", pytest.fail)
    assert_scores_as_torch(parser := random_parser())
    parser.train().root.data.add_(1)
    parser.load_state_dict(parser.state_dict())
    assert len(list(parser.score_all([torch.randn(3, 6)]))) == 1


def test_threads_change_no_parse(pipeline, request):
    nlp = spacy.load(pipeline)
    alone = [nlp(text)._.conllu for text in TEXTS]
    request.getfixturevalue("three_threads")
    assert [doc._.conllu for doc in nlp.pipe(TEXTS, batch_size=10)] == alone


def test_threads_read_no_further_than_the_batch(pipeline, three_threads):
    texts = iter(TEXTS)
    assert len(list(islice(spacy.load(pipeline).pipe(texts, batch_size=7), 7))) == 7
    assert len(list(texts)) == len(TEXTS) - 7


def test_error_in_a_thread_reaches_the_handler_and_costs_only_its_batch(
    pipeline, three_threads, monkeypatch
):
    def words(doc, real=word_encoder._words):
        if doc.text == "bad":
            raise ClbtError("bad")
        return real(doc)

    monkeypatch.setattr(word_encoder, "_words", words)
    nlp, errors = spacy.load(pipeline), []
    nlp.set_error_handler(lambda name, pipe, docs, error: errors.append(str(error)))
    docs = nlp.pipe(["tea", "bad", "Ana", "Luis"], batch_size=2)
    assert ([doc.text for doc in docs], errors) == (["Ana", "Luis"], ["bad"])


def test_wide_parser_is_rounded_a_little_and_blind_to_the_batch():
    parser = random_parser(replace(SHAPE, lstm_width=64, arc_width=128))
    vectors, score = (
        [torch.randn(length, 6) for length in (9, 1, 30)],
        partial(on_the_runtime, parser),
    )
    found, wanted = (own(vectors)["tree"].scores[0, 1:10, :10] for own in (score, parser.score))
    assert np.array_equal(found, score(vectors[:1])["tree"].scores[0, 1:])
    possible = wanted > -1e8
    assert 1e-4 < np.abs(found - wanted)[possible].mean() / wanted[possible].std() < 0.03
