"""Training a parser of one language on the target side of its parallel text.

The pipeline parses that side itself. The parses are relabelled with the help of the translation,
and it then learns to give them with some of the words masked.
"""

from collections.abc import Sequence
from typing import NamedTuple

from spacy import Language

from ...pipeline.doc.conversion import graph_of_words
from ...pipeline.loading import parse_encoded, parse_gold_words
from ...ud import Graph
from ...ud.punctuation import attach_punctuation
from .estimate import Estimate
from .graph_projection import ParsedPair, with_projected_graph
from .relabelling import relabel
from .sample import EncodedPair, encode, held_out_of
from .training import Training, train, without_unsure_arcs


class SelfTraining(NamedTuple):
    """Only the benchmarks change it."""

    relabel: bool = True
    training: Training = Training()


def self_train(
    source: Language,
    target: Language,
    sample: Sequence[EncodedPair],
    plain: Sequence[list[str]],
    recipe: SelfTraining,
) -> Estimate | None:
    """Train `target`, and estimate its accuracy if there are enough pairs to hold some out."""
    held_out = held_out_of(len(sample))
    kept = [pair for i, pair in enumerate(sample) if i not in held_out]
    sources = parse_encoded(source, (pair.source for pair in kept))
    targets = parse_encoded(target, (pair.target for pair in kept))
    pairs = list(map(ParsedPair, sources, targets, (pair.links for pair in kept)))
    pairs += map(ParsedPair.untranslated, parse_encoded(target, encode(target, plain)))
    train(target, _treebank(pairs, recipe), recipe.training)
    sentences = (graph_of_words(sample[i].target.words) for i in held_out)
    return Estimate.of(list(parse_gold_words(target, sentences))) if held_out else None


def _treebank(pairs: list[ParsedPair], recipe: SelfTraining) -> list[Graph]:
    if recipe.relabel:
        pairs = [pair._replace(target=attach_punctuation(pair.target)) for pair in pairs]
        relabelled = zip(pairs, relabel(pairs), strict=True)
        pairs = [pair._replace(target=graph) for pair, graph in relabelled]
    return [without_unsure_arcs(with_projected_graph(pair)) for pair in pairs]
