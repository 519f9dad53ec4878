"""Peak memory of `clbt transfer` as the parallel text grows. NTREX is repeated to make it."""

import os
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from spacy_clbt.files import read_lines
from spacy_clbt.workflow.catalogue import parallel_file

from .data import asset


def main(
    pipeline: str = "pipelines/en_clbt_dep", pairs: str = "2000,200000", gpu_id: int = -1
) -> None:
    for count in map(int, pairs.split(",")):
        with TemporaryDirectory() as scratch:
            for lang in ("en", "es"):
                lines = islice(cycle(read_lines(asset(parallel_file(lang)))), count)
                Path(scratch, lang).write_text("".join(lines), encoding="utf-8")
            command = [sys.executable, "-m", "spacy_clbt", "transfer", pipeline, "--lang", "es"]
            command += ["--source-text", f"{scratch}/en", "--target-text", f"{scratch}/es"]
            command += ["-o", f"{scratch}/out", "--gpu-id", str(gpu_id)]
            _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
        if status:
            raise SystemExit("The transfer failed.")
        print(f"{count:,} pairs: {usage.ru_maxrss / 1024:,.0f} MiB at the peak", flush=True)


if __name__ == "__main__":
    typer.run(main)
