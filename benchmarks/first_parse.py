"""Time and peak memory of a process that parses one sentence, with an empty cache and after."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from spacy_clbt.process import CACHE_VARIABLE

from .commands import clbt, measured_clbt


def main(lang: str = "es") -> None:
    """The published encoder must have been downloaded."""
    with TemporaryDirectory() as scratch:
        built, text = Path(scratch, "built"), Path(scratch, "text.txt")
        text.write_text("Ana compró libros.", encoding="utf-8")
        clbt("build", lang, "-o", built)
        for name, pipeline in {"A built pipeline": built, "A language code": lang}.items():
            os.environ[CACHE_VARIABLE] = str(Path(scratch, name))
            for run in ("first", "later"):
                seconds, memory = measured_clbt("parse", pipeline, text, "-o", f"{text}.conllu")
                print(f"{name}, {run}: {seconds:.1f} s, {memory:,.0f} MiB", flush=True)


if __name__ == "__main__":
    typer.run(main)
