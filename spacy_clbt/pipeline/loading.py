"""Loading a pipeline, finding its parser, and parsing words that are given."""

import configparser
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import spacy
import torch
from spacy import Language
from torch import Tensor

from ..batching import bounded_batches
from ..errors import ClbtError
from ..ud import Analysis, Graph
from .architectures.sources import WordInput
from .components.batched import MAX_TOKENS
from .components.dep_graph import DepGraphParser
from .components.projector import projectors_of
from .doc.conversion import doc_from_graphs, words_only
from .doc.storage import load_graphs
from .folders import pipeline_folder


def use_gpu(gpu_id: int) -> None:
    """Put what is loaded from now on on a GPU, unless the id is negative."""
    if gpu_id >= 0:
        try:
            spacy.require_gpu(gpu_id)
        except ValueError as error:
            raise ClbtError(f"Cannot use GPU {gpu_id}: {error}") from error


def load_stored(name: str, gpu_id: int = -1) -> Language:
    """Load an installed pipeline or a folder that has a `dep_graph` component."""
    folder = pipeline_folder(name)
    use_gpu(gpu_id)
    try:
        # An installed pipeline loads by its name, which also imports any code that it brings.
        nlp = spacy.load(folder if folder == Path(name) else name)
    except ClbtError:
        raise
    except (ValueError, KeyError, EOFError, configparser.Error) as error:
        raise ClbtError(f"Cannot load {name}, which may be damaged: {error}") from error
    parser_of(nlp)
    return nlp


def parser_of(nlp: Language) -> DepGraphParser:
    for _, component in nlp.pipeline:
        if isinstance(component, DepGraphParser):
            return component
    raise ClbtError(f"The pipeline {full_name(nlp)} has no dep_graph component.")


def full_name(nlp: Language) -> str:
    return f"{nlp.meta['lang']}_{nlp.meta['name']}"


def parse_gold_words(nlp: Language, gold: Iterable[Graph]) -> Iterator[Graph]:
    """Parse with every column blanked but the words, and UPOS for a pipeline that reads it."""
    upos = parser_of(nlp).reads_upos
    docs = (doc_from_graphs(nlp.vocab, [words_only(graph, upos)]) for graph in gold)
    return (graph for doc in nlp.pipe(docs) for graph in load_graphs(doc))


class Encoded(NamedTuple):
    words: list[str]
    vectors: dict[str, Tensor]  # by encoder
    hints: Analysis | None = None  # the same words, with some tags, heads and relations


def parse_encoded(
    nlp: Language, sentences: Iterable[Encoded], trust: float = 0.0
) -> Iterator[Graph]:
    """Parse from vectors, so that nothing is encoded twice. Hints gain `trust` in log-odds."""
    for batch in bounded_batches(encoded_inputs(nlp, sentences), nlp.batch_size, MAX_TOKENS, len):
        yield from (analysis.to_graph() for analysis in parser_of(nlp).analyse(batch, trust))


def encoded_inputs(nlp: Language, sentences: Iterable[Encoded]) -> Iterator[WordInput]:
    """What the parser's sources read, once the pipeline's maps have been applied."""
    maps = {pipe.upstream: pipe.apply for pipe in projectors_of(nlp)}
    for words, vectors, hints in sentences:
        mapped = {k: maps.get(k, torch.as_tensor)(v.float()) for k, v in vectors.items()}
        yield WordInput(hints or Analysis.of_words(words), mapped, nlp.vocab)
