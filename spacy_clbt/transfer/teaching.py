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


@dataclass(frozen=True)
class Recipe:
    """The settings of teaching. Only the benchmarks change them."""

    mends: bool = True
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
    held_out = range(0, len(lessons), _HOLD_OUT_EVERY)[:_MAX_HELD_OUT]
    if len(held_out) < _MIN_HELD_OUT:
        held_out = range(0)
    taught = [lesson for i, lesson in enumerate(lessons) if i not in held_out]
    sources = parse_sides(source, [lesson.source for lesson in taught])
    targets = parse_sides(target, [lesson.target for lesson in taught])
    pairs = list(map(Parsed, sources, targets, (lesson.links for lesson in taught)))
    _train(target, _treebank(pairs, recipe), recipe)
    sentences = (graph_of_words(lessons[i].target.words) for i in held_out)
    return Estimate.of(list(parse_gold_words(target, sentences))) if held_out else None


def _treebank(pairs: list[Parsed], recipe: Recipe) -> list[Graph]:
    if recipe.mends:
        pairs = [pair._replace(target=attach_punctuation(pair.target)) for pair in pairs]
        mended = zip(pairs, without_habits(pairs), strict=True)
        pairs = [pair._replace(target=graph) for pair, graph in mended]
    return [_without_unsure_arcs(with_projected_graph(pair)) for pair in pairs]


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
