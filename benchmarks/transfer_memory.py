"""Peak memory of `clbt transfer` as the parallel text grows. NTREX is repeated to make it."""

from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from spacy_clbt.files import read_lines
from spacy_clbt.workflow.assets import parallel_file

from .commands import measured_clbt
from .data import asset


def main(
    pipeline: str = "pipelines/en_clbt_dep", pairs: str = "2000,200000", gpu_id: int = -1
) -> None:
    for count in map(int, pairs.split(",")):
        with TemporaryDirectory() as scratch:
            for lang in ("en", "es"):
                lines = islice(cycle(read_lines(asset(parallel_file(lang)))), count)
                Path(scratch, lang).write_text("".join(lines), encoding="utf-8")
            texts = ["--source-text", f"{scratch}/en", "--target-text", f"{scratch}/es"]
            options = ["--lang", "es", "--no-teach", "-o", f"{scratch}/out", "--gpu-id", gpu_id]
            _, memory = measured_clbt("transfer", pipeline, *texts, *options)
        print(f"{count:,} pairs: {memory:,.0f} MiB at the peak", flush=True)


if __name__ == "__main__":
    typer.run(main)
