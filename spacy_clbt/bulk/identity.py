"""Telling whether two runs, or two machines, would give the same results."""

from typing import NamedTuple

import torch

from ..about import __version__
from ..files import sha256
from ..nn.precision import chosen_precision, uses_bf16, uses_int8
from ..pipeline.folders import is_pipeline, pipeline_folder
from ..pipeline.shipped.loading import code_in, weights_named

# Larger files are encoders, which are slow to read and never change without their parser.
_SMALL_FILE = 2**27


class Identity(NamedTuple):
    pipeline: str
    setting: str  # the version and the precision


def identity_of(pipeline: str, gpu_id: int) -> Identity:
    cpu = torch.device("cpu")
    on_cpu = "int8 and " * uses_int8(cpu) + ("bf16" if uses_bf16(cpu) else "fp32")
    precision = on_cpu if gpu_id < 0 else f"{chosen_precision()} on a GPU"
    return Identity(digest_of(pipeline), f"spacy-clbt {__version__}, {precision}")


def digest_of(pipeline: str) -> str:
    if not is_pipeline(pipeline):
        return f"{pipeline} {weights_named(pipeline).digest}" if code_in(pipeline) else pipeline
    files = sorted(path for path in pipeline_folder(pipeline).rglob("*") if path.is_file())
    return " ".join(sha256(path) for path in files if path.stat().st_size < _SMALL_FILE)
