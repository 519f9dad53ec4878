"""Callbacks for `spacy train`: small checkpoints, resuming, and the progress bar."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from spacy import Language, registry
from tqdm import tqdm

from ...decode.labels import LabelSet
from ...files import sha256
from ...nn.parser import ParserNetwork
from ...training.checkpoint import Checkpoint, run_digest
from ..components.dep_graph import DepGraphParser
from ..components.word_encoder import WordEncoderPipe
from ..meta import PERFORMANCE
from .corpus import is_treebank
from .state import collect_state, restore_state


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
        self.idle: list[str] = []

    def __call__(self, nlp: Language, progress: dict[str, Any]) -> None:
        if (step := progress["step"]) == 0:
            self.checkpoint = Checkpoint(self.path, _identify_run(nlp, self.path), self.seconds)
            for name, heads in json.loads(self.checkpoint.notes.get("labels", "{}")).items():
                labels = {head: LabelSet.from_json(own) for head, own in heads.items()}
                _parsers(nlp)[name].extend(labels)  # Updates add labels.
            if self.checkpoint.step:
                self.idle = nlp.select_pipes(disable=nlp.pipe_names)
        elif step == self.checkpoint.step:
            for name in self.idle:
                nlp.enable_pipe(name)
            restore_state(nlp, self.checkpoint.load())
        elif step > self.checkpoint.step and self.checkpoint.is_due:
            stored = json.dumps({k: p.labels for k, p in _parsers(nlp).items()}, default=asdict)
            self.checkpoint.save(step, collect_state(nlp, moments=True), labels=stored)


def _parsers(nlp: Language) -> dict[str, ParserNetwork]:
    return {name: pipe.network for name, pipe in nlp.components if isinstance(pipe, DepGraphParser)}


def _identify_run(nlp: Language, state: Path) -> str:
    """A state belongs to one config, and to each file and folder of treebanks that it names."""
    named = [Path(path) for path in nlp.config["paths"].values() if isinstance(path, str) and path]
    inside = [file for path in named for file in sorted(path.rglob("*")) if is_treebank(file)]
    digests = [sha256(path) for path in named + inside if path != state and path.is_file()]
    return run_digest([nlp.config.to_str(), digests])


@registry.loggers("spacy_clbt.progress.v1")
def progress_logger(steps: int) -> Callable[..., Any]:
    """spaCy's own logger needs `max_steps` as a literal, and a loss from every component."""

    def start(nlp: Language, stdout: IO[str] = sys.stdout, stderr: IO[str] = sys.stderr) -> Any:
        interval = 0.5 if stderr.isatty() else 30
        bar = tqdm(desc="Training", total=steps + 1, file=stderr, mininterval=interval, miniters=1)

        def log_step(info: dict[str, Any] | None) -> None:
            bar.update()
            scores = info["other_scores"] if info else {}
            known = {name: scores.get(key) for name, key in PERFORMANCE.items()}
            shown = [f"{name} {100 * f1:.2f}" for name, f1 in known.items() if f1 is not None]
            if info and shown:
                tqdm.write(f"Step {info['step']}, development: {'  '.join(shown)}", file=stdout)

        return log_step, bar.close

    return start
