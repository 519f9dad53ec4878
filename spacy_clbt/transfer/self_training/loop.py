"""Training a transferred pipeline on the target side of its parallel text.

The pipeline parses that side itself. The parses are relabelled with the help of the translation,
and it then learns to give them with some of the words masked.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from spacy import Language
from thinc.api import fix_random_seed

from ...errors import warn
from ...pipeline.components.word_encoder import encoders_of
from ...pipeline.doc.conversion import graph_of_words
from ...pipeline.loading import Encoded, parse_encoded, parse_gold_words
from ...training.corpus import count_batches, make_example
from ...training.loop import fine_tune
from ...ud import Graph
from ...ud.punctuation import attach_punctuation
from ..align.links import Links
from ..maps.linking import Batches
from .estimate import Estimate
from .projection import ParsedPair, with_projected_graph
from .relabelling import relabel

_WORDS_PER_BATCH = 400
_RATE = 0.0015
# The target's basic arcs that are less likely than this are not learned.
_LEAST_PROBABILITY = 0.5
_HOLD_OUT_EVERY, _MIN_HELD_OUT, _MAX_HELD_OUT = 10, 20, 200
# Target words. This bounds the time and the memory of a transfer, however long the text is.
MAX_WORDS = 64_000
_MAX_SENTENCE = 120


class EncodedPair(NamedTuple):
    source: Encoded
    target: Encoded
    links: Links


def keep_sample(sample: list[EncodedPair], encoder: str, batches: Batches) -> Batches:
    """Keep the first pairs that pass by. Each encoder sees the same, and the first gives links."""
    count = words = 0
    for batch in batches:
        for pair, source, target, links in batch:
            if words < MAX_WORDS and max(map(len, pair)) <= _MAX_SENTENCE:
                if count == len(sample):
                    sides = Encoded(pair.source, {}), Encoded(pair.target, {})
                    sample.append(EncodedPair(*sides, links or []))
                sample[count].source.vectors[encoder] = source.half()
                sample[count].target.vectors[encoder] = target.half()
                count, words = count + 1, words + len(pair.target)
        yield batch


class Recipe(NamedTuple):
    """The settings of self-training. Only the benchmarks change them."""

    relabel: bool = True
    masked: float = 0.2
    # The encoder's top layers that learn. The others would double the time and gain nothing.
    layers: int = 4
    seed: int = 0


def self_train(
    source: Language, target: Language, sample: Sequence[EncodedPair], recipe: Recipe
) -> Estimate | None:
    """Train `target`, and estimate its accuracy if there are enough pairs to hold some out."""
    if not sample:
        warn("No pair of sentences is short enough to learn from.")
    held_out = range(0, len(sample), _HOLD_OUT_EVERY)[:_MAX_HELD_OUT]
    if len(held_out) < _MIN_HELD_OUT:
        held_out = range(0)
    kept = [pair for i, pair in enumerate(sample) if i not in held_out]
    sources = parse_encoded(source, (pair.source for pair in kept))
    targets = parse_encoded(target, (pair.target for pair in kept))
    pairs = list(map(ParsedPair, sources, targets, (pair.links for pair in kept)))
    _train(target, _treebank(pairs, recipe), recipe)
    sentences = (graph_of_words(sample[i].target.words) for i in held_out)
    return Estimate.of(list(parse_gold_words(target, sentences))) if held_out else None


def _treebank(pairs: list[ParsedPair], recipe: Recipe) -> list[Graph]:
    if recipe.relabel:
        pairs = [pair._replace(target=attach_punctuation(pair.target)) for pair in pairs]
        relabelled = zip(pairs, relabel(pairs), strict=True)
        pairs = [pair._replace(target=graph) for pair, graph in relabelled]
    return [_without_unsure_arcs(with_projected_graph(pair)) for pair in pairs]


def _without_unsure_arcs(graph: Graph) -> Graph:
    """A word with no head costs no loss in the tree. The enhanced graph is learned whole."""
    sure = {node.id for node in graph.nodes if (node.head_probability or 0) >= _LEAST_PROBABILITY}
    nodes = (node if node.id in sure else replace(node, head=None) for node in graph.nodes)
    return replace(graph, nodes=tuple(nodes))


def _train(nlp: Language, treebank: list[Graph], recipe: Recipe) -> None:
    fix_random_seed(recipe.seed)
    examples = [make_example(nlp, graph, upos=False) for graph in treebank]
    steps = count_batches(treebank, _WORDS_PER_BATCH)
    with ExitStack() as stack:
        for pipe in (pipe for pipe in encoders_of(nlp) if not pipe.frozen):
            pipe.set_encoder(own := pipe.encoder.twin())  # The source's stays as it is.
            stack.callback(pipe.set_encoder, own)  # This drops the optimiser's state.
            stack.enter_context(own.tuning(recipe.layers, recipe.masked))
        fine_tune(nlp, examples, steps, _WORDS_PER_BATCH, _RATE)
