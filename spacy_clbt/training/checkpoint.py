"""The file from which an interrupted run resumes."""

import hashlib
import sys
from collections.abc import Iterable
from pathlib import Path
from time import monotonic

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import ClbtError, check_format
from ..files import replacing

State = dict[str, Tensor]


class Checkpoint:
    """It holds the state of one run. `run` is a digest of all that decides the result."""

    FORMAT, SECONDS = 1, 120.0

    def __init__(self, path: Path, run: str, seconds: float | None = None) -> None:
        self.path, self.run, self._saved_at = path, run, monotonic()
        self.seconds = self.SECONDS if seconds is None else seconds
        self.notes = self._read_notes()

    @property
    def step(self) -> int:
        """The updates that were done before. With no state of this run, that is 0."""
        return int(self.notes.get("step", 0))

    @property
    def is_due(self) -> bool:
        return monotonic() - self._saved_at >= self.seconds

    def load(self) -> State:
        """Also put torch's random numbers back to where they were."""
        state = load_file(self.path)
        torch.set_rng_state(state.pop("random"))
        return state

    def save(self, step: int, state: State, **notes: str) -> None:
        notes |= {"checkpoint": str(self.FORMAT), "run": self.run, "step": str(step)}
        with replacing(self.path) as scratch:
            try:
                save_file(state | {"random": torch.get_rng_state()}, scratch, notes)
            except SafetensorError as error:  # Its error for a full disk is no OSError.
                raise ClbtError(f"Cannot write {self.path}: {error}") from None
        self._saved_at = monotonic()

    def _read_notes(self) -> dict[str, str]:
        if not self.path.exists():
            return {}
        try:
            notes: dict[str, str] = safe_open(self.path, "pt").metadata() or {}
        except SafetensorError:
            notes = {}
        if not (version := notes.get("checkpoint", "")).isdecimal():
            raise ClbtError(
                f"{self.path} is damaged, or is no checkpoint of this release. "
                "Remove it to start again."
            )
        check_format(str(self.path), int(version), self.FORMAT)
        if notes["run"] != self.run:
            print(f"{self.path} is of another run, so training starts afresh.", file=sys.stderr)
            return {}
        print(f"Resuming from step {notes['step']}, saved in {self.path}", file=sys.stderr)
        return notes


def run_digest(facts: Iterable[object]) -> str:
    """Of all that decides the result of a run."""
    return hashlib.sha256(repr(list(facts)).encode()).hexdigest()
