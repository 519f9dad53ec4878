"""Finding a stored pipeline, and an encoder and its map in it, without loading the rest.

spaCy's own `source =` cannot do this across languages.
"""

from pathlib import Path
from typing import NamedTuple

from spacy.util import get_model_meta, get_package_path, is_package, load_config

from ..errors import ClbtError
from . import ENCODER


class EncoderFolders(NamedTuple):
    encoder: Path
    projector: Path | None
    base_name: str
    layers: list[int]


def is_pipeline(name: str) -> bool:
    try:
        return bool(pipeline_folder(name))
    except ClbtError:
        return False


def pipeline_folder(name: str) -> Path:
    """The folder of a pipeline that is given as a path or, failing that, as an installed name."""
    folder = Path(name)
    if (folder / "config.cfg").is_file():
        return folder
    if is_package(name) and ((package := get_package_path(name)) / "meta.json").is_file():
        folder = package / "{lang}_{name}-{version}".format(**get_model_meta(package))
    if not (folder / "config.cfg").is_file():
        raise ClbtError(f"{name} is neither an installed pipeline nor a pipeline's folder.")
    return folder


def pipeline_files(name: str) -> list[Path]:
    """The folder and the files of a stored pipeline, which no output may replace."""
    if not is_pipeline(name):
        return []
    folder = pipeline_folder(name)
    own = (folder / part for part in ("config.cfg", "meta.json", "tokenizer"))
    return [folder, *own, *folder.glob("*/*")]


def find_encoder(pipeline: str, name: str) -> EncoderFolders:
    """The pipeline's only encoder, or else the one that is called `name`."""
    folder = pipeline_folder(pipeline)
    components = load_config(folder / "config.cfg", interpolate=True)["components"]
    encoders = [key for key, config in components.items() if config.get("factory") == ENCODER]
    if len(encoders) != 1 and name not in encoders:
        raise ClbtError(f"{pipeline} has no word encoder called {name!r}, only {encoders}.")
    name = name if name in encoders else encoders[0]
    projectors = (
        folder / key
        for key, config in components.items()
        if config.get("factory") == "clbt_projector" and config["upstream"] == name
    )
    model = components[name]["model"]
    return EncoderFolders(folder / name, next(projectors, None), model["name"], model["layers"])
