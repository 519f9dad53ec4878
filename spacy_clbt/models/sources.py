"""Embedding sources: Thinc layers from Docs to one vector per token."""

from collections.abc import Callable

import torch
from spacy import registry
from spacy.tokens import Doc
from thinc.api import Model, get_torch_default_device, torch2xp, xp2torch
from thinc.types import Floats2d

from ..errors import ClbtError
from .handover import WordVectors, get_vectors, put_vectors, vectors_of

Tok2Vec = Model[list[Doc], list[Floats2d]]


@registry.architectures("spacy_clbt.encoder_listener.v1")
def encoder_listener(upstream: str, width: int) -> Tok2Vec:
    """Read the vectors of the component named `upstream`, and pass gradients back to it.

    A multiword token gets its first word's vector, and whitespace gets zeros.
    """
    attrs = {"upstream": upstream}
    return Model("encoder_listener", _listen, init=_init, dims={"nO": width}, attrs=attrs)


def _init(model: Tok2Vec, X: list[Doc] | None = None, Y: object = None) -> None:
    """Thinc infers shapes by running the model on sample Docs that no encoder has seen."""
    for doc in X or ():
        if model.attrs["upstream"] not in vectors_of(doc):
            zeros = torch.zeros(len(doc), model.get_dim("nO"), device=get_torch_default_device())
            put_vectors(doc, model.attrs["upstream"], WordVectors(zeros))


def _listen(
    model: Tok2Vec, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable[[list[Floats2d]], list[Doc]]]:
    upstream, width = model.attrs["upstream"], model.get_dim("nO")
    outputs = []
    for doc in docs:
        vectors, token_rows = get_vectors(doc, upstream)
        if vectors.shape[1] != width:
            raise ClbtError(
                f"The component {upstream!r} gives vectors of width {vectors.shape[1]}, "
                f"but its listener is configured with width = {width}."
            )
        if token_rows is not None:
            vectors = torch.nn.functional.pad(vectors, (0, 0, 0, 1))[token_rows]
        outputs.append(vectors)

    def backprop(d_outputs: list[Floats2d]) -> list[Doc]:
        learning = [i for i, output in enumerate(outputs) if output.requires_grad]
        if learning:
            gradients = [xp2torch(d_outputs[i], device=outputs[i].device) for i in learning]
            # Another listener may still send its gradient through the same encoder.
            torch.autograd.backward([outputs[i] for i in learning], gradients, retain_graph=True)
        return []

    return [torch2xp(output.detach(), ops=model.ops) for output in outputs], backprop  # type: ignore[misc]
