"""Where tensors are, and whether products are in int8, bf16 or fp32."""

import os
from functools import cache
from typing import Any

import torch
from torch import Tensor

from ..errors import ClbtError


def on_device(values: Any, device: torch.device) -> Tensor:
    """Unlike `torch.tensor`, this does not wait until a GPU has done its earlier work."""
    return torch.as_tensor(values).to(device, non_blocking=True)


def uses_bf16(device: torch.device) -> bool:
    """bf16 is several times faster where the hardware has it, and far slower where emulated."""
    choice = chosen_precision()
    return _has_fast_bf16(device.type) if choice == "auto" else choice == "bf16"


def uses_int8(device: torch.device) -> bool:
    """Whether encoders predict in 8 bits. Weights that learn, and the parser, never do."""
    return device.type == "cpu" and chosen_precision() in ("auto", "int8")


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=uses_bf16(device))


def chosen_precision() -> str:
    choice = os.environ.get("CLBT_PRECISION") or "auto"
    if choice not in ("auto", "int8", "bf16", "fp32"):
        raise ClbtError(f"CLBT_PRECISION is {choice!r}, but must be auto, int8, bf16 or fp32.")
    return choice


@cache
def _has_fast_bf16(device_type: str) -> bool:
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device_type == "cpu" and any(map(capabilities.get, ("avx512_bf16", "amx_bf16")))
