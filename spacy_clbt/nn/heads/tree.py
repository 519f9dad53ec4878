"""HEAD and DEPREL: the basic tree."""

from collections.abc import Mapping, Sequence

from torch import Tensor

from ...decode.arcs import Arcs, Decoding, Scored, labelled_trees
from ...decode.hints import favour_trees
from ...decode.labels import Target
from ...ud import Analysis
from .base import ArcHead, Gold, States


class Tree(ArcHead):
    @staticmethod
    def target(sentence: Analysis) -> Target:
        words = sentence.words
        arcs = enumerate(zip(words.head, words.deprel, strict=True), 1)
        labels = [(word, head, label) for word, (head, label) in arcs if head is not None]
        return Target(labels, [head is not None for head in words.head])

    def forward(self, states: States, earlier: Mapping[str, Tensor]) -> Tensor:
        """Log-probabilities over each word's heads."""
        return self.arc_scorer(states.values).masked_fill(~states.possible, -1e9).log_softmax(-1)

    def score_labels(self, states: States, arcs: Tensor) -> Tensor:
        return self.label_scorer.of_options(states.values, arcs)

    def arc_loss(self, states: States, scores: Tensor, gold: Gold) -> Tensor:
        return -gold.total(scores[*gold.places])

    def favour(self, scored: Scored, given: Sequence[Analysis], trust: float) -> Scored:
        return favour_trees(scored, given, self.labels.names, trust)

    def decode(self, scored: Scored, decoding: Decoding) -> list[Arcs]:
        return labelled_trees(scored, self.labels, decoding)

    def label(self, words: Analysis, choice: Arcs, decoding: Decoding) -> Analysis:
        return words.but(
            head=choice.heads, deprel=choice.labels, head_probability=choice.probabilities
        )


HEAD = Tree
