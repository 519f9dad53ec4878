"""ACE's controller: one Bernoulli variable for each source, trained by policy gradient."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

Mask = tuple[bool, ...]
Vector = NDArray[np.float64]

_MAX_DRAWS = 1000


def reward(mask: Mask, score: float, earlier: Mapping[Mask, float], discount: float) -> Vector:
    """Equation 2: each source is credited with the gains over the masks that differ in it.

    A mask that differs in more sources says less about any one of them, so it is discounted.
    """
    changes = np.array(list(earlier), bool).reshape(-1, len(mask)) != mask  # [earlier, source]
    gains = score - np.array(list(earlier.values()), float)
    return (gains * discount ** (changes.sum(1) - 1.0)) @ changes


def gradient(mask: Mask, probabilities: Vector, rewards: Vector) -> Vector:
    """Equation 3. The derivative of a Bernoulli log-probability by its logit is a - p."""
    return (np.array(mask) - probabilities) * rewards


class Controller:
    """With a `learn_rate` of 0 this is a random search."""

    def __init__(self, sources: int, discount: float, learn_rate: float, momentum: float) -> None:
        self.discount, self.learn_rate, self.momentum = discount, learn_rate, momentum
        self.logits, self.velocity = np.zeros(sources), np.zeros(sources)
        self.scores: dict[Mask, float] = {}
        self.last: Mask | None = None

    @property
    def probabilities(self) -> Vector:
        return 0.5 + 0.5 * np.tanh(self.logits / 2)

    def draw(self, random: np.random.Generator, allowed: Callable[[Mask], bool]) -> Mask:
        """All sources at first. Then an allowed mask that is not empty and not the last one."""
        size = len(self.logits)
        if self.last is None:
            return (True,) * size
        # A controller that has become sure of the last mask may never draw another. Its neighbours
        # then stand in, and after them the single sources, which are the likeliest to be allowed.
        single = random.permutation(np.eye(size, dtype=bool))
        drawn = random.random((_MAX_DRAWS, size)) < self.probabilities
        for row in np.concatenate([drawn, single ^ self.last, single]):
            mask = tuple(row.tolist())
            if any(mask) and mask != self.last and allowed(mask):
                return mask
        return self.last

    def learn(self, mask: Mask, score: float) -> None:
        """One step of SGD with momentum. The first mask has nothing to be compared with."""
        rewards = reward(mask, score, self.scores, self.discount)
        self.velocity = self.momentum * self.velocity + gradient(mask, self.probabilities, rewards)
        self.logits = self.logits + self.learn_rate * self.velocity
        self.scores[mask] = max(score, self.scores.get(mask, score))
        self.last = mask
