"""Callbacks for `spacy train`: small checkpoints, and going on after an interruption."""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from spacy import registry
from spacy.language import Language

from ..files import replacing, sha256
from ..models.shim import TorchShim
from ..pipeline.word_encoder import WordEncoderPipe

_FORMAT = 1


@registry.callbacks("spacy_clbt.omit_frozen_weights.v1")
def omit_frozen_weights() -> Callable[[Language], Language]:
    """For `before_to_disk`. A checkpoint then reads those weights from the base model."""

    def before_to_disk(nlp: Language) -> Language:
        for _, component in nlp.components:
            if isinstance(component, WordEncoderPipe):
                component.omit_frozen = True
        return nlp

    return before_to_disk


@registry.callbacks("spacy_clbt.resume.v1")
def resume(path: str | None, seconds: float = 120) -> Callable[[Language, dict[str, Any]], None]:
    """For `before_update`. Saves the run's state to `path` every so often, and goes on from it."""
    return _Resumer(Path(path), seconds) if path else lambda nlp, progress: None


class _Resumer:
    """spaCy's loop always starts at step 0, so the finished steps run with nothing enabled.

    That takes a moment, and brings the batches and the schedules to where they were.
    """

    def __init__(self, path: Path, seconds: float) -> None:
        self.path, self.seconds = path, seconds
        self.run, self.resume_at, self.saved_at = "", 0, 0.0
        self.idle: list[str] = []

    def __call__(self, nlp: Language, progress: dict[str, Any]) -> None:
        step = progress["step"]
        if step == 0:
            self.run, self.saved_at = _identify_run(nlp), monotonic()
            self.resume_at = self._saved_step()
            if self.resume_at:
                print(f"Going on from step {self.resume_at}, saved in {self.path}", file=sys.stderr)
                self.idle = nlp.select_pipes(disable=nlp.pipe_names)
        elif step == self.resume_at:
            for name in self.idle:
                nlp.enable_pipe(name)
            _restore_state(nlp, load_file(self.path))
        elif step > self.resume_at and monotonic() - self.saved_at >= self.seconds:
            with replacing(self.path) as scratch:
                save_file(_collect_state(nlp), scratch, {"run": self.run, "step": str(step)})
            self.saved_at = monotonic()

    def _saved_step(self) -> int:
        try:
            metadata = safe_open(self.path, "pt").metadata() or {}
        except FileNotFoundError:
            return 0
        except SafetensorError:
            print(f"{self.path} is damaged, so training starts afresh.", file=sys.stderr)
            return 0
        return int(metadata["step"]) if metadata.get("run") == self.run else 0


def _identify_run(nlp: Language) -> str:
    """A state belongs to one config and to the files that it names."""
    paths = [Path(path) for path in nlp.config["paths"].values() if isinstance(path, str)]
    corpora = [sha256(path) for path in paths if path.suffix in (".spacy", ".conllu")]
    return hashlib.sha256(repr([_FORMAT, nlp.config.to_str(), corpora]).encode()).hexdigest()


def _collect_state(nlp: Language) -> dict[str, torch.Tensor]:
    state = {"random": torch.get_rng_state()}
    for prefix, shim in _shims(nlp).items():
        for name, weight in shim.trainable().items():
            tensors = {"weight": weight, **shim.adam().state.get(weight, {})}
            state |= {f"{prefix}/{name}/{k}": t.detach().cpu() for k, t in tensors.items()}
    for name, tok2vec in _thinc_models(nlp).items():
        state[f"{name}/thinc"] = torch.frombuffer(bytearray(tok2vec.to_bytes()), dtype=torch.uint8)
    return state


def _restore_state(nlp: Language, state: dict[str, torch.Tensor]) -> None:
    torch.set_rng_state(state["random"])
    for prefix, shim in _shims(nlp).items():
        for name, weight in shim.trainable().items():
            weight.data.copy_(state[f"{prefix}/{name}/weight"])
            for kind in ("step", "exp_avg", "exp_avg_sq"):
                if (tensor := state.get(f"{prefix}/{name}/{kind}")) is not None:
                    shim.adam().state[weight][kind] = tensor.to(weight.device, copy=True)
    for name, model in _thinc_models(nlp).items():
        model.from_bytes(state[f"{name}/thinc"].numpy().tobytes())


def _thinc_models(nlp: Language) -> dict[str, Any]:
    return {name: pipe.model for name, pipe in nlp.pipeline if hasattr(pipe, "model")}


def _shims(nlp: Language) -> dict[str, TorchShim]:
    return {
        f"{name}/{i}": shim
        for name, model in _thinc_models(nlp).items()
        for i, shim in enumerate(shim for layer in model.walk() for shim in layer.shims)
        if isinstance(shim, TorchShim)
    }
