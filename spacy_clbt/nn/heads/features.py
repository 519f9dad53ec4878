"""FEATS, feature by feature. A label is a feature with one of its values, such as `Case=Nom`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from torch import Tensor, nn
from torch.nn.functional import pad

from ...decode.arcs import Decoding, Scored
from ...decode.conventions import Conventions
from ...decode.features import best_features
from ...decode.labels import LabelSet, Target
from ...ud import Analysis
from ..precision import on_device
from .base import Gold, Head, ParserShape, States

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
        totals = self.by_feature(scores).logsumexp(-1).sum(-1)
        return (totals * gold.weights).sum() - gold.total(right)

    def by_feature(self, scores: Tensor) -> Tensor:
        """From [..., label] to [..., feature, value]. Added columns are no value and padding."""
        rows = pad(pad(scores.float(), (0, 1)), (0, 1), value=-1e9)
        return rows[..., on_device(self.labels.values_by_feature, scores.device)]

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
