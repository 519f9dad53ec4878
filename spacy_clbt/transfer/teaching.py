"""Trees for the target side of parallel text, from its own parser and its translation's parse."""

from collections.abc import Sequence
from dataclasses import replace

from spacy.language import Language
from torch import Tensor

from ..graph.types import Graph
from ..models.handover import WordVectors, put_vectors
from ..models.parser import Hints
from ..pipeline.docs import doc_from_graphs, graph_of_words
from ..pipeline.projector import Projector
from ..pipeline.word_encoder import WordEncoderPipe
from ..training.assembly import parser_of
from .linking import Linked
from .projection import Weights, project


def label_pairs(
    source: Language, target: Language, pairs: Sequence[Linked], weights: Weights
) -> tuple[list[Graph], list[Graph]]:
    """Parse both sides from the vectors that the map was fitted on, so nothing is encoded twice."""
    sources = _parse(source, [(item.pair.source, item.source) for item in pairs])
    labels = parser_of(target).label_set
    hints = [
        project(graph, item.links or [], len(item.pair.target), labels, weights)
        for graph, item in zip(sources, pairs, strict=True)
    ]
    return sources, _parse(target, [(item.pair.target, item.target) for item in pairs], hints)


def without_unsure_arcs(graph: Graph, least: float) -> Graph:
    """A word with no head costs nothing in training."""
    nodes = (
        n if (n.head_probability or 1) >= least else replace(n, head=None) for n in graph.nodes
    )
    return replace(graph, nodes=tuple(nodes))


def _parse(
    nlp: Language, sentences: list[tuple[list[str], Tensor]], hints: list[Hints] | None = None
) -> list[Graph]:
    docs = [doc_from_graphs(nlp.vocab, [graph_of_words(words)]) for words, _ in sentences]
    for name, component in nlp.pipeline:
        for doc, (_, vectors) in zip(docs, sentences, strict=True):
            if isinstance(component, WordEncoderPipe):
                put_vectors(doc, name, WordVectors(vectors.float()))
            elif isinstance(component, Projector):
                component(doc)
    return [sentence.graph for (sentence,) in parser_of(nlp).predict(docs, hints)]
