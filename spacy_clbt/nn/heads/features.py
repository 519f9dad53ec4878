"""FEATS, feature by feature. A label is a feature with one of its values, such as `Case=Nom`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from ...decode.arcs import Decoding, Scored
from ...decode.conventions import Conventions
from ...decode.features import best_features, fitting_features
from ...decode.labels import LabelSet, Target
from ...ud import Analysis
from ..precision import on_device
from .base import Gold, Head, ParserShape, States

# A word lacks most features. Starting there keeps this loss from drowning the others at first.
_INITIAL_BIAS = -5.0
# In log-odds. Far above any score, and far below where a float overflows.
_SUREST = 70.0


class Features(Head):
    """A softmax over each feature's values, in which having no value scores zero."""

    def __init__(self, shape: ParserShape, labels: LabelSet) -> None:
        super().__init__(shape, labels)
        self.scorer = nn.Linear(shape.width, len(labels.names))
        nn.init.constant_(self.scorer.bias, _INITIAL_BIAS)

    @staticmethod
    def target(sentence: Analysis) -> Target:
        """A sentence with no feature at all is taken to lack the column."""
        words = enumerate(column := sentence.words.feats, 1)
        labels = [(word, 0, pair) for word, feats in words if feats for pair in feats.split("|")]
        return Target(labels, [bool(labels)] * len(column))

    @classmethod
    def conventions(cls, treebank: Sequence[Analysis]) -> Conventions:
        words = {pair for own in treebank for pair in zip(own.upos, own.feats, strict=True)}
        tagged = {f"{tag} {pair}" for tag, feats in words if feats for pair in feats.split("|")}
        return replace(super().conventions(treebank), tagged=sorted(tagged))

    def forward(self, states: States, earlier: Mapping[str, Tensor]) -> Tensor:
        return self.scorer(states.values)

    def loss(self, states: States, scores: Tensor, gold: Gold) -> Tensor:
        right = scores[*gold.places[:2], gold.labels.clamp(min=0)].float() * (gold.labels >= 0)
        return (self._totals(scores).log().sum(-1) * gold.weights).sum() - gold.total(right)

    def cross_entropy(self, scores: Tensor, wanted: Tensor) -> Tensor:
        """Against the probabilities that other scores give. Both are [word, label]."""
        shares = _odds(wanted) / self._totals(wanted)[:, self._features(scores)]
        return self._totals(scores).log().sum() - (shares * scores.float()).sum()

    def _totals(self, scores: Tensor) -> Tensor:
        """[..., feature]: the odds of all its values, and of having none."""
        ones = torch.ones(*scores.shape[:-1], max(self.labels.features) + 1, device=scores.device)
        return ones.index_add(-1, self._features(scores), _odds(scores))

    def _features(self, scores: Tensor) -> Tensor:
        return on_device(self.labels.features, scores.device)

    def decode(self, scored: Scored, decoding: Decoding) -> list[list[str | None]]:
        return best_features(scored, self.labels, decoding)

    def label(self, words: Analysis, choice: list[str | None], decoding: Decoding) -> Analysis:
        """A sentence that was given any features keeps them as they are."""
        if any(words.feats):
            return words
        return words.but(feats=fitting_features(words.upos, choice, self.labels, decoding))


def _odds(scores: Tensor) -> Tensor:
    return scores.float().clamp(-_SUREST, _SUREST).exp()


HEAD = Features
