import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import official_counts

from spacy_clbt import ClbtError, Graph, Node, format_conllu
from spacy_clbt.evaluation.scoring import Comparison
from spacy_clbt.ud import Dep, Range
from spacy_clbt.ud.nodes import sort_deps

LABELS = ["obj", "obl", "obl:in", "obl:on", "conj:and>obj", "conj:or>obj"]
FEATS = [None, "Typo=Yes", "Case=Nom", "Case=Nom|Number[psor]=Sing", "Case=Nom|Number=Sing"]


def random_cuts(text, rng, chance):
    cuts = [0, *(i for i in range(1, len(text)) if rng.random() < chance), len(text)]
    return [text[cuts[i] : cuts[i + 1]] for i in range(len(cuts) - 1)]


def random_analysis(text, rng):
    """Sentences, tokens, multiword tokens and arcs, all drawn anew."""
    for sentence in random_cuts(text, rng, 0.1):
        forms, ranges = [], []
        for token in random_cuts(sentence, rng, 0.7):
            words = rng.choices("abA", k=rng.randint(2, 3)) if rng.random() < 0.25 else [token]
            if len(words) > 1:
                ranges.append(Range(len(forms) + 1, len(forms) + len(words), token))
            forms += words
        nodes = []
        for i, form in enumerate(forms, 1):
            head = rng.randint(max(1, i - 2), i - 1) if i > 1 else 0
            heads = [str(head), str(rng.randint(0, len(forms))), "1.1"]
            deps = sort_deps(Dep(rng.choice(heads), rng.choice(LABELS)) for _ in range(3))
            tags = {"upos": rng.choice("XY"), "deprel": rng.choice(LABELS[:4])}
            tags |= {"lemma": rng.choice([None, "a", "b"]), "feats": rng.choice(FEATS)}
            nodes.append(Node(str(i), form, head=head, deps=deps, **tags))
        nodes.insert(1, Node("1.1", "_", deps=(Dep("1", "conj"),)))
        yield Graph(tuple(nodes), tuple(ranges))


@given(st.text("ab", min_size=1, max_size=30), st.integers(0, 10**6))
@settings(max_examples=400)
def test_counts_equal_the_official_scorers(text, seed):
    rng = random.Random(seed)
    gold, system = list(random_analysis(text, rng)), list(random_analysis(text, rng))
    texts = ("".join(map(format_conllu, graphs)) for graphs in (gold, system))
    assert Comparison(gold, system).scores() == official_counts(*texts)


def test_different_texts_are_refused(gold):
    with pytest.raises(ClbtError, match=r"gold sentence 2: 'boughtand.* against 'likestea"):
        Comparison([gold["relative"], gold["shared"]], [gold["relative"], gold["gapping"]])
