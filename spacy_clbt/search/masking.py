"""A pipeline under a mask: switching its sources, timing them, and cutting away the unchosen."""

from collections.abc import Sequence
from time import perf_counter

import torch
from spacy import Language

from ..pipeline.architectures.ace_embedder import active_layers, sources_of
from ..pipeline.architectures.sources import embed
from ..pipeline.architectures.static_vectors import drop_unread_vectors
from ..pipeline.components.dep_graph import word_inputs
from ..pipeline.components.projector import Projector
from ..pipeline.components.word_encoder import WordEncoderPipe
from ..pipeline.doc.conversion import doc_from_graphs, words_only
from ..pipeline.loading import parser_of
from ..pipeline.saving import remake
from ..ud import Graph
from .controller import Mask

_TIMED_WORDS = 1000


def set_mask(nlp: Language, mask: Mask) -> None:
    """Mask the parser's sources, and disable the encoders and maps that nothing reads then."""
    embedder = parser_of(nlp).embedder
    embedder.attrs["mask"] = dict(zip(sources_of(embedder), mask, strict=True))
    models = (pipe.model for _, pipe in nlp.pipeline if hasattr(pipe, "model"))
    read = {layer.attrs.get("upstream") for model in models for layer in active_layers(model)}
    for name, pipe in nlp.components:
        if isinstance(pipe, WordEncoderPipe | Projector):
            encoder = pipe.upstream if isinstance(pipe, Projector) else name
            (nlp.enable_pipe if encoder in read else nlp.disable_pipe)(name)


def time_sources(nlp: Language, sentences: Sequence[Graph]) -> list[float]:
    """The seconds that each source takes for 1,000 words: the better of two runs."""
    sources = sources_of(parser_of(nlp).embedder)
    sample, words = [], 0
    for graph in sentences:
        if words < _TIMED_WORDS:
            sample.append(words_only(graph, upos=True))
            words += len(graph.words)

    def seconds(name: str) -> float:
        set_mask(nlp, tuple(other == name for other in sources))
        docs = [doc_from_graphs(nlp.vocab, [graph]) for graph in sample]
        start = perf_counter()
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, WordEncoderPipe | Projector):
                docs = list(pipe.pipe(docs, batch_size=len(docs)))
        inputs = [words for doc in docs for words in word_inputs(doc)]
        embed(sources[name], inputs, is_train=False)
        return perf_counter() - start

    return [1000 * min(seconds(name), seconds(name)) / words for name in sources]


def prune(nlp: Language, mask: Mask) -> None:
    """Leave only the chosen sources. The others gave zeros, so the parses stay the same."""
    set_mask(nlp, mask)
    masked = parser_of(nlp)
    sources = sources_of(masked.embedder)
    chosen = [name for name, on in zip(sources, mask, strict=True) if on]
    for name in nlp.disabled:
        if isinstance(nlp.get_pipe(name), WordEncoderPipe | Projector):
            nlp.remove_pipe(name)
    model = nlp.get_pipe_config(masked.name).copy()["model"]
    tok2vec = model["tok2vec"]
    tok2vec.update(sources={name: tok2vec["sources"][name] for name in chosen}, mask=None)
    pruned = remake(nlp, nlp, masked.name, model=model)
    for name, source in sources_of(pruned.embedder).items():
        source.from_bytes(sources[name].to_bytes())
    widths = torch.tensor([source.get_dim("nO") for source in sources.values()])
    kept = torch.tensor(mask).repeat_interleave(widths)
    pruned.embedder.set_dim("nO", int(kept.sum()))
    pruned.take_over(masked, lambda weight: weight[..., kept.to(weight.device)])
    drop_unread_vectors(nlp)
