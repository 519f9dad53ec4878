"""Finding an encoder and its map in a stored pipeline, without loading the rest of it.

spaCy's own `source =` cannot do this across languages.
"""

from pathlib import Path
from typing import NamedTuple

from safetensors import safe_open
from spacy.util import get_model_meta, get_package_path, is_package, load_config

from ..errors import ClbtError
from ..models.encoder_io import stored_width
from .factories import ENCODER


class Donor(NamedTuple):
    encoder: Path
    projector: Path | None
    base_name: str
    layers: list[int]

    def width(self, mapped: bool, layers: list[int]) -> int:
        if mapped and self.projector:
            stored = safe_open(self.projector / "map.safetensors", "pt")
            return int(stored.get_slice("weight").get_shape()[0])
        return stored_width(self.encoder) * len(layers)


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


def find_donor(pipeline: str, name: str) -> Donor:
    """The pipeline's only encoder, or else the one that is called `name`."""
    folder = pipeline_folder(pipeline)
    components = load_config(folder / "config.cfg", interpolate=True)["components"]
    encoders = [key for key, config in components.items() if config.get("factory") == ENCODER]
    if len(encoders) != 1 and name not in encoders:
        raise ClbtError(
            f"{pipeline} has no word encoder called {name!r}. It has: "
            f"{', '.join(encoders) or 'none'}."
        )
    name = name if name in encoders else encoders[0]
    projectors = (
        folder / key
        for key, config in components.items()
        if config.get("factory") == "clbt_projector" and config["upstream"] == name
    )
    model = components[name]["model"]
    return Donor(folder / name, next(projectors, None), model["name"], model["layers"])
