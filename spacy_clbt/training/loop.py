"""Training from code, for the jobs that `spacy train` cannot do."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from spacy import Language
from spacy.training import Example
from thinc.api import Adam, Optimizer, warmup_linear
from tqdm import tqdm

from ..pipeline.architectures.networks import torch_shim
from ..pipeline.components.word_encoder import encoders_of
from ..pipeline.loading import parser_of
from .checkpoint import Checkpoint
from .corpus import length_batcher
from .state import collect_state, restore_state

ENCODER_RATE_SCALE = 0.06


class Schedule(NamedTuple):
    """One run's settings, named as in `[training]`. The optimizer is used up by the run."""

    optimizer: Optimizer
    batcher: Callable[[Iterable[Example]], Iterable[list[Example]]]
    max_steps: int
    dropout: float = 0.1
    eval_frequency: int = 0


def fine_tune(
    nlp: Language,
    examples: list[Example],
    steps: int,
    words: int,
    rate: float,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Continue training a finished pipeline, with a rate that rises to `rate` and falls to zero."""
    rates = warmup_linear(rate, steps // 10, steps)
    optimizer = Adam(rates, beta2=0.98, L2=0.01, use_averages=False)  # type: ignore[arg-type]
    for shim in (torch_shim(pipe.model) for pipe in encoders_of(nlp)):
        # A config that gave the encoder no rate of its own had a far lower rate than this one.
        shim.rate_scale = ENCODER_RATE_SCALE if shim.rate_scale == 1 else shim.rate_scale
    start = checkpoint.step if checkpoint else 0
    if checkpoint and start:
        restore_state(nlp, checkpoint.load())
    updates = run_updates(nlp, examples, Schedule(optimizer, length_batcher(words), steps), start)
    for done in tqdm(updates, "Training", steps, mininterval=2, initial=start):
        if checkpoint and checkpoint.is_due and done < steps:
            checkpoint.save(done, collect_state(nlp, moments=True))


def run_updates(
    nlp: Language, examples: Sequence[Example], schedule: Schedule, start: int = 0
) -> Iterator[int]:
    """Update the enabled components, on the labels that they have, and yield after each update.

    The first `start` batches are passed over, which brings the order and the rate to that point.
    """
    done = 0
    while examples:
        for batch in schedule.batcher(random.sample(examples, len(examples))):
            if (done := done + 1) > start:
                _update(nlp, batch, schedule)
            schedule.optimizer.step_schedules()
            if done > start:
                yield done
            if done >= schedule.max_steps:
                return


def _update(nlp: Language, batch: list[Example], schedule: Schedule) -> None:
    settings = {parser_of(nlp).name: {"new_labels": False}}
    # An encoder has its gradient only once its listeners have run, so the steps come last.
    nlp.update(batch, drop=schedule.dropout, sgd=False, component_cfg=settings)  # type: ignore[arg-type]
    for _, component in nlp.pipeline:
        if hasattr(component, "finish_update"):
            component.finish_update(schedule.optimizer)
