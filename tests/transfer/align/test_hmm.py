from itertools import pairwise, product
from random import Random

import numpy as np
import pytest

from spacy_clbt.transfer.align import hmm
from spacy_clbt.transfer.align.hmm import (
    FIRST_LETTERS,
    LAST_LETTERS,
    align_by_best_stem,
    align_by_hmm,
)
from spacy_clbt.transfer.parallel import Pair


@pytest.mark.parametrize(("origins", "words"), [(1, 1), (1, 3), (3, 1), (3, 4), (9, 3)])
def test_forward_backward_equals_the_sum_over_all_paths(origins, words):
    draw, direction = np.random.default_rng(0), hmm._Direction(np.zeros(1, int))
    direction.jumps, emission = draw.random(len(direction.jumps)), draw.random((origins, words))
    kinds = hmm._jumps(origins)
    sharing = np.stack([np.bincount(row)[row] for row in kinds])
    step = (direction.jumps[kinds] + hmm._SMOOTHING) / sharing
    step /= step.sum(1, keepdims=True)
    wanted = np.zeros_like(emission)
    for path in product(range(origins), repeat=words):
        start = (step[0, path[0]] + 1 / origins) / 2
        steps = start * np.prod([step[jump] for jump in pairwise(path)])
        wanted[path, range(words)] += steps * emission[path, range(words)].prod()
    padded, present = (
        draw.random((1, origins + 2, words + 3)),
        np.zeros((1, origins + 2, words + 3), bool),
    )
    padded[0, :origins, :words], present[0, :origins, :words] = emission, True
    found = direction._places(padded, present)[0, :origins, :words]
    assert found == pytest.approx(wanted / wanted.sum(0))


def test_it_finds_the_links_of_a_language_with_endings_a_particle_and_the_opposite_order():
    draw, pairs, wanted = Random(0), [], []
    for _ in range(300):
        meanings = draw.sample(range(100, 180), draw.randint(1, 9))
        target = [f"t{meaning}{draw.choice(['', 'a', 'um'])}" for meaning in reversed(meanings)]
        pairs.append(Pair([f"s{meaning}" for meaning in meanings], [*target, "ka"]))
        wanted.append([(i, len(meanings) - 1 - i) for i in range(len(meanings))])
    found = align_by_hmm(pairs)
    assert sum(links == right for links, right in zip(found, wanted, strict=True)) >= 295


@pytest.mark.parametrize(("spell", "stem"), [("{0}{1}", FIRST_LETTERS), ("{1}{0}", LAST_LETTERS)])
def test_it_finds_the_end_of_the_words_at_which_their_stems_are(spell, stem):
    draw, pairs, wanted = Random(0), [], []
    roots = ["".join(draw.choices("bdklmnrst", k=5)) for _ in range(80)]
    for _ in range(300):
        meanings = draw.sample(range(80), draw.randint(2, 9))
        order = draw.sample(meanings, len(meanings))
        target = [spell.format(roots[own], draw.choice(["ai", "uo", "eia"]) * 2) for own in order]
        pairs.append(Pair([f"s{own}" for own in meanings], target))
        wanted.append([(i, order.index(own)) for i, own in enumerate(meanings)])
    found, chosen = align_by_best_stem(pairs)
    assert chosen == stem
    assert sum(links == right for links, right in zip(found, wanted, strict=True)) >= 285


def test_a_name_is_known_again_under_a_prefix():
    pairs = [Pair([f"a{i}", f"Name{i}x"], [f"uName{i}x", f"b{i}"]) for i in range(1000, 1200)]
    assert align_by_hmm(pairs, stem=LAST_LETTERS) == [[(0, 1), (1, 0)]] * 200


def test_spelling_and_hints_decide_what_statistics_cannot():
    """No word occurs in two pairs."""
    straight, crossed = [(0, 0), (1, 1)], [(0, 1), (1, 0)]
    named = [Pair([f"n{i}", f"s{i}"], [f"t{i}", f"N{i}"]) for i in range(200)]
    assert align_by_hmm(named) == [crossed] * 200
    plain = [Pair([f"a{i}", f"b{i}"], [f"x{i}", f"y{i}"]) for i in range(200)]
    assert align_by_hmm(plain, hints := [straight, crossed] * 100) == hints
    assert align_by_hmm([]) == []
