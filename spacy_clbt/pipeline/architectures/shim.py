"""Holding a torch module inside a Thinc model."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import torch
from thinc.api import Optimizer, Shim, torch2xp, xp2torch
from thinc.backends import get_array_ops
from torch import Tensor, nn

from ...nn.encoder import WordEncoder
from ..stored_encoder import StoredEncoder

_building = threading.Lock()


class TorchShim(Shim):
    """Takes its settings from the Thinc optimizer at each step, so that its schedules apply.

    The module is None until its component is initialised or loaded. The component also stores it.
    An encoder that is `stored` is built only once the module is asked for.
    """

    def __init__(self, rate_scale: float = 1.0) -> None:
        super().__init__(None)
        self.rate_scale, self.module = rate_scale, None

    @property
    def module(self) -> Any:
        with _building:
            if self.stored:
                self.module = self.stored.built()
        return self._module

    @module.setter
    def module(self, module: Any) -> None:
        self._module = module
        self.stored: StoredEncoder | None = None
        self._adam: torch.optim.AdamW | None = None
        self._driver: Optimizer | None = None

    def trainable(self) -> dict[str, nn.Parameter]:
        weights = () if self.module is None else self.module.named_parameters()
        return {name: weight for name, weight in weights if weight.requires_grad}

    def adam(self) -> torch.optim.AdamW:
        self._adam = self._adam or torch.optim.AdamW(list(self.trainable().values()), fused=True)
        return self._adam

    def finish_update(self, optimizer: Optimizer) -> None:
        weights = {self._key(n, w): w for n, w in self.trainable().items() if w.grad is not None}
        is_adam = optimizer.b1 and optimizer.b2 and not optimizer.use_radam
        if not (weights and is_adam and (optimizer.L2_is_weight_decay or not optimizer.L2)):
            for key, weight in weights.items():
                arrays: Any = [torch2xp(t.detach()) for t in (weight, cast(Tensor, weight.grad))]
                weight.data = xp2torch(optimizer(key, *arrays, lr_scale=self.rate_scale)[0])
                weight.grad = None
            return
        self._step_fused(optimizer, list(weights.values()))
        if (averages := optimizer.averages) is not None:
            for key, weight in weights.items():
                array: Any = torch2xp(weight.detach())
                ops, optimizer.nr_update[key] = get_array_ops(array), optimizer.nr_update[key] + 1
                averages[key] = averages[key] if key in averages else array.copy()
                ops.update_averages(averages[key], array, optimizer.nr_update[key])

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        weights = ((self._key(name, weight), weight) for name, weight in self.trainable().items())
        others = {weight: xp2torch(params[key]) for key, weight in weights if key in params}
        self._swap(others)
        try:
            yield
        finally:
            self._swap(others)

    def weights_changed(self) -> None:
        if isinstance(self.module, WordEncoder) and self.trainable():
            self.module.weights_changed()

    def to_device(self, device_type: str, device_id: int) -> None:
        if self.module is not None:
            self.module = self.module.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def to_bytes(self) -> bytes:
        return b""

    def from_bytes(self, data: bytes) -> "TorchShim":
        return self

    def _key(self, name: str, weight: Tensor) -> tuple[int, str]:
        """A weight that has grown by new labels is a new one to the optimizer."""
        return self.id, f"torch {name} {len(weight)}"

    def _swap(self, others: dict[nn.Parameter, Tensor]) -> None:
        for weight, other in others.items():
            weight.data, others[weight] = other, weight.data
        self.weights_changed()

    def _step_fused(self, optimizer: Optimizer, weights: list[nn.Parameter]) -> None:
        """torch's fused AdamW is several times faster than Thinc's."""
        if self._driver not in (None, optimizer):
            self._adam = None  # A new Thinc optimizer starts with new moments.
        self._driver, adam = optimizer, self.adam()
        for weight in weights:
            if adam.state[weight].get("exp_avg", weight).shape != weight.shape:
                del adam.state[weight]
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
