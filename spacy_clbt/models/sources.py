"""Embedding sources: Thinc layers from Docs to one vector per token."""

from collections.abc import Callable

import torch
from spacy import registry
from spacy.tokens import Doc
from thinc.api import Model, get_torch_default_device, torch2xp, xp2torch
from thinc.types import Floats2d
from torch import Tensor

from ..errors import ClbtError
from .handover import WordVectors, get_vectors, put_vectors, vectors_of

Tok2Vec = Model[list[Doc], list[Floats2d]]

_WORDS_FOR_MOMENTS = 5000
_SPREAD = 0.5


@registry.architectures("spacy_clbt.encoder_listener.v1")
def encoder_listener(upstream: str, width: int, standardize: bool = False) -> Tok2Vec:
    """Read the vectors of the component named `upstream`, and pass gradients back to it.

    A multiword token gets its first word's vector, and whitespace gets zeros.
    With `standardize`, each feature gets the same mean and spread, as the first batches show them.
    """
    attrs = {"upstream": upstream, "standardize": standardize, "moments": None}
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
    if model.attrs["standardize"] and outputs:
        joined = _standardized(model, torch.cat(outputs), is_train)
        outputs = list(joined.split([len(rows) for rows in outputs]))

    def backprop(d_outputs: list[Floats2d]) -> list[Doc]:
        learning = [i for i, output in enumerate(outputs) if output.requires_grad]
        if learning:
            gradients = [xp2torch(d_outputs[i], device=outputs[i].device) for i in learning]
            # Another listener may still send its gradient through the same encoder.
            torch.autograd.backward([outputs[i] for i in learning], gradients, retain_graph=True)
        return []

    return [torch2xp(output.detach(), ops=model.ops) for output in outputs], backprop  # type: ignore[misc]


def _standardized(model: Tok2Vec, vectors: Tensor, is_train: bool) -> Tensor:
    """A few of a transformer's features are huge and nearly constant. Dropping or masking those
    drowns the others in noise. Once they are centred, a zero says no more than "unknown".
    """
    moments = model.attrs["moments"]  # [3, width]: the count, the sum and the sum of squares
    if is_train and (moments is None or moments[0, 0] < _WORDS_FOR_MOMENTS):
        seen = torch.stack([vectors.detach().cpu().double().pow(k).sum(0) for k in range(3)])
        moments = model.attrs["moments"] = seen.numpy() + (0 if moments is None else moments)
    if moments is None or moments[0, 0] < 2:
        return vectors
    mean, square = moments[1:] / moments[0]
    scale = _SPREAD / (square - mean**2).clip(min=1e-6) ** 0.5
    return (vectors - vectors.new_tensor(mean)) * vectors.new_tensor(scale)
