"""Training a parser on the target text, guided by the parses of the translations.

Where the encoder knows the language, a multilingual parser's own scores are leaned towards the arcs
that the translation projects, and it learns the parses that result. Where it does not, its scores
say nothing yet, so all of the network first learns the projected arcs alone. A parser of one
language learns its own parses, once they are relabelled.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from ...batching import bounded_batches
from ...core.parser import WORDS_AT_ONCE, Parser, TrainingExample
from ...core.sources import Encoded
from ...nn.own_pieces import tuning_pieces
from ...nn.pieces import Words
from ...training.adaptation import fine_tune
from ...training.batches import count_batches
from ...training.fit import partly_undone
from ...ud import Analysis, Graph
from ...ud.analysis import graph_of_words
from ..align.by_vectors import align_vectors
from ..align.links import Links
from ..parallel import Pair
from .estimate import Estimate
from .linked import LinkedText
from .projection import (
    ParsedPair,
    has_root_conjuncts,
    hints_from,
    with_projected_graph,
    with_root_conjuncts,
)
from .relabelling import relabel
from .sample import EncodedPair, held_out_of

# A parser's own basic arcs that are less likely than this are not learned.
_LEAST_PROBABILITY = 0.5
# What a projected arc gains where the encoder knows the language, in log-odds.
TRUST = 4.0


class Round(NamedTuple):
    """One epoch."""

    trust: float | None  # in the projected arcs, in log-odds. With None, only they are learned.
    masked: float = 0.2
    rate: float = 0.0015
    # The encoder's top layers that learn, or None for all and the embeddings of the text's pieces.
    layers: int | None = 4
    words: int = 400  # in a batch
    undone: float = 0  # the share of the way that the weights then go back


ONE_LANGUAGE, GUIDED = (Round(0.0),), (Round(TRUST, undone=0.35),)
PROJECTION = (Round(None, 0.05, 0.003, None, 250), Round(3.0, 0.15, 0.003, None, 250))


class SelfTraining:
    def __init__(self, source: Parser, sample: Sequence[EncodedPair], shared: str | None) -> None:
        """`shared` names the encoder, if one that can learn reads both languages."""
        self.sample, self.shared = sample, shared if source.is_multilingual else None
        words = [Pair(list(s.words.form), list(t.words.form)) for s, t, _ in sample]
        parsed = graphs_of(source, [pair.source for pair in sample])
        by_vectors = [_align(pair, self.shared) for pair in sample] if self.shared else []
        linked = LinkedText.of(parsed, words, [pair.links for pair in sample], by_vectors)
        (self.pairs, self.familiarity), self.is_known = linked, linked.is_known
        self.projected = linked.projected()

    def lines(self) -> list[str]:
        """For the report."""
        if self.familiarity is None:
            return []
        way = "it knows the language, so the parser self-trained"
        if not self.is_known:
            way = "it hardly knows the language, so the parser learned projected trees"
        return [f"The encoder finds {self.familiarity:.0%} of the statistical links: {way}."]

    def run(self, target: Parser, plain: Sequence[Words] = ()) -> Estimate | None:
        """Train `target`, and estimate its accuracy if there are pairs enough to hold out."""
        held_out = held_out_of(len(self.pairs))
        kept = [i for i in range(len(self.pairs)) if i not in held_out]
        rounds = GUIDED if target.is_multilingual else ONE_LANGUAGE
        for done, epoch in enumerate(rounds if self.is_known else PROJECTION):
            if epoch.trust is None:
                examples = [_projected_example(target, self.projected[i]) for i in kept]
            else:
                parses = self._parses(target, kept, plain, epoch.trust, is_first=not done)
                examples = [_parsed_example(target, graph) for graph in parses]
            _train(target, examples, epoch)
        parsed = target.parse(self.pairs[i].target for i in held_out)
        return Estimate.of(parsed, target.is_multilingual) if parsed else None

    def _parses(
        self, target: Parser, kept: list[int], plain: Sequence[Words], trust: float, is_first: bool
    ) -> list[Graph]:
        sentences = [self.sample[i].target for i in kept]
        sentences = sentences if is_first else target.encode(s.words for s in sentences)
        hints = [hints_from(self.projected[i], in_full=not self.is_known) for i in kept]
        unmapped = []
        if is_first and self.shared:
            # The map hides what the source lacks, as English lacks gender, case and second roots.
            unmapped = graphs_of(Parser(target.network, target.sources, target.decoding), sentences)
            features = ([word.feats for word in graph.words] for graph in unmapped)
            hints = [own.but(feats=feats) for own, feats in zip(hints, features, strict=True)]
        hinted = [s._replace(words=own) for s, own in zip(sentences, hints, strict=True)]
        parsed = graphs_of(target, hinted, trust)
        pairs = [self.pairs[i]._replace(target=own) for i, own in zip(kept, parsed, strict=True)]
        pairs += (ParsedPair(own, own, []) for own in target.parse(map(graph_of_words, plain)))
        if not target.is_multilingual:
            return list(map(with_projected_graph, relabel(pairs)))
        as_roots = has_root_conjuncts(unmapped)
        return [with_root_conjuncts(with_projected_graph(pair), as_roots) for pair in pairs]


def _projected_example(parser: Parser, tree: Graph) -> TrainingExample:
    """Nothing is known of the features of a word that has no link."""
    return parser.example(Analysis.of(tree), features=[bool(word.deprel) for word in tree.words])


def _parsed_example(parser: Parser, parse: Graph) -> TrainingExample:
    return parser.example(Analysis.of(parse), tree=sure_arcs(parse))


def sure_arcs(parse: Graph) -> list[bool]:
    """For each word, whether its basic arc is to be learned."""
    return [(word.head_probability or 0) >= _LEAST_PROBABILITY for word in parse.words]


def _train(parser: Parser, examples: list[TrainingExample], epoch: Round) -> None:
    with ExitStack() as stack:
        for encoder in (own for own in parser.encoders.values() if not own.is_frozen):
            stack.enter_context(encoder.tuning(epoch.layers or max(encoder.layers), epoch.masked))
            if not epoch.layers:
                text = [example.sentence.words.form for example in examples]
                stack.enter_context(tuning_pieces(encoder, text))
        steps = count_batches(map(len, examples), epoch.words)
        with partly_undone(parser, epoch.undone):
            fine_tune(parser, examples, steps, epoch.rate, epoch.words)


def graphs_of(parser: Parser, sentences: list[Encoded], trust: float = 0.0) -> list[Graph]:
    batches = bounded_batches(sentences, WORDS_AT_ONCE, WORDS_AT_ONCE, lambda s: len(s.words))
    return [words.to_graph() for batch in batches for words in parser.analyse(batch, trust)]


def _align(pair: EncodedPair, encoder: str) -> Links:
    return align_vectors(*(side.vectors[encoder].float() for side in (pair.source, pair.target)))
