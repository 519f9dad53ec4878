"""All that training changes in a pipeline, as named tensors."""

from typing import Any

import torch
from spacy import Language

from ..pipeline.architectures.shim import TorchShim
from ..pipeline.migrations import migrate_weights
from .checkpoint import State


def collect_state(nlp: Language, moments: bool) -> State:
    """A copy of the weights that learn, and with `moments` also of Adam's state for them."""
    state = {}
    for prefix, shim in _shims(nlp).items():
        for name, weight in shim.trainable().items():
            tensors = {"weight": weight, **(shim.adam().state.get(weight, {}) if moments else {})}
            for kind, tensor in tensors.items():
                state[f"{prefix}/{name}/{kind}"] = tensor.detach().to("cpu", copy=True)
    for name, model in _thinc_models(nlp).items():
        state[f"{name}/thinc"] = torch.frombuffer(bytearray(model.to_bytes()), dtype=torch.uint8)
    return state


def restore_state(nlp: Language, state: State) -> None:
    """Also level the gradients. Weight decay reaches only the weights that have one, so it would
    otherwise tell a process that has trained before from a new one.
    """
    state = migrate_weights(state)
    for prefix, shim in _shims(nlp).items():
        for name, weight in shim.trainable().items():
            # A search of format 1 had no features head, which then starts afresh.
            weight.data.copy_(state.get(f"{prefix}/{name}/weight", weight.data))
            weight.grad = None
            for kind in ("step", "exp_avg", "exp_avg_sq"):
                if (tensor := state.get(f"{prefix}/{name}/{kind}")) is not None:
                    shim.adam().state[weight][kind] = tensor.to(weight.device, copy=True)
                    weight.grad = torch.zeros_like(weight)  # Adam goes on where a batch gives none.
        shim.weights_changed()
    for name, model in _thinc_models(nlp).items():
        model.from_bytes(state[f"{name}/thinc"].numpy().tobytes())
        for layer in model.walk():
            for param in filter(layer.has_param, layer.param_names):
                layer.set_grad(param, layer.ops.xp.zeros_like(layer.get_param(param)))


def _thinc_models(nlp: Language) -> dict[str, Any]:
    return {name: pipe.model for name, pipe in nlp.components if hasattr(pipe, "model")}


def _shims(nlp: Language) -> dict[str, TorchShim]:
    return {
        f"{name}/{i}": shim
        for name, model in _thinc_models(nlp).items()
        for i, shim in enumerate(shim for layer in model.walk() for shim in layer.shims)
        if isinstance(shim, TorchShim)
    }
