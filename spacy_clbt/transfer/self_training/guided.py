"""Training a multilingual parser on the target text, guided by the parses of the translations.

Where the encoder knows the language, the parser's own scores are leaned towards the arcs that the
translation projects, and it learns the parses that result. Where it does not, its scores say
nothing yet. So all of the network first learns the projected arcs alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from spacy import Language

from ...pipeline.components.projector import projectors_of
from ...pipeline.doc.conversion import graph_of_words
from ...pipeline.loading import Encoded, parse_encoded, parse_gold_words
from ...ud import Graph
from ..align.by_vectors import align_vectors
from ..align.hmm import align_by_hmm
from ..align.links import Links, links_for_fitting
from ..align.reordering import align_reordered
from ..parallel import Pair
from .estimate import Estimate
from .function_words import attach_function_words
from .graph_projection import (
    ParsedPair,
    has_root_conjuncts,
    with_projected_graph,
    with_root_conjuncts,
)
from .sample import EncodedPair, encode, held_out_of
from .training import Training, train, without_unsure_arcs
from .tree_projection import hints_from, merge_links, project_trees

# With fewer pairs the statistics say too little.
_LEAST_PAIRS = 250
# If the encoder's vectors give fewer of the statistical links, it does not know the language.
_KNOWN = 0.45


class Round(NamedTuple):
    trust: float | None  # in the projected arcs, in log-odds. With None, only they are learned.
    training: Training


SELF_TRAINING = (Round(4.0, Training()),)
_IN_DEPTH = Training(rate=0.003, layers=None, words=250)
PROJECTION = (
    Round(None, _IN_DEPTH._replace(masked=0.05)),
    Round(3.0, _IN_DEPTH._replace(masked=0.15)),
)


class GuidedTraining:
    def __init__(
        self, source: Language, target: Language, sample: Sequence[EncodedPair], shared: str | None
    ) -> None:
        """`shared` names the encoder, if one that can learn reads both languages."""
        self.source, self.target, self.sample, self.shared = source, target, sample, shared
        words = [Pair(pair.source.words, pair.target.words) for pair in sample]
        parsed = list(parse_encoded(source, (pair.source for pair in sample)))
        alignments = [[pair.links for pair in sample]]
        # The share of the statistical links between unlike words that the vectors give too.
        self.familiarity: float | None = None
        if shared and len(sample) >= _LEAST_PAIRS:
            by_vectors = [_align(pair, shared) for pair in sample]
            by_statistics = align_by_hmm(words)
            self.familiarity = _share_found(words, by_statistics, by_vectors)
            if self.is_known:
                alignments += [by_vectors, by_statistics]
            else:
                alignments = [align_reordered(parsed, words, alignments[0])]
        links = map(links_for_fitting, map(merge_links, parsed, *alignments), words)
        targets = (graph_of_words(pair.target) for pair in words)
        self.pairs = list(map(ParsedPair, parsed, targets, links))
        self.projected = project_trees(self.pairs)
        if not self.is_known:
            self.projected = attach_function_words(self.projected)

    @property
    def is_known(self) -> bool:
        return self.familiarity is None or self.familiarity >= _KNOWN

    def lines(self) -> list[str]:
        """For the report."""
        if self.familiarity is None:
            return []
        way = "it knows the language, so the parser self-trained"
        if not self.is_known:
            way = "it hardly knows the language, so the parser learned projected trees"
        return [f"The encoder finds {self.familiarity:.0%} of the statistical links: {way}."]

    def run(self, plain: Sequence[list[str]], rounds: Sequence[Round] = ()) -> Estimate | None:
        """Train the target, and estimate its accuracy if there are pairs enough to hold out."""
        held_out = held_out_of(len(self.pairs))
        kept = [i for i in range(len(self.pairs)) if i not in held_out]
        rounds = rounds or (SELF_TRAINING if self.is_known else PROJECTION)
        for done, (trust, training) in enumerate(rounds):
            treebank = [self.projected[i] for i in kept]
            if trust is not None:
                treebank = self._parses(kept, plain, trust, is_first=not done)
            train(self.target, treebank, training)
        if not held_out:
            return None
        parsed = parse_gold_words(self.target, (self.pairs[i].target for i in held_out))
        return Estimate.of(list(parsed), is_multilingual=True)

    def _parses(
        self, kept: list[int], plain: Sequence[list[str]], trust: float, is_first: bool
    ) -> list[Graph]:
        sentences: list[Encoded] = [self.sample[i].target for i in kept]
        if not is_first:
            sentences = encode(self.target, [sentence.words for sentence in sentences])
        hints = [hints_from(self.projected[i], in_full=not self.is_known) for i in kept]
        unmapped = self._unmapped(sentences) if is_first and self.shared else []
        if unmapped:
            features = ([word.feats for word in graph.words] for graph in unmapped)
            hints = [replace(own, feats=feats) for own, feats in zip(hints, features, strict=True)]
        hinted = (s._replace(hints=own) for s, own in zip(sentences, hints, strict=True))
        parsed = parse_encoded(self.target, hinted, trust)
        pairs = [self.pairs[i]._replace(target=own) for i, own in zip(kept, parsed, strict=True)]
        alone = parse_encoded(self.target, encode(self.target, plain))
        pairs += map(ParsedPair.untranslated, alone)
        graphs, as_roots = map(with_projected_graph, pairs), has_root_conjuncts(unmapped)
        return [without_unsure_arcs(with_root_conjuncts(graph, as_roots)) for graph in graphs]

    def _unmapped(self, sentences: list[Encoded]) -> list[Graph]:
        """The map hides what the source lacks, as English lacks gender, case and second roots."""
        with self.target.select_pipes(disable=[pipe.name for pipe in projectors_of(self.target)]):
            return list(parse_encoded(self.target, sentences))


def _align(pair: EncodedPair, encoder: str) -> Links:
    return align_vectors(*(side.vectors[encoder].float() for side in (pair.source, pair.target)))


def _share_found(pairs: list[Pair], wanted: list[Links], found: list[Links]) -> float | None:
    hits = [
        (i, j) in own
        for pair, links, own in zip(pairs, wanted, found, strict=True)
        for i, j in links
        if pair.source[i] != pair.target[j]
    ]
    return fmean(hits) if hits else None
