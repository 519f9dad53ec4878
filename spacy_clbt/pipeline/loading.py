"""Loading a pipeline, finding its parser, and parsing words that are given."""

import configparser
from collections.abc import Iterable, Iterator
from pathlib import Path

import spacy
from spacy import Language

from ..core.parser import Parser
from ..errors import ClbtError
from ..ud import Graph
from ..ud.graph import words_only
from .architectures.ace_embedder import active_layers
from .architectures.networks import torch_shim
from .architectures.sources import ThincSource
from .components.dep_graph import DepGraphParser
from .components.projector import projectors_of
from .components.word_encoder import encoders_of
from .doc.conversion import doc_from_graphs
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


def core_of(nlp: Language) -> Parser:
    """The parser with the encoders and maps that it reads. It shares the pipeline's weights."""
    component = parser_of(nlp)
    read = {layer.attrs.get("upstream") for layer in active_layers(component.model)}
    encoders = {pipe.name: pipe for pipe in encoders_of(nlp) if pipe.name in read}
    for pipe in encoders.values():
        # A config that gave the encoder no rate of its own had a far lower rate for the parser.
        if (scale := torch_shim(pipe.model).rate_scale) != 1:
            pipe.encoder.rate_scale = scale
    maps = {pipe.upstream: pipe.map for pipe in projectors_of(nlp)}
    parser = component.core({name: pipe.encoder for name, pipe in encoders.items()}, maps)
    for source in parser.sources:
        if isinstance(source, ThincSource):
            source.share_weights()
    return parser


def full_name(nlp: Language) -> str:
    return f"{nlp.meta['lang']}_{nlp.meta['name']}"


def parse_gold_words(nlp: Language, gold: Iterable[Graph]) -> Iterator[Graph]:
    """Parse with every column blanked but the words, and UPOS for a pipeline that reads it."""
    upos = parser_of(nlp).reads_upos
    docs = (doc_from_graphs(nlp.vocab, [words_only(graph, upos)]) for graph in gold)
    return (graph for doc in nlp.pipe(docs) for graph in load_graphs(doc))
