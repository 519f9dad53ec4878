"""The ways in which the workflow gets its English pipeline."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from spacy.cli.train import train

from ..errors import ClbtError
from ..pipeline import ENCODER
from ..pipeline.loading import core_of, load_stored, use_gpu
from ..pipeline.saving import add_credits, save_pipeline
from ..pipeline.shipped.building import build_pipeline
from ..pretrained.weights import Weights, shipped_weights, write_weights
from . import MULTILINGUAL, PRETRAINED, SEGMENTER, SMALL
from .segmenter_recipe import train_segmenter
from .small_recipe import train_small
from .treebanks import listed_treebanks, stage_sources


class Folders(NamedTuple):
    configs: Path
    assets: Path  # as `clbt fetch` has laid them out
    corpus: Path  # with the English DocBins
    output: Path


def run_recipe(name: str, folders: Folders, own_treebanks: Path | None, gpu_id: int) -> None:
    """Write `model-last`, and `credits.json` with the data that it does not credit itself.

    Two recipes write only weights: `segmenter_weights` and `small_weights`.
    """
    config, output = folders.configs / f"{name}.cfg", folders.output
    if name not in (PRETRAINED, SEGMENTER, SMALL) and not config.is_file():
        known = ", ".join([PRETRAINED, *sorted(p.stem for p in folders.configs.glob("*.cfg"))])
        raise ClbtError(f"There is no {config}. The recipes are: {known}.")
    if own_treebanks and name != MULTILINGUAL:
        raise ClbtError(f"Only the recipe {MULTILINGUAL} learns from {own_treebanks}.")
    output.mkdir(parents=True, exist_ok=True)
    if name == SEGMENTER:
        train_segmenter(folders.assets, output / "segmenter_weights")
    elif name == SMALL:
        use_gpu(gpu_id)
        train_small(folders.assets, output)
    elif name in (PRETRAINED, MULTILINGUAL):
        use_gpu(gpu_id)
        if name == MULTILINGUAL:
            weights = _train_weights(config, folders, own_treebanks, gpu_id)
        else:
            weights = shipped_weights()
        nlp = build_pipeline("en", weights)
        save_pipeline(nlp, output / "model-last", nlp.meta["description"])
        (output / "credits.json").write_text(json.dumps({"sources": []}), encoding="utf-8")
    else:
        _train(config, folders.corpus / "train.spacy", folders.corpus / "dev.spacy", output, gpu_id)
        shutil.copyfile(folders.assets / "en/credits.json", output / "credits.json")


def _train_weights(config: Path, folders: Folders, own: Path | None, gpu_id: int) -> Weights:
    sources, run = folders.assets / "sources", folders.output / MULTILINGUAL
    stage_sources(folders.assets, sources, listed_treebanks(), own)
    _train(config, sources / "train", sources / "dev", run, gpu_id)
    nlp = load_stored(str(run / "model-last"))
    add_credits(nlp, sources / "credits.json")
    encoder, parser = (nlp.get_pipe_config(name)["model"] for name in (ENCODER, "dep_graph"))
    facts = {"encoder": encoder, "parser": parser, "batch_size": nlp.batch_size}
    facts["sources"] = nlp.meta["sources"]
    write_weights(core_of(nlp), facts, folders.output / "weights")
    return Weights(folders.output / "weights")


def _train(config: Path, corpus: Path, dev: Path, output: Path, gpu_id: int) -> None:
    paths = {"train": corpus, "dev": dev, "state": output / "state.safetensors"}
    overrides = {f"paths.{name}": path.as_posix() for name, path in paths.items()}
    train(config, output, use_gpu=gpu_id, overrides=overrides)
