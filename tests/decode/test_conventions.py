import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clbt.decode.arcs import Decoding, Scored
from spacy_clbt.decode.conventions import OWN, Conventions, in_conventions
from spacy_clbt.decode.features import best_features, fitting_features
from spacy_clbt.decode.labels import LabelSet


def label_set(**languages):
    used = {lang: Conventions(labels.split(), True) for lang, labels in languages.items()}
    return LabelSet(sorted({label for own in used.values() for label in own.labels}), True, used)


RELATIONS = label_set(
    en="root obl obl:unmarked nsubj nsubj:pass",
    de="root obl obl:arg nsubj nsubj:pass",
    ja="root obl nsubj",
    ko="root obl nsubj",
    zh="root obl nsubj",
)


@pytest.mark.parametrize(
    ("label", "allowed", "said"),
    [
        ("obl:unmarked", "obl obl:arg", "obl"),
        ("obl", "obl:arg", "obl"),
        ("obl:[marker]:loc", "obl:[marker]", "obl:[marker]"),
        ("obl", "obl:[marker]", "obl:[marker]"),
        ("obl", "obl obl:[marker]", "obl"),
        ("obl:[marker]", "obl", "obl"),
        ("nsubj:pass:xsubj", "nsubj nsubj:xsubj", "nsubj:xsubj"),
        ("conj:[marker]>obl:arg+obj", "conj obl", "conj>obl+obj"),
    ],
)
def test_label_loses_the_parts_that_a_language_lacks(label, allowed, said):
    assert in_conventions([label], allowed.split()) == [said]


def test_each_language_has_its_own_subtypes_and_an_unseen_one_the_shared():
    def subtypes(labels, lang):
        return [name for name in labels.for_language(lang).relations.names if ":" in name]

    assert subtypes(RELATIONS, "en") == ["nsubj:pass", "obl:unmarked"]
    assert subtypes(RELATIONS, "ja") == []
    assert subtypes(RELATIONS, "gl") == ["nsubj:pass"]
    adapted = RELATIONS.extended(LabelSet(["obl:lmod"], True, {OWN: Conventions(["obl:lmod"])}))
    assert subtypes(adapted, "gl") == ["nsubj:pass", "obl:lmod"]
    assert subtypes(adapted.without_own_language(), "gl") == ["nsubj:pass"]


def test_language_with_no_treebank_gives_a_tag_only_the_features_that_it_has_in_several_others():
    names = ["Person=1", "Person=3"]
    used = {f"l{n}": Conventions(names, True, tagged=["VERB Person=3"]) for n in range(11)}
    used["odd"] = Conventions(names, True, tagged=["CCONJ Person=3", "VERB Person=1"])
    unseen = LabelSet(names, True, used).for_language("gl")
    assert (unseen.fitting("VERB", "Person=1"), unseen.fitting("CCONJ", "Person=3")) == (
        "Person=1",
        None,
    )


def test_source_language_has_only_its_own_labels_scored_until_it_is_adapted():
    assert [RELATIONS.names[i] for i in RELATIONS.for_language("ja").scored] == [
        "nsubj",
        "obl",
        "root",
    ]
    adapted = RELATIONS.extended(LabelSet(["obl"], True, {OWN: Conventions(["obl"])}))
    for own in (RELATIONS.for_language("gl"), adapted.for_language("ja")):
        assert len(own.scored) == len(RELATIONS.names)


@given(st.lists(st.floats(-20, 20), min_size=6, max_size=6))
def test_relation_gets_the_probability_of_its_dropped_subtypes(scores):
    own = RELATIONS.for_language("gl")
    merged = np.exp(own.merge(np.array([scores], np.float32)))[0]
    odds = dict(zip(RELATIONS.names, np.exp(scores), strict=True))
    odds["obl"] += odds.pop("obl:arg") + odds.pop("obl:unmarked")
    wanted = [odds[relation] for relation in own.relations.names]
    assert merged / merged.sum() == pytest.approx(np.array(wanted) / sum(wanted), rel=1e-3)


def test_features_are_the_best_allowed_values_in_uds_order():
    labels = label_set(a="Case=Acc Case=Nom Number=Sing NumType=Card", b="Case=Acc")
    scores = np.zeros((2, 3, 4), np.float32)
    assert labels.names == ["Case=Acc", "Case=Nom", "NumType=Card", "Number=Sing"]
    scores[0, 1], scores[0, 2], scores[1, 1] = [1, 2, 1, 1], [-1, -2, -1, -1], [2, 1, -1, -1]
    scored = Scored(scores, np.array([2, 1]), None)
    assert best_features(scored, labels, Decoding("a")) == [
        ["Case=Nom|Number=Sing|NumType=Card", None],
        ["Case=Acc"],
    ]
    assert best_features(scored, labels, Decoding("b")) == [["Case=Acc", None], ["Case=Acc"]]


def test_name_is_bare_among_nouns_with_no_case_in_a_language_with_no_treebank():
    labels, tags = label_set(a="Case=Nom Number=Sing Number=Plur"), ["PROPN", "PROPN", "NOUN"]
    plain = ["Number=Sing", "Number=Plur", "Number=Sing"]
    declined = [*plain[:2], "Case=Nom|Number=Sing"]
    assert fitting_features(tags, plain, labels, Decoding("z")) == [None, *plain[1:]]
    assert fitting_features(tags, declined, labels, Decoding("z")) == declined
    assert fitting_features(tags, plain, labels, Decoding("a")) == plain


def test_word_with_a_mood_is_finite_in_a_language_with_no_treebank():
    labels = label_set(a="Mood=Ind VerbForm=Fin VerbForm=Part Voice=Act")
    scores = np.array([[[0, 0, 0, 0], [1, -1, -1, 1], [1, -1, 1, -1], [-1, -1, -1, 1]]], np.float32)
    scored, rest = Scored(scores, np.array([3]), None), ["Mood=Ind|VerbForm=Part", "Voice=Act"]
    assert best_features(scored, labels, Decoding("a")) == [["Mood=Ind|Voice=Act", *rest]]
    assert best_features(scored, labels, Decoding("z")) == [
        ["Mood=Ind|VerbForm=Fin|Voice=Act", *rest]
    ]
