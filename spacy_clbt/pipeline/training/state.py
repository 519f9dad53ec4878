"""All that training changes in a pipeline, as named tensors."""

from typing import Any

import torch
from spacy import Language

from ...core.network_io import migrate_weights
from ...training.checkpoint import State
from ..architectures.shim import TorchShim


def collect_state(nlp: Language, moments: bool = False) -> State:
    """A copy of the weights that learn, and with `moments` also of the optimiser's state."""
    state: State = {}
    for prefix, shim in _shims(nlp).items():
        own = {f"{k}/weight": w.detach().to("cpu", copy=True) for k, w in shim.trainable().items()}
        if moments:
            own |= shim.updater.state() if shim.updater else shim.resumed
        state |= {prefix + name: tensor for name, tensor in own.items()}
    for name, model in _thinc_models(nlp).items():
        state[f"{name}/thinc"] = torch.frombuffer(bytearray(model.to_bytes()), dtype=torch.uint8)
    return state


def restore_state(nlp: Language, state: State) -> None:
    state = migrate_weights(state)
    for prefix, shim in _shims(nlp).items():
        own = {
            k.removeprefix(prefix): tensor for k, tensor in state.items() if k.startswith(prefix)
        }
        for name, weight in shim.trainable().items():
            # A search of format 1 had no features head, which then starts afresh.
            weight.detach().copy_(own.pop(f"{name}/weight", weight.data))
        shim.updater, shim.resumed = None, own
        shim.weights_changed()
    for name, model in _thinc_models(nlp).items():
        model.from_bytes(state[f"{name}/thinc"].numpy().tobytes())


def _thinc_models(nlp: Language) -> dict[str, Any]:
    return {name: pipe.model for name, pipe in nlp.components if hasattr(pipe, "model")}


def _shims(nlp: Language) -> dict[str, TorchShim]:
    return {
        f"{name}/{i}/": shim
        for name, model in _thinc_models(nlp).items()
        for i, shim in enumerate(shim for layer in model.walk() for shim in layer.shims)
        if isinstance(shim, TorchShim)
    }
