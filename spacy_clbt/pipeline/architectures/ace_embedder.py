"""ACE's concatenation of embeddings under a binary mask."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from spacy import Vocab, registry
from spacy.tokens import Doc
from thinc.api import Model, get_torch_default_device
from thinc.types import Floats2d
from torch import nn

from ...core.sources import EncoderSource, MaskedSource
from ...errors import ClbtError
from .sources import Embedded, ThincSource, Tok2Vec


@registry.architectures("spacy_clbt.ace_embedder.v1")
def ace_embedder(sources: dict[str, Any], mask: dict[str, bool] | None = None) -> Tok2Vec:
    """Concatenate named tok2vec layers, in the order of their names.

    A source that `mask` sets to false is not run and gives zeros, so the width never changes.
    """
    if not sources:
        raise ClbtError("ace_embedder needs at least one source.")
    names = sorted(sources)
    if unknown := sorted(set(mask or ()) - set(names)):
        raise ClbtError(f"The mask names {unknown[0]!r}, but the sources are {', '.join(names)}.")
    full_mask = {name: bool((mask or {}).get(name, True)) for name in names}
    if not any(full_mask.values()):
        raise ClbtError("The mask of ace_embedder switches off every source.")
    layers = [sources[name] for name in names]
    widths = [layer.maybe_get_dim("nO") for layer in layers]
    return Model(
        "ace_embedder",
        _forward,
        init=_init,
        layers=layers,
        dims={"nO": sum(widths) if all(widths) else None},
        attrs={"mask": full_mask},
    )


def sources_of(embedder: Tok2Vec) -> dict[str, Tok2Vec]:
    return dict(zip(sorted(embedder.attrs["mask"]), embedder.layers, strict=True))


def core_sources(embedder: Tok2Vec, vocab: Vocab) -> Iterator[nn.Module]:
    """Any tok2vec as the sources that the core reads."""
    if embedder.name == "ace_embedder":
        for name, layer in sources_of(embedder).items():
            masked = not embedder.attrs["mask"][name]
            yield from (
                [MaskedSource(layer.get_dim("nO"), get_torch_default_device())]
                if masked
                else core_sources(layer, vocab)
            )
    elif embedder.name == "encoder_listener":
        yield EncoderSource(embedder.attrs["upstream"], embedder.get_dim("nO"))
    else:
        yield ThincSource(embedder, vocab)


def active_layers(model: Model) -> Iterator[Model]:
    """Walk a model's layers, but not those of masked sources."""
    yield model
    layers = model.layers
    if model.name == "ace_embedder":
        layers = [layer for name, layer in sources_of(model).items() if model.attrs["mask"][name]]
    for layer in layers:
        yield from active_layers(layer)


def _init(model: Tok2Vec, X: list[Doc] | None = None, Y: object = None) -> None:
    for layer in model.layers:
        layer.initialize(X=X)
        if not layer.has_dim("nO"):
            raise ClbtError(f"The source {layer.name} does not say its width: it needs a dim nO.")
    model.set_dim("nO", sum(layer.get_dim("nO") for layer in model.layers))


def _forward(model: Tok2Vec, docs: list[Doc], is_train: bool) -> Embedded:
    """For spaCy's own components. The parser has `core_sources`."""
    ends = list(accumulate(layer.get_dim("nO") for layer in model.layers))
    outputs = [model.ops.alloc2f(len(doc), ends[-1]) for doc in docs]
    backprops = []
    for (name, layer), end in zip(sources_of(model).items(), ends, strict=True):
        if model.attrs["mask"][name]:
            columns = slice(end - layer.get_dim("nO"), end)
            vectors, backprop_source = layer(docs, is_train)
            for output, rows in zip(outputs, vectors, strict=True):
                output[:, columns] = rows
            backprops.append((backprop_source, columns))

    def backprop(d_outputs: list[Floats2d]) -> list[Any]:
        for backprop_source, columns in backprops:
            backprop_source([model.ops.as_contig(rows[:, columns]) for rows in d_outputs])
        return []

    return outputs, backprop
