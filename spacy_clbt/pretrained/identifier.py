"""The language identifier in the form that ships."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from ..errors import check_format
from ..files import writing_bytes
from ..segment.identifier import Identifier

FORMAT = 1
SHIPPED_IDENTIFIER = Path(__file__).parent / "identifier_weights" / "profiles.safetensors"


def write_identifier(identifier: Identifier, path: Path) -> None:
    arrays = identifier._asdict()
    notes = {"format": FORMAT, "languages": arrays.pop("languages")}
    arrays["sizes"] = np.diff(arrays.pop("starts")).astype(np.uint8)
    with writing_bytes(path) as file:
        file.write(save(arrays, {"notes": json.dumps(notes)}))


@cache
def read_identifier(path: Path = SHIPPED_IDENTIFIER) -> Identifier:
    with safe_open(path, "np") as stored:
        notes = json.loads(stored.metadata()["notes"])
        arrays = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    check_format(str(path), notes["format"], FORMAT)
    starts = np.append(0, arrays.pop("sizes").cumsum(dtype=np.int32))
    return Identifier(notes["languages"], starts=starts, **arrays)
