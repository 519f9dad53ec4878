"""HEAD and DEPREL: the basic tree."""

from collections.abc import Mapping, Sequence

from torch import Tensor

from ...decode.arcs import Arcs, Decoding, Scored, labelled_trees
from ...decode.hints import favour_trees
from ...decode.labels import Target
from ...segment.facts import language_facts
from ...ud import Analysis, Dep
from ...ud.majority import as_most_treebanks
from ...ud.prepositions import join_prepositions
from ...ud.validity import valid_tree
from .base import ArcHead, States


class Tree(ArcHead):
    @staticmethod
    def target(sentence: Analysis) -> Target:
        words = sentence.words
        arcs = [(word, head) for word, head in enumerate(words.head, 1) if head is not None]
        return Target([words.deprel[word - 1] for word, _ in arcs], arcs)

    def forward(self, states: States, earlier: Mapping[str, Tensor]) -> Tensor:
        """Log-probabilities over each word's heads."""
        return self.arc_scorer(states.values).masked_fill(~states.possible, -1e9).log_softmax(-1)

    def score_labels(self, states: States, arcs: Tensor) -> Tensor:
        return self.label_scorer.of_options(states.values, arcs)

    def arc_loss(self, states: States, scores: Tensor, gold: Tensor) -> Tensor:
        return -scores[*gold].sum()

    def favour(self, scored: Scored, given: Sequence[Analysis], trust: float) -> Scored:
        return favour_trees(scored, given, self.labels.names, trust)

    def decode(self, scored: Scored, decoding: Decoding) -> list[Arcs]:
        return labelled_trees(scored, self.labels, decoding)

    def label(self, words: Analysis, choice: Arcs, decoding: Decoding) -> Analysis:
        """The tree also stands in for the enhanced graph, until a head gives one."""
        _, heads, labels, sure = choice
        words = words.but(head=heads, deprel=labels, head_probability=sure)
        if self.labels.languages and not decoding.keep_tags:
            if self.labels.is_unseen(decoding.lang):
                words = join_prepositions(words, language_facts(decoding.lang or "").prepositions)
                words = as_most_treebanks(valid_tree(words))
            words = valid_tree(words)
        deps = map(Dep, map(str, words.head), map(str, words.deprel), sure)
        return words.but(deps=[(dep,) for dep in deps])


HEAD = Tree
