"""How `align` and `transfer` are given parallel text."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import ClbtError

ParallelFile = Annotated[
    Path | None, Option(help="Both sides in one file: TSV, TMX or `source ||| target`.")
]


def given_text(
    parallel: Path | None, source: Path | None, target: Path | None
) -> Path | tuple[Path, Path] | None:
    if parallel and (source or target):
        raise ClbtError("Give the parallel text either as --parallel or as two files, not as both.")
    if source and target:
        return source, target
    if alone := source or target:
        raise ClbtError(
            f"Give the parallel text's other file too, or --parallel {alone} if it has both sides."
        )
    return parallel
