from random import Random

import pytest

from spacy_clbt.transfer.align.hmm import align_by_hmm
from spacy_clbt.transfer.align.reordering import align_reordered, flipped_sides, reordered
from spacy_clbt.transfer.parallel import Pair
from spacy_clbt.ud import Graph, Node

ARCS = [(2, "nsubj"), (0, "root"), (5, "det"), (5, "amod"), (2, "obj"), (7, "case"), (2, "obl")]
WORDS = ["Ana", "buys", "the", "red", "tea", "in", "town"]


def tree(forms):
    rows = enumerate(zip(forms, ARCS, strict=True), 1)
    return Graph(tuple(Node(str(i), form, head=h, deprel=label) for i, (form, (h, label)) in rows))


@pytest.mark.parametrize(
    ("flipped", "text"),
    [
        ([], "Ana buys the red tea in town"),
        ([("nsubj", False)], "Ana buys the red tea in town"),
        ([("nsubj", True)], "buys Ana the red tea in town"),
        ([("det", True), ("amod", True)], "Ana buys tea red the in town"),
        ([("obj", False), ("obl", False), ("case", True)], "Ana town in the red tea buys"),
    ],
)
def test_flipped_phrases_are_mirrored_around_their_head(flipped, text):
    assert " ".join(WORDS[i] for i in reordered(tree(WORDS), flipped)) == text


def test_side_is_flipped_only_on_many_arcs():
    links = [(1, 0), (3, 2), (4, 1)]
    assert flipped_sides([tree(WORDS)] * 21, [links] * 21) == {("amod", True)}
    assert flipped_sides([tree(WORDS)] * 20, [links] * 20) == set()


def test_rare_words_are_linked_by_the_order_that_common_ones_show():
    """The target puts adjectives after nouns. In the last pairs, both are words that occur once."""
    draw, order, pairs = Random(0), [0, 1, 2, 4, 3, 5, 6], []
    for n in range(300):
        meanings = [f"{10 * place + draw.randrange(10):03}" for place in range(7)]
        meanings[3:5] = [f"{n + 100}", f"{n + 500}"] if n >= 150 else meanings[3:5]
        pairs.append(Pair([f"s{m}" for m in meanings], [f"t{meanings[i]}" for i in order]))
    found = align_reordered([tree(pair.source) for pair in pairs], pairs, [[]] * 300)
    assert found == [list(enumerate(order))] * 300
    assert align_by_hmm(pairs) != found
