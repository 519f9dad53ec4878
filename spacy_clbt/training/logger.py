"""Progress of `spacy train`: the time that is left, and the development scores."""

import sys
from collections.abc import Callable
from typing import IO, Any

from spacy import Language, registry
from tqdm import tqdm

from ..pipeline.meta import PERFORMANCE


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
