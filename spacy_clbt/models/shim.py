"""Holding a torch module inside a Thinc model."""

from typing import Any

import torch
from thinc.api import Optimizer, Shim
from torch import nn


class TorchShim(Shim):
    """Updates a module with torch's fused AdamW, which is several times faster than Thinc's.

    The settings come from the Thinc optimizer at each step, so its schedules apply. The module is
    None until its component is initialised or loaded; the component also stores it.
    """

    def __init__(self, rate_scale: float = 1.0) -> None:
        super().__init__(None)
        self.rate_scale = rate_scale
        self._driver: Optimizer | None = None

    @property
    def module(self) -> Any:
        return self._model

    @module.setter
    def module(self, module: nn.Module) -> None:
        self._model, self._optimizer, self._driver = module, None, None

    def trainable(self) -> dict[str, nn.Parameter]:
        weights = () if self._model is None else self._model.named_parameters()
        return {name: weight for name, weight in weights if weight.requires_grad}

    def adam(self) -> torch.optim.AdamW:
        if self._optimizer is None:
            weights = list(self.trainable().values())
            self._optimizer = torch.optim.AdamW(weights, fused=True)
        return self._optimizer

    def finish_update(self, optimizer: Optimizer) -> None:
        weights = [weight for weight in self.trainable().values() if weight.grad is not None]
        if not weights:
            return
        if self._driver not in (None, optimizer):
            self._optimizer = None  # A new Thinc optimizer starts with new moments.
        self._driver = optimizer
        adam = self.adam()
        adam.param_groups[0].update(
            lr=optimizer.learn_rate * self.rate_scale,
            betas=(optimizer.b1, optimizer.b2),
            eps=optimizer.eps,
            weight_decay=optimizer.L2,
        )
        if optimizer.grad_clip:
            # The fused step divides by grad_scale as it goes, which saves a pass over the weights.
            flat = [weight.grad.reshape(-1) for weight in weights if weight.grad is not None]
            norm = torch.stack([grad @ grad for grad in flat]).sum().sqrt()
            adam.grad_scale = (norm / optimizer.grad_clip).clamp(min=1.0)  # type: ignore[attr-defined]
        adam.step()
        adam.zero_grad(set_to_none=False)  # Fresh memory for each step costs more in page faults.

    def to_device(self, device_type: str, device_id: int) -> None:
        if self._model is not None:
            self.module = self._model.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def to_bytes(self) -> bytes:
        return b""

    def from_bytes(self, data: bytes) -> "TorchShim":
        return self
