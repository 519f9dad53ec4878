"""FEATS, feature by feature. A label is a feature with one of its values, such as `Case=Nom`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from ...decode.arcs import Decoding, Scored
from ...decode.conventions import Conventions
from ...decode.features import best_features
from ...decode.labels import UNKNOWN, LabelSet, Target
from ...ud import Analysis
from .base import Head, ParserShape, States

# A word lacks most features. Starting there keeps this loss from drowning the others at first.
_INITIAL_BIAS = -5.0


class Features(Head):
    """A softmax over each feature's values, in which having no value scores zero."""

    def __init__(self, shape: ParserShape, labels: LabelSet) -> None:
        super().__init__(shape, labels)
        self.scorer = nn.Linear(shape.width, len(labels.names))
        nn.init.constant_(self.scorer.bias, _INITIAL_BIAS)

    @staticmethod
    def target(sentence: Analysis) -> Target:
        """A sentence with no feature at all is taken to lack the column."""
        words = enumerate(sentence.words.feats, 1)
        pairs = [(word, pair) for word, feats in words if feats for pair in feats.split("|")]
        return Target([pair for _, pair in pairs], words=[word for word, _ in pairs])

    @classmethod
    def conventions(cls, treebank: Sequence[Analysis]) -> Conventions:
        words = {pair for own in treebank for pair in zip(own.upos, own.feats, strict=True)}
        tagged = {f"{tag} {pair}" for tag, feats in words if feats for pair in feats.split("|")}
        return replace(super().conventions(treebank), tagged=sorted(tagged))

    def forward(self, states: States, earlier: Mapping[str, Tensor]) -> Tensor:
        return self.scorer(states.values)

    def loss(self, states: States, scores: Tensor, targets: Sequence[Target]) -> Tensor | float:
        places = [(i, word) for i, target in enumerate(targets) for word in target.words]
        numbers = zip(places, self.labels.numbers(targets), strict=True)
        if not (known := [(*place, label) for place, label in numbers if label != UNKNOWN]):
            return 0.0
        gold, scores = torch.tensor(known, device=scores.device).T, scores.float()
        annotated = torch.isin(torch.arange(len(targets), device=scores.device), gold[0])
        rows = scores[states.is_word & annotated[:, None]]  # [word, label]
        values = torch.from_numpy(self.labels.values_by_feature).to(scores.device)
        # The two columns that are added stand for no value, and for padding.
        rows = torch.cat([rows, rows.new_tensor([0.0, -torch.inf]).expand(len(rows), -1)], 1)
        return rows[:, values].logsumexp(-1).sum() - scores[*gold].sum()

    def decode(self, scored: Scored, decoding: Decoding) -> list[list[str | None]]:
        return best_features(scored, self.labels, decoding)

    def label(self, words: Analysis, choice: list[str | None], decoding: Decoding) -> Analysis:
        """A sentence that was given any features keeps them as they are."""
        if any(words.feats):
            return words
        if (own := self.labels.for_language(decoding.lang)).tagged:
            pairs = zip(words.upos, choice, strict=True)
            choice = [feats and own.fitting(tag, feats) for tag, feats in pairs]
        return words.but(feats=choice)


HEAD = Features
