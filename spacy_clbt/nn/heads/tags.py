"""UPOS."""

from collections.abc import Mapping, Sequence

from torch import Tensor, nn

from ...decode.arcs import Decoding, Scored
from ...decode.hints import matches
from ...decode.labels import LabelSet, Target
from ...ud import Analysis
from .base import Gold, Head, ParserShape, States


class Tags(Head):
    def __init__(self, shape: ParserShape, labels: LabelSet) -> None:
        super().__init__(shape, labels)
        self.scorer = nn.Linear(shape.width, len(labels.names))

    @staticmethod
    def target(sentence: Analysis) -> Target:
        tags = sentence.words.upos
        return Target([(w, 0, tag) for w, tag in enumerate(tags, 1) if tag], list(map(bool, tags)))

    def forward(self, states: States, earlier: Mapping[str, Tensor]) -> Tensor:
        return self.scorer(states.values)

    def loss(self, states: States, scores: Tensor, gold: Gold) -> Tensor:
        return gold.label_loss(scores[*gold.places[:2]])

    def favour(self, scored: Scored, given: Sequence[Analysis], trust: float) -> Scored:
        hinted = matches([words.upos for words in given], self.labels.names)
        return scored._replace(scores=scored.scores + trust * hinted)

    def decode(self, scored: Scored, decoding: Decoding) -> list[list[int]]:
        return scored.scores[:, 1:].argmax(-1).tolist()

    def label(self, words: Analysis, choice: list[int], decoding: Decoding) -> Analysis:
        tags = [self.labels.names[tag] for tag in choice[: len(words)]]
        return words if decoding.keep_tags else words.but(upos=tags)


HEAD = Tags
