"""A pipeline under a mask: switching its sources, timing them, and cutting away the unchosen."""

from collections.abc import Sequence
from time import perf_counter

import torch
from spacy import Language

from ..batching import bounded_batches
from ..pipeline.architectures.ace_embedder import active_layers, sources_of
from ..pipeline.architectures.static_vectors import drop_unread_vectors
from ..pipeline.components.projector import projectors_of
from ..pipeline.components.word_encoder import encoders_of
from ..pipeline.loading import core_of, parser_of
from ..pipeline.saving import remake
from ..ud import Analysis, Graph
from ..ud.graph import words_only
from .controller import Mask

_TIMED_WORDS = 1000


def set_mask(nlp: Language, mask: Mask) -> None:
    embedder = parser_of(nlp).embedder
    embedder.attrs["mask"] = dict(zip(sources_of(embedder), mask, strict=True))


def time_sources(nlp: Language, sentences: Sequence[Graph]) -> list[float]:
    """The seconds that each source takes for 1,000 words: the better of two runs."""
    sources = sources_of(parser_of(nlp).embedder)
    blank = (Analysis.of(words_only(graph, upos=True)) for graph in sentences)
    sample = next(bounded_batches(blank, _TIMED_WORDS, _TIMED_WORDS, len))

    def seconds(name: str) -> float:
        set_mask(nlp, tuple(other == name for other in sources))
        parser, start = core_of(nlp), perf_counter()
        parser.eval_inputs(parser.encode(sample))
        return perf_counter() - start

    return [1000 * min(seconds(name), seconds(name)) / sum(map(len, sample)) for name in sources]


def drop_masked(nlp: Language, mask: Mask) -> None:
    """Leave only the chosen sources. The others gave zeros, so the parses stay the same."""
    set_mask(nlp, mask)
    masked = parser_of(nlp)
    sources = sources_of(masked.embedder)
    chosen = [name for name, on in zip(sources, mask, strict=True) if on]
    models = (pipe.model for _, pipe in nlp.pipeline if hasattr(pipe, "model"))
    read = {layer.attrs.get("upstream") for model in models for layer in active_layers(model)}
    for pipe in (*encoders_of(nlp), *projectors_of(nlp)):
        if getattr(pipe, "upstream", pipe.name) not in read:
            nlp.remove_pipe(pipe.name)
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
