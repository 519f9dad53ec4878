"""What a search has done so far. It is one file, replaced after each step."""

import hashlib
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from spacy import Language
from thinc.api import Config

from ..errors import check_format
from ..files import replacing, sha256
from ..training.checkpoint import State
from ..ud import Graph, format_conllu
from .controller import Mask

FORMAT = 2
_SEARCH_HAD = {"nlp": ["batch_size"], "training": ["seed", "gpu_allocator"], "initialize": []}


class Step(NamedTuple):
    mask: Mask
    score: float  # on the development set, in percent
    probabilities: tuple[float, ...]  # of each source, once the controller has learned from it


@dataclass
class Record:
    sources: list[str]
    seconds: list[float]  # of each source, for 1,000 words
    steps: list[Step] = field(default_factory=list)
    # The weights with which the next step starts, and those after the best.
    last: State = field(default_factory=dict)
    best: State = field(default_factory=dict)

    def time(self, mask: Mask) -> float:
        return sum(seconds for seconds, on in zip(self.seconds, mask, strict=True) if on)

    def names(self, mask: Mask) -> list[str]:
        return [name for name, on in zip(self.sources, mask, strict=True) if on]

    def save(self, path: Path) -> None:
        facts = {"sources": self.sources, "seconds": self.seconds, "steps": self.steps}
        tensors = {f"last/{name}": tensor for name, tensor in self.last.items()}
        tensors |= {f"best/{name}": tensor.clone() for name, tensor in self.best.items()}
        with replacing(path) as scratch:
            save_file(tensors, scratch, {"search": json.dumps({"format": FORMAT, **facts})})


def load_record(path: Path) -> Record | None:
    try:
        facts = json.loads((safe_open(path, "pt").metadata() or {}).get("search", "{}"))
        tensors = load_file(path)
    except FileNotFoundError:
        return None
    except (SafetensorError, json.JSONDecodeError):
        print(f"{path} is damaged, so the search starts afresh.", file=sys.stderr)
        return None
    check_format(str(path), facts.get("format"), FORMAT)
    steps = [Step(tuple(mask), score, tuple(after)) for mask, score, after in facts["steps"]]
    last, best = (
        {name.removeprefix(kind): t for name, t in tensors.items() if name.startswith(kind)}
        for kind in ("last/", "best/")
    )
    return Record(facts["sources"], facts["seconds"], steps, last, best)


def record_name(config: Config, data: Iterable[Graph], files: Iterable[Path]) -> str:
    """A record belongs to one config, its sentences and its other `files`, wherever they lie.

    The number of steps is no part of that, so a finished search can be made longer.
    """
    settings = {key: dict(value) for key, value in config.items() if key != "paths"}
    settings.setdefault("search", {}).pop("steps", None)
    digest = hashlib.sha256(json.dumps([settings, [*map(sha256, files)]], sort_keys=True).encode())
    for graph in data:
        digest.update(format_conllu(graph).encode())
    return f"state-{digest.hexdigest()[:12]}.safetensors"


def without_added_defaults(config: Config) -> Config:
    """A shipped search's config as it was in format 1, without spaCy's defaults and the heads."""
    config, defaults = config.copy(), Language.default_config
    for section, kept in _SEARCH_HAD.items():
        for key, default in defaults[section].items():
            if key not in kept and config.get(section, {}).get(key, ...) == default:
                del config[section][key]
    config["components"].get("dep_graph", {}).get("model", {}).pop("heads", None)
    return config
