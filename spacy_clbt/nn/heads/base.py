"""What a head is: a column's labels, scores, loss and decoding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ...decode.arcs import Decoding, Scored
from ...decode.conventions import Conventions
from ...decode.labels import UNKNOWN, LabelSet, Target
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
    heads: Sequence[str]

    @property
    def width(self) -> int:
        return 2 * self.lstm_width


class States(NamedTuple):
    """What the heads read. Position 0 of each sentence is the root."""

    values: Tensor  # [sentence, position, feature]
    is_word: Tensor  # [sentence, position]
    possible: Tensor  # [sentence, dependent, head]


class Head(nn.Module):
    """As it stands it has no weights and learns nothing. Heads run in the order of the config."""

    # The labels that it has even if no treebank does.
    ALWAYS: ClassVar[tuple[str, ...]] = ()

    def __init__(self, shape: ParserShape, labels: LabelSet) -> None:
        super().__init__()
        self.labels = labels

    @staticmethod
    def target(sentence: Analysis) -> Target:
        return Target(())

    @classmethod
    def conventions(cls, treebank: Sequence[Analysis]) -> Conventions:
        """What one language's sentences have in this column."""
        found = {label for sentence in treebank for label in cls.target(sentence).labels if label}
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

    def loss(self, states: States, scores: Tensor, targets: Sequence[Target]) -> Tensor | float:
        """Summed over the batch. What a target leaves out costs nothing."""
        return 0.0

    def favour(self, scored: Scored, given: Sequence[Analysis], trust: float) -> Scored:
        """The scores, with `trust` added to what the sentences already have in this column."""
        return scored

    def decode(self, scored: Scored, decoding: Decoding) -> Sequence[Any]:
        """The choice for each sentence, in NumPy alone."""
        return [None] * len(scored.lengths)

    def label(self, words: Analysis, choice: Any, decoding: Decoding) -> Analysis:
        """The sentence with this head's column filled."""
        raise NotImplementedError

    def label_loss(self, scores: Tensor, targets: Sequence[Target]) -> Tensor:
        gold = torch.tensor(self.labels.numbers(targets), dtype=torch.long, device=scores.device)
        return cross_entropy(scores.float(), gold, ignore_index=UNKNOWN, reduction="sum")


class ArcHead(Head):
    ALWAYS = ("root", "dep")

    def __init__(self, shape: ParserShape, labels: LabelSet) -> None:
        super().__init__(shape, labels)
        width, dropout, self.label_share = shape.width, shape.dropout, shape.label_share
        self.arc_scorer = ArcScorer(width, shape.arc_width, dropout)
        self.label_scorer = LabelScorer(width, shape.label_width, len(labels.names), dropout)

    def score_labels(self, states: States, arcs: Tensor) -> Tensor:
        return self.label_scorer(states.values, arcs)

    def arc_loss(self, states: States, scores: Tensor, gold: Tensor) -> Tensor:
        """`gold` is [3, arcs]: sentence, dependent, head."""
        raise NotImplementedError

    def loss(self, states: States, scores: Tensor, targets: Sequence[Target]) -> Tensor | float:
        if not (arcs := [(i, *arc) for i, target in enumerate(targets) for arc in target.arcs]):
            return 0.0
        gold, share = torch.tensor(arcs, device=scores.device).T, self.label_share
        labels = self.label_loss(self.label_scorer(states.values, gold), targets)
        # With equal shares, each loss counts once.
        return 2 * ((1 - share) * self.arc_loss(states, scores, gold) + share * labels)
