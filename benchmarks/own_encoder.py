"""Spanish with mBERT as its own encoder, under the English parser that reads XLM-R."""

from functools import partial
from pathlib import Path

import typer

from spacy_clbt.workflow.assets import parallel_file

from .commands import clbt, evaluate, kept
from .data import asset


def measure(kind: str, gpu_id: int, scratch: Path) -> dict[str, float]:
    source, target = (asset(parallel_file(lang)) for lang in ("en", "es"))
    texts = [] if kind == "identity" else ["--source-text", source, "--target-text", target]
    clbt(
        *("transfer", "pipelines/en_clbt_dep", "--lang", "es", "--map", kind, *texts),
        *("--encoder", "google-bert/bert-base-multilingual-cased"),
        *("--no-teach", "-o", scratch, "--gpu-id", gpu_id),
    )
    sets = {split: asset(f"*/r2.16/es_gsd-ud-{split}.conllu") for split in ("dev", "test")}
    return {split: evaluate(scratch, path, gpu_id)["LAS"] for split, path in sets.items()}


def main(maps: str = "identity,svd,ridge", gpu_id: int = -1) -> None:
    for kind in maps.split(","):
        print(kind, kept(f"own_encoder/{kind}", partial(measure, kind, gpu_id)))


if __name__ == "__main__":
    typer.run(main)
