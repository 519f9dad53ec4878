"""One round of training on parses of the target text."""

from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from spacy import Language
from thinc.api import fix_random_seed

from ...nn.own_pieces import tuning_pieces
from ...pipeline.blank import facts_code
from ...pipeline.components.word_encoder import encoders_of
from ...segment.truecasing import plain_forms
from ...training.corpus import count_batches, make_example
from ...training.loop import fine_tune
from ...ud import Graph

# A parser's own basic arcs that are less likely than this are not learned.
_LEAST_PROBABILITY = 0.5


class Training(NamedTuple):
    rate: float = 0.0015
    masked: float = 0.2
    # The encoder's top layers that learn, or None for all and the embeddings of the text's pieces.
    layers: int | None = 4
    words: int = 400  # in a batch
    seed: int = 0


def train(nlp: Language, treebank: list[Graph], training: Training) -> None:
    """One epoch. An encoder that learns becomes the pipeline's own, so the source's stays."""
    fix_random_seed(training.seed)
    examples = [make_example(nlp, graph, upos=False) for graph in treebank]
    steps = count_batches(treebank, training.words)
    with ExitStack() as stack:
        for pipe in (pipe for pipe in encoders_of(nlp) if not pipe.frozen):
            pipe.set_encoder(own := pipe.encoder.twin())
            stack.callback(pipe.set_encoder, own)  # This drops the optimiser's state.
            stack.enter_context(own.tuning(training.layers or max(own.layers), training.masked))
            if not training.layers:
                text = [plain_forms(graph, facts_code(nlp)) for graph in treebank]
                stack.enter_context(tuning_pieces(own, text))
        fine_tune(nlp, examples, steps, training.words, training.rate)


def without_unsure_arcs(graph: Graph) -> Graph:
    """A word with no head costs no loss in the tree. The enhanced graph is learned whole."""
    sure = {node.id for node in graph.nodes if (node.head_probability or 0) >= _LEAST_PROBABILITY}
    nodes = (node if node.id in sure else replace(node, head=None) for node in graph.nodes)
    return replace(graph, nodes=tuple(nodes))
