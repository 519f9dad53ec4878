"""DEPS: the enhanced graph, as one label for each pair of words, with placeholders for markers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ...decode.arcs import Arcs, Decoding, Scored, labelled_graphs
from ...decode.conventions import Conventions
from ...decode.labels import LabelSet, Target
from ...ud import Analysis, Dep
from ...ud.collapsing import collapse_graph
from ...ud.markers import learn_spellings, remove_markers, with_placeholder
from ..layers import TreePaths
from .base import ArcHead, Gold, ParserShape, States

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
        return Target([(i, int(dep.head), dep.label) for i, dep in arcs], [1] * len(by_word))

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

    def arc_loss(self, states: States, scores: Tensor, gold: Gold) -> Tensor:
        arcs = torch.zeros_like(scores).index_put_(tuple(gold.places), scores.new_ones(()))
        weights = states.possible * gold.weights[..., None]
        return binary_cross_entropy_with_logits(scores, arcs, weights, reduction="sum")

    def decode(self, scored: Scored, decoding: Decoding) -> list[Arcs]:
        return labelled_graphs(scored, self.labels, decoding)

    def label(self, words: Analysis, choice: Arcs, decoding: Decoding) -> Analysis:
        """The labels are as they were learned: collapsed, and with placeholders."""
        deps: list[tuple[Dep, ...]] = [()] * len(words)
        for dependent, head, label, sure in zip(*choice, strict=True):
            deps[dependent - 1] += (Dep(str(head), label, sure),)
        return words.but(deps=deps)


HEAD = EnhancedGraph
