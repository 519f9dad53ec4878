"""Holding a torch module inside a Thinc model, so that `nlp.update` trains it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any, cast

import torch
from thinc.api import Optimizer, Shim, torch2xp, xp2torch
from thinc.backends import get_array_ops
from torch import Tensor, nn

from ...nn.encoder import WordEncoder
from ...training.checkpoint import State
from ...training.fit import NewOptimizer, Updater
from ..stored_encoder import StoredEncoder

_building = threading.Lock()


class _ByThinc(torch.optim.Optimizer):
    """Thinc's SGD, RAdam and plain L2 penalty, which torch's own do not match."""

    def __init__(self, thinc: Optimizer, weights: list[nn.Parameter]) -> None:
        super().__init__(weights, {})
        self.thinc = thinc

    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        scale = group["lr"] / (self.thinc.learn_rate or 1)
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            arrays: Any = [torch2xp(own.detach()) for own in (weight, weight.grad)]
            weight.detach().copy_(xp2torch(self.thinc(_key(weight), *arrays, lr_scale=scale)[0]))


def torch_settings(thinc: Optimizer) -> tuple[NewOptimizer, float]:
    """An optimiser and a norm to clip at. torch's fused AdamW is several times Thinc's speed."""
    is_adam = thinc.b1 and thinc.b2 and not thinc.use_radam
    if not (is_adam and (thinc.L2_is_weight_decay or not thinc.L2)):
        return partial(_ByThinc, thinc), 0.0
    settings: Any = {"betas": (thinc.b1, thinc.b2), "eps": thinc.eps, "weight_decay": thinc.L2}
    return partial(torch.optim.AdamW, **settings, fused=True), thinc.grad_clip


class TorchShim(Shim):
    """The module is None until its component, which also stores it, is initialised or loaded.

    An encoder that is `stored` is built only once the module is asked for. So is a network copied
    that is `shared` with other pipelines, as whoever asks may change it.
    """

    def __init__(self, rate_scale: float = 1.0) -> None:
        super().__init__(None)
        self.rate_scale, self.module = rate_scale, None

    @property
    def module(self) -> Any:
        with _building:
            if self.stored:
                self.module = self.stored.built()
            elif self.shared:
                self.module = deepcopy(self.shared)
        return self._module

    @module.setter
    def module(self, module: Any) -> None:
        self._module = module
        self.stored: StoredEncoder | None = None
        self.shared: nn.Module | None = None
        self.updater: Updater | None = None
        self._driver: Optimizer | None = None
        # A resumed run's moments, which wait for its optimizer.
        self.resumed: State = {}

    def trainable(self) -> dict[str, nn.Parameter]:
        weights = () if self.module is None else self.module.named_parameters()
        return {name: weight for name, weight in weights if weight.requires_grad}

    def finish_update(self, optimizer: Optimizer) -> None:
        if not (weights := self.trainable()):
            return
        new, clip = torch_settings(optimizer)
        if not (self.updater and self._driver is optimizer):
            self.updater, self._driver = Updater(weights, new), optimizer
            self.updater.restore(self.resumed)
            self.resumed = {}
        moments = self.updater.optimizer.state
        for weight in [w for w, own in moments.items() if own.get("exp_avg", w).shape != w.shape]:
            del moments[weight]  # It has grown by new labels.
        self.updater.update(optimizer.learn_rate * self.rate_scale, clip)
        self.weights_changed()
        averages: Any = optimizer.averages
        if averages is not None and not isinstance(self.updater.optimizer, _ByThinc):
            for weight in weights.values():
                key, array = _key(weight), cast(Any, torch2xp(weight.detach()))
                optimizer.nr_update[key] += 1
                averages[key] = averages[key] if key in averages else array.copy()
                get_array_ops(array).update_averages(averages[key], array, optimizer.nr_update[key])

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        others = {
            w: xp2torch(params[_key(w)]) for w in self.trainable().values() if _key(w) in params
        }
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

    def _swap(self, others: dict[nn.Parameter, Tensor]) -> None:
        for weight, other in others.items():
            weight.data, others[weight] = other, weight.data
        self.weights_changed()


def _key(weight: Tensor) -> tuple[int, str]:
    """A weight that has grown by new labels is a new one to Thinc's optimizer."""
    return id(weight), f"torch {len(weight)}"
