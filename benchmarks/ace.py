"""The ACE search against its alternatives. Run the `ace` workflow for the language first."""

from functools import partial
from pathlib import Path
from typing import Any

import typer
from spacy.util import load_config
from thinc.api import Config

from .commands import clbt, evaluate, kept

CONFIG = Path("configs/ace.cfg")


def trainable_sources(config: Config) -> dict[str, Any]:
    return config["components"]["dep_graph"]["model"]["tok2vec"]["sources"]


def variant(name: str, seed: int) -> Config:
    """`name` is ace, random, all, or a source."""
    config = load_config(CONFIG, {"system.seed": seed})
    search = config["search"]
    if name == "random":
        search["learn_rate"] = 0.0
    elif name != "ace":
        # One mask, with as many updates and as many looks at the development set as a search has.
        search.update(
            steps=1, first_step=search["first_step"] + search["steps"] - 1 if name == "all" else 10
        )
        config["training"]["eval_frequency"] = config["training"]["max_steps"]
    if name not in ("ace", "random", "all"):
        for sources in (search["encoders"], trainable_sources(config)):
            for other in set(sources) - {name}:
                del sources[other]
    return config


def measure(lang: str, name: str, seed: int, gpu_id: int, scratch: Path) -> dict[str, Any]:
    data = Path("assets/ace", lang)
    variant(name, seed).to_disk(scratch / "search.cfg", interpolate=False)
    paths = ["--paths.train", data / "train.conllu", "--paths.dev", data / "dev.conllu"]
    paths += ["--paths.tuned", f"training/{lang}_tuned/model-last"]
    options = ["-o", scratch, "--nlp.lang", lang, "--gpu-id", gpu_id]
    clbt("search", scratch / "search.cfg", *options, *paths)
    best = scratch / "model-best"
    scores = {s: evaluate(best, data / f"{s}.conllu", gpu_id)["ELAS"] for s in ("dev", "test")}
    return {**scores, "sources": list(trainable_sources(load_config(best / "config.cfg")))}


def main(lang: str = "ta", only: str = "", seed: int = 0, gpu_id: int = -1) -> None:
    config = load_config(CONFIG)
    names = ["ace", "random", "all", *config["search"]["encoders"], *trainable_sources(config)]
    for name in only.split(",") if only else names:
        found = kept(f"ace/{lang}-{name}-{seed}", partial(measure, lang, name, seed, gpu_id))
        print(
            f"{name}: ELAS {found['dev']:.2f} on dev, {found['test']:.2f} on test",
            *found["sources"],
        )


if __name__ == "__main__":
    typer.run(main)
