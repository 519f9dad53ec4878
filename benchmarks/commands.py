"""Running `clbt` and `spacy` as a user would, and keeping each figure so that a run can go on."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy_clbt.files import writing


def clbt(*arguments: object) -> None:
    _run("spacy_clbt", *arguments)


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
