from spacy_clbt.transfer.self_training.voting import voted, with_features
from spacy_clbt.ud import Analysis

FORMS = ["Ana", "Gil", "no", "vino"]


def ballot(**columns):
    return Analysis.of_words(FORMS, **columns).to_graph()


def test_two_votes_decide_and_the_closer_relative_breaks_a_tie():
    heads = [[4, 1, 4, 0], [2, 4, None, None], [4, 3, None, None], [2, None, None, 1]]
    agreed = voted([ballot(head=own) for own in heads], ballot())
    assert [word.head for word in agreed.words] == [4, None, None, None]


def test_parser_votes_only_where_it_is_sure():
    tags = ["PROPN", "PROPN", "ADV", "VERB"]
    own = ballot(upos=tags, head_probability=[0.9, 0.5, None, 0.9])
    agreed = voted([ballot(upos=[*tags[:3], "NOUN"])], own)
    assert [word.upos for word in agreed.words] == ["PROPN", None, None, None]


def test_names_and_the_features_that_translate_carry_over():
    feats = ["Case=Nom|Number=Sing", None, "Polarity=Neg", "Tense=Past"]
    known = {"upos": ["PROPN", "PROPN", "PART", "VERB"], "deprel": ["dep"] * 4, "feats": feats}
    names = [["NE=I-PER", "NE=B-PER", "NE=B-LOC", None], ["NE=B-PER", "NE=I-PER", None, None]]
    agreed = voted([ballot(**known, misc=own) for own in names], ballot())
    own = ballot(upos=["PROPN", "X", "ADV", "NOUN"], feats=["Gender=Fem|Number=Plur", *[None] * 3])
    assert [(word.feats, word.misc) for word in with_features(own, agreed).words] == [
        ("Gender=Fem|Number=Sing", "NE=B-PER"),
        (None, "NE=I-PER"),
        ("Polarity=Neg", None),
        (None, None),
    ]


def test_arcs_that_win_alone_but_form_a_cycle_are_dropped():
    heads = [[2, 0, 2, 2], [2, 1, 2, 0], [4, 1, 2, 3]]
    agreed = voted([ballot(head=own) for own in heads], ballot())
    assert [word.head for word in agreed.words] == [None, None, 2, None]
