"""DEPS: the enhanced graph, as one label for each pair of words, with placeholders for markers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ...decode.arcs import Arcs, Decoding, Scored, labelled_graphs
from ...decode.conventions import OWN, Conventions
from ...decode.labels import LabelSet, Target
from ...ud import Analysis, Dep
from ...ud.collapsing import STEP, collapse_graph, expand_graph
from ...ud.enhancer import enhance, with_passive_control
from ...ud.markers import (
    learn_spellings,
    remove_markers,
    restore_markers,
    with_cases,
    with_placeholder,
)
from ...ud.validity import valid_graph
from ..layers import TreePaths
from .base import ArcHead, ParserShape, States

_ONLY_ENHANCED = ("ref", "nsubj:xsubj")


class EnhancedGraph(ArcHead):
    def __init__(self, shape: ParserShape, labels: LabelSet) -> None:
        super().__init__(shape, labels)
        self.paths = TreePaths(shape.width)

    @staticmethod
    def target(sentence: Analysis) -> Target:
        """A partly filled column is no graph to learn from."""
        by_word = collapse_graph(remove_markers(sentence)).deps if all(sentence.deps) else ()
        arcs = [(i, d) for i, deps in enumerate(by_word, 1) for d in deps if d.head != str(i)]
        return Target([dep.label for _, dep in arcs], [(i, int(dep.head)) for i, dep in arcs])

    @classmethod
    def conventions(cls, treebank: Sequence[Analysis]) -> Conventions:
        """Where a language has no graphs, its labels follow from those of its trees."""
        if (found := super().conventions(treebank)).annotated:
            return replace(found, spellings=learn_spellings(s for s in treebank if all(s.deps)))
        basic = {deprel for sentence in treebank for deprel in sentence.deprel if deprel}
        return Conventions(sorted({*map(with_placeholder, basic), *_ONLY_ENHANCED}))

    def forward(self, states: States, earlier: Mapping[str, Tensor]) -> Tensor:
        """The log-odds of each arc."""
        parent = earlier["tree"].detach().exp() * states.possible
        return self.arc_scorer(states.values) + self.paths(states.values, parent)

    def arc_loss(self, states: States, scores: Tensor, gold: Tensor) -> Tensor:
        arcs = torch.zeros_like(scores).index_put_(tuple(gold), scores.new_ones(()))
        known = states.possible & arcs.flatten(1).any(1)[:, None, None]
        return binary_cross_entropy_with_logits(scores[known], arcs[known], reduction="sum")

    def decode(self, scored: Scored, decoding: Decoding) -> list[Arcs]:
        return labelled_graphs(scored, self.labels, decoding)

    def label(self, words: Analysis, choice: Arcs, decoding: Decoding) -> Analysis:
        conventions = self.labels.for_language(decoding.lang).conventions
        # A multilingual parser that knows no graph of this language starts from its tree. Other
        # languages' graphs only propose the arcs to add, and the empty nodes.
        from_tree = self.labels.is_unseen(decoding.lang)
        only_extra = from_tree and not any(STEP in label for label in choice.labels)
        if self.labels.annotated:
            deps: list[tuple[Dep, ...]] = [()] * len(words)
            for dependent, head, label, sure in zip(*choice, strict=True):
                if not only_extra or head != words.head[dependent - 1]:
                    deps[dependent - 1] += (Dep(str(head), label, sure),)
            words = expand_graph(words.but(deps=deps))
        words = enhance(words) if decoding.ud_rules or from_tree else words
        words = valid_graph(words) if self.labels.languages else words
        if OWN not in self.labels.conventions:  # A user's own treebank has the last word.
            words = with_passive_control(words)
        words = with_cases(words, everywhere=decoding.case_labels and from_tree)
        return restore_markers(words, conventions.spellings)


HEAD = EnhancedGraph
