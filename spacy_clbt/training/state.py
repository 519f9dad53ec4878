"""All that training changes in a pipeline, as named tensors and as a file to resume from."""

import sys
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from spacy import Language
from torch import Tensor

from ..errors import ClbtError, check_format
from ..outputs import replacing
from ..pipeline.architectures.shim import TorchShim
from ..pipeline.migrations import migrate_weights

State = dict[str, Tensor]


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
            # A run of format 1 had no features head, which then starts afresh.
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


class Checkpoint:
    """A file that holds the state of one run. `run` is a digest of all that decides its result."""

    FORMAT, SECONDS = 1, 120.0

    def __init__(self, path: Path, run: str) -> None:
        self.path, self.run, self._saved_at = path, run, monotonic()

    def restore(self, nlp: Language) -> int:
        """Return the number of updates that are done. With no state of this run, that is 0."""
        if not self.path.exists():
            return 0
        try:
            metadata = safe_open(self.path, "pt").metadata() or {}
        except SafetensorError:
            raise ClbtError(f"{self.path} is damaged or no checkpoint. Remove it.") from None
        version = metadata.get("checkpoint", "")
        check_format(str(self.path), int(version) if version.isdecimal() else None, self.FORMAT)
        if metadata["run"] != self.run:
            print(f"{self.path} is of another run, so training starts afresh.", file=sys.stderr)
            return 0
        print(f"Resuming from step {metadata['step']}, saved in {self.path}", file=sys.stderr)
        restore_state(nlp, state := load_file(self.path))
        torch.set_rng_state(state["random"])
        return int(metadata["step"])

    def save_if_due(self, nlp: Language, step: int) -> None:
        if monotonic() - self._saved_at >= self.SECONDS:
            state = collect_state(nlp, moments=True) | {"random": torch.get_rng_state()}
            metadata = {"checkpoint": str(self.FORMAT), "run": self.run, "step": str(step)}
            with replacing(self.path) as scratch:
                try:
                    save_file(state, scratch, metadata)
                except SafetensorError as error:  # Its error for a full disk is no OSError.
                    raise ClbtError(f"Cannot write {self.path}: {error}") from None
            self._saved_at = monotonic()


def _thinc_models(nlp: Language) -> dict[str, Any]:
    return {name: pipe.model for name, pipe in nlp.components if hasattr(pipe, "model")}


def _shims(nlp: Language) -> dict[str, TorchShim]:
    return {
        f"{name}/{i}": shim
        for name, model in _thinc_models(nlp).items()
        for i, shim in enumerate(shim for layer in model.walk() for shim in layer.shims)
        if isinstance(shim, TorchShim)
    }
