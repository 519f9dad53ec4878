"""Sentences to learn from, whether or not they have trees."""

from collections.abc import Iterator
from pathlib import Path

from spacy.language import Language

from ..files import read_lines
from ..graph.types import Graph
from ..pipeline.docs import graph_of_words
from ..training.corpus import read_graphs
from .parallel import MAX_LINE, word_splitter


def read_sentences(nlp: Language, path: Path, encoding: str | None) -> Iterator[Graph]:
    """A treebank's graphs, or the words of each line that is short enough to be a sentence."""
    if path.name.lower().removesuffix(".gz").endswith((".conllu", ".spacy")):
        return read_graphs(path, encoding)
    split = word_splitter(nlp, tokenized=False)
    lines = (" ".join(line.split()) for line in read_lines(path, encoding))
    return (graph_of_words(split(line)) for line in lines if 0 < len(line) <= MAX_LINE)
