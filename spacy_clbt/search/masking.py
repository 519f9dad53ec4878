"""A pipeline under a mask: switching its sources, timing them, and cutting away the unchosen."""

from collections.abc import Sequence
from time import perf_counter

import torch
from spacy.language import Language
from spacy.vectors import Vectors

from ..graph.types import Graph
from ..models.ace_embedder import active_layers, sources_of
from ..pipeline.dep_graph import DepGraphParser, word_docs
from ..pipeline.docs import doc_from_graphs, words_only
from ..pipeline.projector import Projector
from ..pipeline.word_encoder import WordEncoderPipe
from ..pipeline.words import sentences_of
from ..training.assembly import parser_of
from .controller import Mask

_TIMED_WORDS = 1000


def source_names(nlp: Language) -> list[str]:
    return list(sources_of(parser_of(nlp).embedder))


def set_mask(nlp: Language, mask: Mask) -> None:
    """Mask the parser's sources, and disable the encoders and maps that nothing reads then."""
    parser_of(nlp).embedder.attrs["mask"] = dict(zip(source_names(nlp), mask, strict=True))
    models = (pipe.model for _, pipe in nlp.pipeline if hasattr(pipe, "model"))
    read = {layer.attrs.get("upstream") for model in models for layer in active_layers(model)}
    for name, pipe in nlp.components:
        if isinstance(pipe, WordEncoderPipe | Projector):
            encoder = pipe.upstream if isinstance(pipe, Projector) else name
            (nlp.enable_pipe if encoder in read else nlp.disable_pipe)(name)


def time_sources(nlp: Language, sentences: Sequence[Graph]) -> list[float]:
    """The seconds that each source takes for 1,000 words: the better of two runs."""
    parser, names = parser_of(nlp), source_names(nlp)
    sample, words = [], 0
    for graph in sentences:
        if words < _TIMED_WORDS:
            sample.append(words_only(graph, upos=True))
            words += len(graph.words)

    def seconds(name: str) -> float:
        set_mask(nlp, tuple(other == name for other in names))
        docs = [doc_from_graphs(nlp.vocab, [graph]) for graph in sample]
        start = perf_counter()
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, WordEncoderPipe | Projector):
                docs = list(pipe.pipe(docs, batch_size=len(docs)))
        inputs = [words for doc in docs for words in word_docs(doc, sentences_of(doc))]
        sources_of(parser.embedder)[name].predict(inputs)
        return perf_counter() - start

    return [1000 * min(seconds(name), seconds(name)) / words for name in names]


def prune(nlp: Language, mask: Mask) -> None:
    """Leave only the chosen sources. The others gave zeros, so the parses stay the same."""
    set_mask(nlp, mask)
    masked = parser_of(nlp)
    sources = sources_of(masked.embedder)
    chosen = [name for name, on in zip(sources, mask, strict=True) if on]
    for name in nlp.disabled:
        if isinstance(nlp.get_pipe(name), WordEncoderPipe | Projector):
            nlp.remove_pipe(name)
    config = nlp.get_pipe_config(masked.name).copy()
    tok2vec = config["model"]["tok2vec"]
    tok2vec.update(sources={name: tok2vec["sources"][name] for name in chosen}, mask=None)
    pruned = nlp.replace_pipe(masked.name, config.pop("factory"), config=config)
    assert isinstance(pruned, DepGraphParser)
    for name, source in sources_of(pruned.embedder).items():
        source.from_bytes(sources[name].to_bytes())
    widths = torch.tensor([source.get_dim("nO") for source in sources.values()])
    kept = torch.tensor(mask).repeat_interleave(widths)
    pruned.embedder.set_dim("nO", int(kept.sum()))
    pruned.take_over(masked, lambda weight: weight[..., kept.to(weight.device)])
    models = (pipe.model for _, pipe in nlp.components if hasattr(pipe, "model"))
    if all(layer.name != "static_vectors" for model in models for layer in model.walk()):
        nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings)
