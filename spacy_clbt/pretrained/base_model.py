"""The published encoder under the shipped weights: fetching it, and which languages it knows."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download

from ..errors import ClbtError
from ..files import sha256


@cache
def base_model() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "base_model.toml").read_text(encoding="utf-8"))


def encoder_knows(lang: str) -> bool:
    return lang in f"{base_model()['languages']} {base_model()['also']}".split()


def fetch_base_model(name: str) -> str:
    """A folder with the pinned revision, checked. Any other model is left to load by its name."""
    pinned = base_model()
    if name != pinned["name"]:
        return name
    for file, checksum in pinned["sha256"].items():
        try:
            path = Path(hf_hub_download(name, file, revision=pinned["revision"]))
        except OSError as error:
            raise ClbtError(
                f"The first use needs {name} from Hugging Face, and it cannot be fetched: {error}"
            ) from error
        if sha256(path) != checksum:
            raise ClbtError(f"{path.resolve()} is damaged. Delete it, and it is fetched again.")
    return str(path.parent)
