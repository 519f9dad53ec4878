"""Parsing sentences whose words are given."""

from collections.abc import Iterable, Iterator

from spacy.language import Language

from ..graph.types import Graph
from ..pipeline.docs import doc_from_graphs, words_only
from ..pipeline.storage import load_sentences
from .assembly import parser_of


def parse_gold_words(nlp: Language, gold: Iterable[Graph]) -> Iterator[Graph]:
    """Parse with every column blanked but the words, and UPOS for a pipeline that reads it."""
    upos = parser_of(nlp).reads_upos
    docs = (doc_from_graphs(nlp.vocab, [words_only(graph, upos)]) for graph in gold)
    for doc in nlp.pipe(docs):
        (sentence,) = load_sentences(doc)
        yield sentence.graph
