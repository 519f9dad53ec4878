from functools import partial
from itertools import pairwise, product

import numpy as np
import pytest
import spacy
import tiny
import torch
from torch.nn.functional import cross_entropy

from spacy_clbt import ClbtError
from spacy_clbt.decode.arcs import Decoding, Scored
from spacy_clbt.decode.labels import LabelSet, Target
from spacy_clbt.nn import heads
from spacy_clbt.nn.heads.base import ParserShape, States
from spacy_clbt.nn.heads.features import Features
from spacy_clbt.nn.heads.names import Names
from spacy_clbt.ud import Analysis

HEADS = "components.dep_graph.model.heads"
XPOS = """
from dataclasses import replace
from spacy_clbt.nn.heads.tags import Tags

class HEAD(Tags):
    target = staticmethod(lambda sentence: Tags.target(sentence.but(upos=sentence.xpos)))

    def label(self, words, choice, decoding):
        return replace(words, xpos=[self.labels.names[tag] for tag in choice[: len(words)]])
"""


def test_new_column_is_one_file_and_one_line_of_config(encoder, tmp_path, monkeypatch):
    (tmp_path / "xpos.py").write_text(XPOS)
    monkeypatch.setattr(heads, "__path__", [*heads.__path__, str(tmp_path)])
    # Only two tags get an XPOS. The other words cost no loss.
    text = tiny.TREEBANK.read_text().replace("VERB\t_", "VERB\tV").replace("PROPN\t_", "PROPN\tN")
    (path := tmp_path / "train.conllu").write_text(text)
    nlp = tiny.initialized(encoder, **{HEADS: ["xpos", "tree"], "paths.train": str(path)})
    tiny.train(nlp, 60, path)
    nlp.to_disk(tmp_path / "out")
    ana, likes, _ = spacy.load(tmp_path / "out")("Ana likes tea")._.dep_graph.nodes
    assert (ana.xpos, likes.xpos, ana.upos, ana.lemma) == ("N", "V", None, None)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["tags"], "must have tree"),
        (["graph", "tree"], "graph only after it"),
        (
            ["tree", "base"],
            "no head called 'base'. There are: features, graph, lemmas, names, tags, tree",
        ),
    ],
)
def test_wrong_heads_are_explained(encoder, names, message):
    with pytest.raises(ClbtError, match=message):
        tiny.initialized(encoder, **{HEADS: names})


def test_stored_parser_keeps_its_heads(pipeline):
    with pytest.raises(ClbtError, match="was trained with the heads"):
        spacy.load(pipeline, config={HEADS: ["tags", "tree"]})


def test_features_cost_a_softmax_each_and_nothing_where_a_sentence_has_none():
    shape = ParserShape(2, 1, True, 2, 2, 0.0, 0.5)
    head = Features(shape, LabelSet(["Case=Acc", "Number=Sing", "Case=Nom"]))
    sentences = [
        Analysis.of_words(["a", "b"], feats=["Case=Nom|Number=Sing", None]),
        Analysis.of_words(["c", "d"]),
    ]
    scores = torch.randn(2, 3, 3, generator=torch.Generator().manual_seed(0))
    states = States(scores, torch.tensor([[False, True, True]] * 2), None)
    loss = head.loss(states, scores, head.gold(list(map(head.target, sentences)), 2))
    with_none = torch.nn.functional.pad(scores[0, 1:], (0, 1))
    by_feature = [(with_none[:, [0, 2, 3]], [1, 2]), (with_none[:, [1, 3]], [0, 1])]
    wanted = sum(cross_entropy(s, torch.tensor(gold), reduction="sum") for s, gold in by_feature)
    assert float(loss) == pytest.approx(float(wanted))


def test_names_are_the_best_tags_in_which_each_name_has_a_beginning():
    head = Names(ParserShape(2, 1, True, 2, 2, 0.0, 0.5), labels := Names.collect({}))
    scores, lengths = np.random.default_rng(0).normal(size=(20, 4, 7)), np.arange(20) % 3 + 1
    found = head.decode(Scored(scores, lengths, None), Decoding())
    for tags, rows, length in zip(found, scores, lengths, strict=True):
        allowed = (
            path
            for path in product(range(7), repeat=length)
            if all(
                new[0] != "I" or new[2:] == old[2:]
                for old, new in pairwise(["O", *(labels.names[tag] for tag in path)])
            )
        )
        assert tuple(tags[:length]) == max(
            allowed, key=lambda p: rows[range(1, length + 1), p].sum()
        )


def test_only_a_sentence_with_a_name_tag_teaches_names():
    words = partial(Analysis.of_words, ["Ana", "left", "today"])
    assert Names.target(words(misc=["SpaceAfter=No", None, "ZONE=B-PER"])) == Target()
    target = Names.target(words(misc=["Gloss=x|NE=B-PER", None, "NE=B-DATE"]))
    assert [label for _, _, label in target.labels] == ["B-PER", "O", "O"]
