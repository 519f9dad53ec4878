"""Tamil from a few sentences: fine-tuning XLM-R from scratch, against `clbt adapt` from English."""

import random
from functools import partial
from pathlib import Path

import typer

from spacy_clbt import format_conllu

from .commands import clbt, evaluate, kept, spacy
from .data import asset, treebank


def measure(start: str, size: int, seed: int, gpu_id: int, scratch: Path) -> dict[str, object]:
    train = scratch / "train.conllu"
    sample = random.Random(seed).sample(treebank("ta", "2.7", "train"), size)
    train.write_text("".join(map(format_conllu, sample)), encoding="utf-8")
    if start == "english":
        result = scratch / "ta_adapted"
        options = ["--lang", "ta", "--seed", seed, "--gpu-id", gpu_id]
        clbt("adapt", "pipelines/en_clbt_dep", train, "-o", result, *options)
    else:
        # A new parser needs more updates than one that knows English, and it gets them.
        result = scratch / "model-last"
        spacy(
            *("train", "configs/finetuned.cfg", "-o", scratch, "--gpu-id", gpu_id),
            *("--nlp.lang", "ta", "--paths.train", train, "--paths.dev", train),
            *("--system.seed", seed, "--steps.epochs", 30, "--steps.at_least", 300),
            *("--training.batcher.words", 250),
        )
    return {s: evaluate(result, asset(f"*/r2.7/ta_*-{s}.conllu"), gpu_id) for s in ("dev", "test")}


def main(
    sizes: str = "50,100,400", starts: str = "scratch,english", seed: int = 0, gpu_id: int = -1
) -> None:
    for size in map(int, sizes.split(",")):
        for start in starts.split(","):
            found = kept(
                f"small/{start}-{size}-{seed}", partial(measure, start, size, seed, gpu_id)
            )
            scores = (f"{s} {m} {found[s][m]:.2f}" for s in found for m in ("LAS", "ELAS"))
            print(f"{size} sentences from {start}:", ", ".join(scores))


if __name__ == "__main__":
    typer.run(main)
