"""Running `clbt` and `spacy` as a user would, and keeping each figure so that a run can go on."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from spacy_clbt.files import writing


def clbt(*arguments: object) -> None:
    _run("spacy_clbt", *arguments)


def measured_clbt(*arguments: object) -> tuple[float, float]:
    """Run a command, and return its seconds and its peak memory in MiB."""
    start, command = perf_counter(), [sys.executable, "-m", "spacy_clbt", *map(str, arguments)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        raise SystemExit(f"clbt {arguments[0]} failed.")
    return perf_counter() - start, usage.ru_maxrss / 1024


def spacy(*arguments: object) -> None:
    _run("spacy", *arguments)


def evaluate(pipeline: Path, gold: Path, gpu_id: int) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        clbt("evaluate", pipeline, gold, "-o", Path(scratch, "scores.json"), "--gpu-id", gpu_id)
        return dict(json.loads(Path(scratch, "scores.json").read_text()))


def kept(name: str, measure: Callable[[Path], Any]) -> Any:
    """The figures in metrics/NAME.json. Without that file, `measure` gets a scratch folder."""
    path = Path(f"metrics/{name}.json")
    if not path.exists():
        with TemporaryDirectory() as scratch:
            figures = measure(Path(scratch))
        with writing(path) as out:
            json.dump(figures, out, indent=1)
    return json.loads(path.read_text())


def _run(module: str, *arguments: object) -> None:
    subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)], check=True, stdout=sys.stderr
    )
