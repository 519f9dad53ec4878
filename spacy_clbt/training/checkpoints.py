"""Callbacks for `spacy train`: small checkpoints, and resuming after an interruption."""

import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from spacy import Language, registry
from thinc.api import Config

from ..files import sha256
from ..nn.parser import GraphParser
from ..outputs import replacing
from ..pipeline.components.dep_graph import DepGraphParser
from ..pipeline.components.word_encoder import WordEncoderPipe
from ..pipeline.migrations import read_labels
from .corpus import is_treebank
from .state import collect_state, restore_state

_FORMAT = 2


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
    """For `before_update`. Saves the run's state to `path` every so often, and resumes from it."""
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
            self.run, self.saved_at = _identify_run(nlp, self.path), monotonic()
            self.resume_at = self._saved_step(nlp)
            if self.resume_at:
                print(f"Resuming from step {self.resume_at}, saved in {self.path}", file=sys.stderr)
                self.idle = nlp.select_pipes(disable=nlp.pipe_names)
        elif step == self.resume_at:
            for name in self.idle:
                nlp.enable_pipe(name)
            state = load_file(self.path)
            restore_state(nlp, state)
            torch.set_rng_state(state["random"])
        elif step > self.resume_at and monotonic() - self.saved_at >= self.seconds:
            state = collect_state(nlp, moments=True) | {"random": torch.get_rng_state()}
            labels = json.dumps({k: p.labels for k, p in _parsers(nlp).items()}, default=asdict)
            with replacing(self.path) as scratch:
                save_file(state, scratch, {"run": self.run, "step": str(step), "labels": labels})
            self.saved_at = monotonic()

    def _saved_step(self, nlp: Language) -> int:
        try:
            metadata = safe_open(self.path, "pt").metadata() or {}
        except FileNotFoundError:
            return 0
        except SafetensorError:
            print(f"{self.path} is damaged, so training starts afresh.", file=sys.stderr)
            return 0
        if metadata.get("run") not in (self.run, _identify_in_format_1(nlp)):
            return 0
        for name, heads in json.loads(metadata.get("labels", "{}")).items():  # Updates add labels.
            _parsers(nlp)[name].extend(
                {head: read_labels(labels) for head, labels in heads.items()}
            )
        return int(metadata["step"])


def _parsers(nlp: Language) -> dict[str, GraphParser]:
    return {name: pipe.network for name, pipe in nlp.components if isinstance(pipe, DepGraphParser)}


def _identify_run(nlp: Language, state: Path) -> str:
    """A state belongs to one config, and to each file and folder of treebanks that it names."""
    named = [Path(path) for path in nlp.config["paths"].values() if isinstance(path, str) and path]
    inside = [file for path in named for file in sorted(path.rglob("*")) if is_treebank(file)]
    return _digest(_FORMAT, nlp.config, [path for path in named + inside if path != state])


def _identify_in_format_1(nlp: Language) -> str:
    config = nlp.config.copy()
    for name in _parsers(nlp):
        config["components"][name].get("model", {}).pop("heads", None)
    rate = config["training"]["optimizer"].get("learn_rate")
    if isinstance(rate, dict) and isinstance(rate.get("total_steps"), dict):
        rate["total_steps"] = "${steps}"  # The parser has since filled this in.
    paths = [Path(path) for path in config["paths"].values() if isinstance(path, str)]
    return _digest(1, config, [path for path in paths if path.suffix in (".spacy", ".conllu")])


def _digest(version: int, config: Config, files: list[Path]) -> str:
    config = config.copy()
    for component in config["components"].values():
        if component.get("case_labels") is False:  # Stored runs are older than this setting.
            del component["case_labels"]
    facts = [version, config.to_str(), [sha256(path) for path in files if path.is_file()]]
    return hashlib.sha256(repr(facts).encode()).hexdigest()
