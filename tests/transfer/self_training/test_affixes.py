from spacy_clbt.transfer.self_training.affixes import with_affixes_merged
from spacy_clbt.transfer.self_training.projection import ParsedPair, project_trees
from spacy_clbt.ud import Analysis
from spacy_clbt.ud.analysis import graph_of_words

SOURCE = Analysis.of_words(
    ["Ana", "not", "signed"],
    upos=["PROPN", "PART", "VERB"],
    feats=[None, "Polarity=Neg", "Tense=Past"],
    head=[3, 3, 0],
    deprel=["nsubj", "advmod", "root"],
).to_graph()


def projected(target, links):
    """Each verb occurs once, in a text that is long enough for that to be rare."""
    targets = (graph_of_words(target.format(i).split()) for i in range(3500))
    tree = project_trees(with_affixes_merged([ParsedPair(SOURCE, own, links) for own in targets]))[
        0
    ]
    return [(word.upos, word.head, word.feats) for word in tree.words[1:]]


def test_verb_that_is_linked_to_a_negator_is_a_negative_verb():
    assert projected("Ana haku{}", [(0, 0), (1, 1)]) == [("VERB", 0, "Polarity=Neg|Tense=Past")]


def test_frequent_negator_stays_a_word_of_its_own():
    assert projected("Ana no firm{}", [(0, 0), (1, 1), (2, 2)]) == [
        ("PART", 3, "Polarity=Neg"),
        ("VERB", 0, "Tense=Past"),
    ]
