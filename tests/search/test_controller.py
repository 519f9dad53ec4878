import numpy as np
import pytest
import torch

from spacy_clbt.search.controller import Controller, gradient, reward

T, F = True, False


def anything(mask):
    return True


def test_reward_and_gradient_on_a_worked_example():
    # Against 111 the mask gains 4 and differs in one source: 4 * 0.5**0 * (0, 1, 0).
    # Against 010 it gains 8 and differs in all three:        8 * 0.5**2 * (1, 1, 1).
    # Against 110 it loses 2 and differs in two:             -2 * 0.5**1 * (0, 1, 1).
    earlier = {(T, T, T): 80.0, (F, T, F): 76.0, (T, T, F): 86.0}
    rewards = reward((T, F, T), 84.0, earlier, discount=0.5)
    assert rewards.tolist() == [2, 5, 1]
    found = gradient((T, F, T), np.array([0.5, 0.2, 0.9]), rewards)
    assert found == pytest.approx([0.5 * 2, -0.2 * 5, 0.1 * 1])


def test_updates_are_torchs_sgd_on_the_log_probabilities():
    random, controller = np.random.default_rng(0), Controller(4, 0.5, 0.1, 0.9)
    logits = torch.zeros(4, dtype=torch.float64, requires_grad=True)
    sgd, best = torch.optim.SGD([logits], lr=0.1, momentum=0.9), {}
    for _ in range(20):
        mask, score = controller.draw(random, anything), random.normal(80, 1)
        chosen = torch.tensor(mask, dtype=torch.float64)
        log_p = torch.distributions.Bernoulli(logits=logits).log_prob(chosen)
        sgd.zero_grad()
        (-log_p @ torch.from_numpy(reward(mask, score, best, 0.5))).backward()
        sgd.step()
        best[mask] = max(score, best.get(mask, 0))
        controller.learn(mask, score)
    assert len(best) < 20, "no mask came up again"
    assert controller.probabilities == pytest.approx(logits.sigmoid().tolist())


def test_first_mask_has_all_sources_and_teaches_nothing():
    controller = Controller(3, 0.5, 0.1, 0.9)
    mask = controller.draw(np.random.default_rng(0), anything)
    assert mask == (T, T, T)
    controller.learn(mask, 70)
    assert controller.probabilities.tolist() == [0.5] * 3


@pytest.mark.parametrize("logits", [[0, 0], [-99, -99], [99, 99]])
def test_masks_are_never_empty_or_repeated(logits):
    random, controller = np.random.default_rng(0), Controller(2, 0.5, 0, 0)
    controller.logits = np.array(logits, float)
    for _ in range(12):
        mask = controller.draw(random, anything)
        assert any(mask)
        assert mask != controller.last
        controller.learn(mask, 1)


def test_controller_beats_random_search_on_planted_sources():
    worth = np.array([2, 2, 1.5, 1, 1, 0, -1, -1, -1.5, -2, -2, -3])

    def search(seed, learn_rate):
        random, controller = np.random.default_rng(seed), Controller(12, 0.5, learn_rate, 0.9)
        for _ in range(30):
            mask = controller.draw(random, anything)
            controller.learn(mask, 80 + worth @ mask + random.normal(0, 0.3))
        return worth @ max(controller.scores, key=controller.scores.get)

    gains = np.array([search(seed, 0.1) - search(seed, 0) for seed in range(40)])
    assert gains.mean() > 3 * gains.std() / np.sqrt(len(gains))
    assert (gains > 0).sum() > 3 * (gains < 0).sum()
