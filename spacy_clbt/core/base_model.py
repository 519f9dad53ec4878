"""The published encoders under the shipped weights: fetching them, and the languages they know."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import huggingface_hub

from ..errors import ClbtError
from ..files import sha256


@cache
def base_model() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "base_model.toml").read_text(encoding="utf-8"))


def encoder_knows(lang: str) -> bool:
    return lang in f"{base_model()['languages']} {base_model()['also']}".split()


@cache
def fetch_base_model(name: str) -> str:
    """A folder with the pinned revision, checked. Any other model is left to load by its name."""
    if not (pinned := _pinned(name)):
        return name
    for file, checksum in pinned["sha256"].items():
        try:
            path = Path(huggingface_hub.hf_hub_download(name, file, revision=pinned["revision"]))
        except Exception as error:  # Those of a dropped connection have no common base class.
            raise ClbtError(
                f"The first use needs {name} from Hugging Face, and it cannot be fetched: {error}"
            ) from error
        if sha256(path) != checksum:
            raise ClbtError(f"{path.resolve()} is damaged. Delete it, and it is fetched again.")
    return str(path.parent)


def encoder_credit(name: str) -> dict[str, str]:
    """For meta.json. The licence of any other model is the one that its card names."""
    if pinned := _pinned(name):
        return dict(pinned["credit"])
    is_local = Path(name).is_absolute() or Path(name).exists()
    credit = {"name": Path(name).name}
    credit |= {} if is_local else {"url": f"https://huggingface.co/{name}"}
    try:
        card = huggingface_hub.ModelCard.load(Path(name, "README.md") if is_local else name)
    except Exception:  # It has no card, or that cannot be fetched.
        return credit | {"license": "unknown"}
    return credit | {"license": str(card.data.get("license") or "unknown")}


def _pinned(name: str) -> dict[str, Any] | None:
    return {model["name"]: model for model in (base_model(), base_model()["small"])}.get(name)
