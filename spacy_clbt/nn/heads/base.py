"""What a head is: a column's labels, scores, loss and decoding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ...decode.arcs import Decoding, Scored
from ...decode.conventions import Conventions
from ...decode.labels import LabelSet, Target
from ...ud import Analysis
from ..layers import ArcScorer, LabelScorer


@dataclass(frozen=True)
class ParserShape:
    lstm_width: int
    lstm_depth: int
    residual: bool
    arc_width: int
    label_width: int
    dropout: float
    label_share: float

    @property
    def width(self) -> int:
        return 2 * self.lstm_width


class States(NamedTuple):
    """What the heads read. Position 0 of each sentence is the root."""

    values: Tensor  # [sentence, position, feature]
    is_word: Tensor  # [sentence, position]
    possible: Tensor  # [sentence, dependent, head]


class Gold(NamedTuple):
    """A batch's targets for one head."""

    places: Tensor  # [3, label]: sentence, dependent, head
    labels: Tensor
    weights: Tensor  # [sentence, position]

    def total(self, losses: Tensor) -> Tensor:
        """The sum of one loss for each label, by the weight of its word."""
        return losses @ self.weights[self.places[0], self.places[1]]

    def label_loss(self, scores: Tensor) -> Tensor:
        return self.total(cross_entropy(scores.float(), self.labels, reduction="none"))


class Head(nn.Module):
    """As it stands it has no weights and learns nothing. Heads run in the order of the config."""

    # The labels that it has even if no treebank does.
    ALWAYS: ClassVar[tuple[str, ...]] = ()

    def __init__(self, shape: ParserShape, labels: LabelSet) -> None:
        super().__init__()
        self.labels = labels

    @staticmethod
    def target(sentence: Analysis) -> Target:
        return Target()

    @classmethod
    def conventions(cls, treebank: Sequence[Analysis]) -> Conventions:
        """What one language's sentences have in this column."""
        found = {label for sentence in treebank for label in cls.target(sentence).names}
        return Conventions(sorted(found), annotated=bool(found))

    @classmethod
    def collect(cls, treebanks: Mapping[str, Sequence[Analysis]]) -> LabelSet:
        """The labels in the sentences of each language."""
        conventions = {lang: cls.conventions(treebank) for lang, treebank in treebanks.items()}
        found = {label for own in conventions.values() if own.annotated for label in own.labels}
        return LabelSet(sorted(found.union(cls.ALWAYS)) or ["X"], bool(found), conventions)

    def forward(self, states: States, earlier: Mapping[str, Tensor]) -> Tensor:
        """The batch's scores. `earlier` has those of the heads before this one."""
        return states.values[..., :0]

    def gold(self, targets: Sequence[Target], longest: int) -> Gold:
        """A label that the head lacks is not learned."""
        number = self.labels.number
        rows = [
            (i, w, h, number(name)) for i, own in enumerate(targets) for w, h, name in own.labels
        ]
        weights = np.zeros((len(targets), 1 + longest), np.float32)
        for row, target in zip(weights, targets, strict=True):
            row[1 : 1 + len(target.weights)] = target.weights
        columns = torch.from_numpy(np.array(rows, np.int64).T)
        return Gold(columns[:3], columns[3], torch.from_numpy(weights))

    def loss(self, states: States, scores: Tensor, gold: Gold) -> Tensor:
        """Summed over the batch. No shape depends on a value, so a GPU is never waited for."""
        raise NotImplementedError

    def favour(self, scored: Scored, given: Sequence[Analysis], trust: float) -> Scored:
        """The scores, with `trust` added to what the sentences already have in this column."""
        return scored

    def decode(self, scored: Scored, decoding: Decoding) -> Sequence[Any]:
        """The choice for each sentence, in NumPy alone."""
        return [None] * len(scored.lengths)

    def label(self, words: Analysis, choice: Any, decoding: Decoding) -> Analysis:
        """The sentence with this head's column filled."""
        raise NotImplementedError


class ArcHead(Head):
    ALWAYS = ("root", "dep")

    def __init__(self, shape: ParserShape, labels: LabelSet) -> None:
        super().__init__(shape, labels)
        width, dropout, self.label_share = shape.width, shape.dropout, shape.label_share
        self.arc_scorer = ArcScorer(width, shape.arc_width, dropout)
        self.label_scorer = LabelScorer(width, shape.label_width, len(labels.names), dropout)

    def score_labels(self, states: States, arcs: Tensor) -> Tensor:
        return self.label_scorer(states.values, arcs)

    def arc_loss(self, states: States, scores: Tensor, gold: Gold) -> Tensor:
        raise NotImplementedError

    def loss(self, states: States, scores: Tensor, gold: Gold) -> Tensor:
        labels, share = (
            gold.label_loss(self.label_scorer(states.values, gold.places)),
            self.label_share,
        )
        # With equal shares, each loss counts once.
        return 2 * ((1 - share) * self.arc_loss(states, scores, gold) + share * labels)
