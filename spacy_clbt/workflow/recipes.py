"""The ways in which the workflow gets its English pipeline."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from spacy.cli.train import train

from ..core.base_model import base_model
from ..errors import ClbtError
from ..pipeline.loading import use_gpu
from ..pipeline.saving import save_pipeline
from ..pipeline.shipped.building import build_pipeline
from ..pretrained.segmenter import SHIPPED_SEGMENTER, SMALL_SEGMENTER
from ..pretrained.weights import shipped_weights
from . import IDENTIFIER, MULTILINGUAL, PRETRAINED, SEGMENTER, SMALL
from .identifier_recipe import train_identifier
from .multilingual_recipe import train_multilingual
from .segmenter_recipe import RECIPE, SMALL_RECIPE, train_segmenter
from .small_recipe import train_small


class Folders(NamedTuple):
    configs: Path
    assets: Path  # as `clbt fetch` has laid them out
    corpus: Path  # with the English DocBins
    output: Path


def run_recipe(name: str, folders: Folders, own_treebanks: Path | None, gpu_id: int) -> None:
    """Write `model-last`, and `credits.json` with the data that it does not credit itself.

    The recipes `identifier`, `segmenter` and `small` write only their weights.
    """
    config, output = folders.configs / f"{name}.cfg", folders.output
    if (
        name not in (PRETRAINED, MULTILINGUAL, IDENTIFIER, SEGMENTER, SMALL)
        and not config.is_file()
    ):
        known = ", ".join([PRETRAINED, *sorted(p.stem for p in folders.configs.glob("*.cfg"))])
        raise ClbtError(f"There is no {config}. The recipes are: {known}.")
    if own_treebanks and name != MULTILINGUAL:
        raise ClbtError(f"Only the recipe {MULTILINGUAL} learns from {own_treebanks}.")
    output.mkdir(parents=True, exist_ok=True)
    if name == SEGMENTER:
        folder, encoder = output / SHIPPED_SEGMENTER.name, base_model()["name"]
        train_segmenter(folders.assets, folder, encoder, SHIPPED_SEGMENTER, RECIPE)
    elif name == IDENTIFIER:
        train_identifier(folders.assets, output / "identifier_weights")
    elif name == SMALL:
        use_gpu(gpu_id)
        train_small(folders.assets, output)
        folder, encoder = output / SMALL_SEGMENTER.name, base_model()["small"]["name"]
        train_segmenter(folders.assets, folder, encoder, SHIPPED_SEGMENTER, SMALL_RECIPE)
    elif name in (PRETRAINED, MULTILINGUAL):
        use_gpu(gpu_id)
        weights = shipped_weights()
        if name == MULTILINGUAL:
            weights = train_multilingual(weights, folders.assets, own_treebanks, output)
        nlp = build_pipeline("en", weights)
        save_pipeline(nlp, output / "model-last", nlp.meta["description"])
        (output / "credits.json").write_text(json.dumps({"sources": []}), encoding="utf-8")
    else:
        _train(config, folders.corpus / "train.spacy", folders.corpus / "dev.spacy", output, gpu_id)
        shutil.copyfile(folders.assets / "en/credits.json", output / "credits.json")


def _train(config: Path, corpus: Path, dev: Path, output: Path, gpu_id: int) -> None:
    paths = {"train": corpus, "dev": dev, "state": output / "state.safetensors"}
    overrides = {f"paths.{name}": path.as_posix() for name, path in paths.items()}
    train(config, output, use_gpu=gpu_id, overrides=overrides)
