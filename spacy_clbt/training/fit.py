"""The training loop. Its uses differ only in their model, their batches and what is frozen."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.optim import AdamW, Optimizer
from tqdm import tqdm

from ..batching import ahead
from .checkpoint import Checkpoint, State

NewOptimizer = Callable[[list[nn.Parameter]], Optimizer]
ADAM: NewOptimizer = partial(AdamW, betas=(0.9, 0.98), fused=True)


class Schedule(NamedTuple):
    steps: int
    rate: Callable[[int], float]  # by step, from 0
    # Parts of the model that learn at a multiple of the rate. Each is clipped by itself.
    scales: Mapping[nn.Module | nn.Parameter, float] = {}
    optimizer: NewOptimizer = ADAM
    clip: float = 1.0  # the largest norm of a gradient, or 0 for any


def ramp(peak: float, steps: int, rise: float, fall: float = 0) -> Callable[[int], float]:
    """A rate that rises for so many steps, and falls to zero over the last `fall`, or the rest."""
    return lambda step: (
        peak * min((step + 1) / max(rise, 1), (steps - step) / (fall or steps - rise), 1)
    )


def fit(
    model: Any,
    batches: Iterable[Any],
    schedule: Schedule,
    checkpoint: Checkpoint | None = None,
    after: Callable[[int], None] | None = None,
) -> None:
    """Lower `model.loss(batch)` by the weights that require a gradient.

    `after` is told the number of each update. A run resumes from its `checkpoint`,
    so it must be given the same batches again.
    """
    parts, start = _parts(model, schedule), checkpoint.step if checkpoint else 0
    if checkpoint and start:
        state = checkpoint.load()
        for part in parts:
            part.restore(state)
    batches = islice(batches, start, schedule.steps)
    # On a CPU, another thread would only take a core from the networks.
    batches = ahead(batches) if any(weight.is_cuda for weight in model.parameters()) else batches
    progress = tqdm(batches, "Training", schedule.steps, mininterval=2, initial=start, delay=2)
    for done, batch in enumerate(progress, start + 1):
        model.train().loss(batch).backward()
        for part, scale in parts.items():
            part.update(scale * schedule.rate(done - 1), schedule.clip)
        if after:
            after(done)
        if checkpoint and checkpoint.is_due and done < schedule.steps:
            checkpoint.save(done, {k: v for part in parts for k, v in part.state().items()})
    model.eval().zero_grad()


class Updater:
    """Some named weights, and their optimiser."""

    def __init__(self, weights: dict[str, nn.Parameter], optimizer: NewOptimizer) -> None:
        self.weights, self.optimizer = weights, optimizer(list(weights.values()))

    def update(self, rate: float, clip: float) -> None:
        (settings,), optimizer = self.optimizer.param_groups, self.optimizer
        gradients = [w.grad.reshape(-1) for w in self.weights.values() if w.grad is not None]
        if clip and gradients:
            excess = (torch.stack([own @ own for own in gradients]).sum().sqrt() / clip).clamp(
                min=1
            )
            if settings.get("fused"):  # It divides as it goes, which saves a pass over the weights.
                optimizer.grad_scale = excess  # type: ignore[attr-defined]
            else:
                for weight in self.weights.values():
                    weight.grad = None if weight.grad is None else weight.grad.div_(excess)
        settings["lr"] = rate
        optimizer.step()
        optimizer.zero_grad(set_to_none=False)  # Fresh memory for each step costs page faults.

    def state(self) -> State:
        """A copy of the weights, and of the optimiser's state for them."""
        state: State = {}
        for name, weight in self.weights.items():
            own = {"weight": weight, **self.optimizer.state.get(weight, {})}
            state |= {
                f"{name}/{k}": v.detach().to("cpu", copy=True).contiguous() for k, v in own.items()
            }
        return state

    def restore(self, state: State) -> None:
        """A weight that `state` lacks stays as it is."""
        for key, tensor in state.items():
            name, _, kind = key.rpartition("/")
            if (weight := self.weights.get(name)) is not None and kind == "weight":
                weight.detach().copy_(tensor)
            elif weight is not None:
                self.optimizer.state[weight][kind] = tensor.to(weight.device, copy=True)
                if weight.grad is None:  # Adam goes on where a batch gives none.
                    weight.grad = torch.zeros_like(weight)


@contextmanager
def own_seed() -> Iterator[None]:
    """Training on a CPU then neither reads the caller's random numbers nor changes them."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        yield


@contextmanager
def partly_undone(model: nn.Module, share: float) -> Iterator[None]:
    """Afterwards the weights go back this share of the way that they have come."""
    before = {w: w.detach().clone() for w in model.parameters() if share and w.requires_grad}
    yield
    for now, then in before.items():
        now.detach().lerp_(then, share)


def _parts(model: nn.Module, schedule: Schedule) -> dict[Updater, float]:
    left = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    parts = {}
    for part, scale in [*schedule.scales.items(), (model, 1.0)]:
        own = set(part.parameters()) if isinstance(part, nn.Module) else {part}
        if weights := {name: left.pop(name) for name in list(left) if left[name] in own}:
            parts[Updater(weights, schedule.optimizer)] = scale
    return parts
