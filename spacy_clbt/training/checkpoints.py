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
from ..pipeline.word_encoder import WordEncoderPipe
from .state import collect_state, restore_state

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
            state = load_file(self.path)
            restore_state(nlp, state)
            torch.set_rng_state(state["random"])
        elif step > self.resume_at and monotonic() - self.saved_at >= self.seconds:
            state = collect_state(nlp, moments=True) | {"random": torch.get_rng_state()}
            with replacing(self.path) as scratch:
                save_file(state, scratch, {"run": self.run, "step": str(step)})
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
