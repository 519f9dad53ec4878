"""Choosing between int8, bf16 and fp32 for matrix products."""

import os
from functools import cache
from importlib.util import find_spec

import torch

from ..errors import ClbtError


def uses_bf16(device: torch.device) -> bool:
    """bf16 is several times faster where the hardware has it, and far slower where emulated."""
    choice = chosen_precision()
    return _has_fast_bf16(device.type) if choice == "auto" else choice == "bf16"


def uses_int8(device: torch.device) -> bool:
    """Whether encoders predict in 8 bits. Weights that learn, and the parser, never do."""
    choice = chosen_precision()
    if choice == "int8" and not _has_runtime():
        raise ClbtError("CLBT_PRECISION=int8 needs ONNX Runtime: pip install 'spacy-clbt[onnx]'")
    return device.type == "cpu" and choice in ("auto", "int8") and _has_runtime()


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=uses_bf16(device))


def chosen_precision() -> str:
    choice = os.environ.get("CLBT_PRECISION") or "auto"
    if choice not in ("auto", "int8", "bf16", "fp32"):
        raise ClbtError(f"CLBT_PRECISION is {choice!r}, but must be auto, int8, bf16 or fp32.")
    return choice


@cache
def _has_runtime() -> bool:
    return all(map(find_spec, ("onnx", "onnxruntime")))


@cache
def _has_fast_bf16(device_type: str) -> bool:
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device_type == "cpu" and any(map(capabilities.get, ("avx512_bf16", "amx_bf16")))
