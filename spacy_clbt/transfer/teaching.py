"""Training a transferred pipeline on the target side of its parallel text.

The pipeline parses that side itself. The parses are mended with the help of the translation, and it
then learns to give them with some of the words hidden.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from spacy.language import Language
from thinc.api import fix_random_seed

from ..graph.punctuation import attach_punctuation
from ..graph.types import Graph
from ..models.architectures import torch_shim
from ..pipeline.docs import graph_of_words
from ..pipeline.word_encoder import WordEncoderPipe, encoders_of
from ..training.corpus import count_batches, make_example
from ..training.evaluation import parse_gold_words
from ..training.loop import train_briefly
from .estimate import Estimate
from .habits import without_habits
from .lessons import Lesson, parse_sides
from .projection import Parsed, with_projected_graph

_WORDS_PER_BATCH = 400
_RATE = 0.0015
# The target's basic arcs that are less likely than this teach nothing.
_LEAST_PROBABILITY = 0.5
_HOLD_OUT_EVERY, _MIN_HELD_OUT, _MAX_HELD_OUT = 10, 20, 200
_MIN_LINKS = 100


@dataclass(frozen=True)
class Recipe:
    """The parts of teaching, which the ablation takes out one at a time."""

    projects_graphs: bool = True
    mends_labels: bool = True
    mends_punctuation: bool = True
    masked: float = 0.2
    # The encoder's top layers that learn. The others would double the time and gain nothing.
    layers: int = 4
    seed: int = 0


def teach(
    source: Language, target: Language, lessons: Sequence[Lesson], recipe: Recipe
) -> Estimate | None:
    """Train `target`, and estimate its accuracy if there are enough pairs to hold some out."""
    if not lessons:
        warnings.warn("No pair of sentences is short enough to learn from.", stacklevel=2)
    graphs = parse_sides(source, [lesson.source for lesson in lessons])
    pairs = [
        Parsed(graph, graph_of_words(lesson.target.words), lesson.links)
        for graph, lesson in zip(graphs, lessons, strict=True)
    ]
    held_out = range(0, len(pairs), _HOLD_OUT_EVERY)[:_MAX_HELD_OUT]
    if len(held_out) < _MIN_HELD_OUT:
        held_out = range(0)
    taught = [i for i in range(len(pairs)) if i not in held_out]
    parses = parse_sides(target, [lessons[i].target for i in taught])
    _train(target, _treebank(_with_targets([pairs[i] for i in taught], parses), recipe), recipe)
    if sum(len(pairs[i].links) for i in held_out) < _MIN_LINKS:
        return None
    parses = list(parse_gold_words(target, (pairs[i].target for i in held_out)))
    return Estimate.of(_with_targets([pairs[i] for i in held_out], parses))


def _treebank(pairs: list[Parsed], recipe: Recipe) -> list[Graph]:
    if recipe.mends_punctuation:
        pairs = [pair._replace(target=attach_punctuation(pair.target)) for pair in pairs]
    if recipe.mends_labels:
        pairs = _with_targets(pairs, without_habits(pairs))
    if not recipe.projects_graphs:
        pairs = [pair._replace(links=[]) for pair in pairs]
    return [_without_unsure_arcs(with_projected_graph(pair)) for pair in pairs]


def _with_targets(pairs: list[Parsed], targets: list[Graph]) -> list[Parsed]:
    return [pair._replace(target=graph) for pair, graph in zip(pairs, targets, strict=True)]


def _without_unsure_arcs(graph: Graph) -> Graph:
    """A word with no head teaches no basic arc. The enhanced graph is learned whole."""
    nodes = (
        node if (node.head_probability or 0) >= _LEAST_PROBABILITY else replace(node, head=None)
        for node in graph.nodes
    )
    return replace(graph, nodes=tuple(nodes))


def _train(nlp: Language, treebank: list[Graph], recipe: Recipe) -> None:
    fix_random_seed(recipe.seed)
    examples = [make_example(nlp.vocab, graph, upos=False) for graph in treebank]
    steps = count_batches(treebank, _WORDS_PER_BATCH)
    with ExitStack() as stack:
        for pipe in encoders_of(nlp):
            if not pipe.frozen:
                stack.enter_context(_tuning(pipe, recipe))
        train_briefly(nlp, examples, steps, _WORDS_PER_BATCH, _RATE)


@contextmanager
def _tuning(pipe: WordEncoderPipe, recipe: Recipe) -> Iterator[None]:
    """Give the pipe an encoder of its own, of which only the top learns for now."""
    encoder = torch_shim(pipe.model).module = pipe.encoder.twin()
    with encoder.tuning(recipe.layers, recipe.masked):
        yield
    torch_shim(pipe.model).module = encoder  # This drops the optimiser's state.
