"""The student's training loop. It saves its state every few minutes, and resumes from that."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...batching import batch_by_length
from ...nn.encoder import WordEncoder
from ...nn.parser import GraphParser
from ...nn.pruning import narrowed, pruned_layers
from ...ud import Analysis
from ..checkpoint import Checkpoint, State
from .examples import TeacherExample
from .imitation import imitation_loss
from .soap import Soap

# Beside the teacher's probabilities: the gold annotation, and the distance between the two parsers'
# states as a share of their variance.
_GOLD_WEIGHT, _STATE_WEIGHT = 0.5, 6.0
# The rate rises for this many steps, and falls to zero over this last share of them.
_WARM_UP, _DECAY = 30, 0.8
_MAX_NORM = 5.0
_SENTENCES_AT_ONCE = 2048


class Pool(NamedTuple):
    examples: Sequence[TeacherExample]
    share: float  # of the words that are read, against the other pools


class StudentSettings(NamedTuple):
    steps: int
    words: int = 900  # in a batch
    encoder_rate: float = 7e-4
    parser_rate: float = 2.5e-3
    masked: float = 0.05


class Student(nn.Module):
    def __init__(self, encoder: WordEncoder, parser: GraphParser, teacher_width: int) -> None:
        super().__init__()
        self.encoder, self.parser = encoder, parser
        self.to_teacher = nn.Linear(parser.shape.width, teacher_width, device=encoder.device)

    def loss(
        self, batch: Sequence[TeacherExample], teacher: GraphParser, variance: float
    ) -> Tensor:
        """For each word."""
        states, scores = self.parser(self.encoder([example.words for example in batch]))
        values = pad_sequence([example.states for example in batch], batch_first=True)
        taught = states._replace(values=values.float().to(self.encoder.device))
        loss = imitation_loss(self.parser, states, scores, teacher, taught)
        own = self.to_teacher(states.values[states.is_word].float())
        distance = (own - taught.values[states.is_word]).square().mean(1).sum() / variance
        gold = [eg.gold or self.parser.targets(Analysis.of_words(eg.words)) for eg in batch]
        loss = loss + _GOLD_WEIGHT * self.parser.loss(states, scores, gold)
        return (loss + _STATE_WEIGHT * distance) / len(own)


def learn(
    student: Student,
    teacher: GraphParser,
    pools: Sequence[Pool],
    schedule: StudentSettings,
    state: Path,
) -> Iterator[float]:
    """Take the steps that `state` has not, and yield each one's loss."""
    encoder, some = student.encoder, [eg.states for pool in pools for eg in pool.examples[:20]]
    variance = float(torch.cat(some).float().var(0).mean())
    live = narrowed(encoder.transformer, pruned_layers(encoder.transformer))
    with encoder.tuning(max(encoder.layers), schedule.masked), live:
        encoder.transformer.embeddings.position_embeddings.requires_grad_(True)
        optimizers = _optimizers(student, schedule)
        groups = [(group, group["lr"]) for own in optimizers for group in own.param_groups]
        checkpoint = Checkpoint(state, _identify_run(student, pools, schedule))
        if start := checkpoint.step:
            _restore(student, optimizers, checkpoint.load())
        batches = islice(_batches(pools, schedule.words), start, schedule.steps)
        for step, batch in enumerate(batches, start + 1):
            left = (schedule.steps + 1 - step) / schedule.steps
            for group, rate in groups:
                group["lr"] = rate * min(step / _WARM_UP, left / _DECAY, 1)
            student.parser.train()
            (loss := student.loss(batch, teacher.eval(), variance)).backward()
            for part in (encoder, student.parser):
                nn.utils.clip_grad_norm_(part.parameters(), _MAX_NORM)
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
            if step == schedule.steps or checkpoint.is_due:
                checkpoint.save(step, _state(student, optimizers))
            yield loss.item()
    encoder.weights_changed()


def _identify_run(student: Student, pools: Sequence[Pool], schedule: StudentSettings) -> str:
    shapes = [weight.shape for weight in student.parameters()]
    digest = hashlib.sha256(repr([schedule, shapes]).encode())
    for examples, share in pools:
        digest.update(repr([share, [(eg.words, eg.gold) for eg in examples]]).encode())
    return digest.hexdigest()


def _batches(pools: Sequence[Pool], words: int) -> Iterator[list[TeacherExample]]:
    """Without end. No sentence comes twice before all of its pool have."""
    draw = random.Random(0)
    means = [fmean(len(example.words) for example in pool.examples) for pool in pools]
    weights = [pool.share / mean for pool, mean in zip(pools, means, strict=True)]
    left: list[list[TeacherExample]] = [[] for _ in pools]
    while True:
        drawn = []
        for i in draw.choices(range(len(pools)), weights, k=_SENTENCES_AT_ONCE):
            left[i] = left[i] or draw.sample(pools[i].examples, len(pools[i].examples))
            drawn.append(left[i].pop())
        groups = list(batch_by_length([len(example.words) for example in drawn], words))
        yield from ([drawn[i] for i in group] for group in draw.sample(groups, len(groups)))


def _optimizers(student: Student, schedule: StudentSettings) -> list[torch.optim.Optimizer]:
    matrices, others = [], []
    for part in student.children():
        rate = schedule.encoder_rate if part is student.encoder else schedule.parser_rate
        learned = [weight for weight in part.parameters() if weight.requires_grad]
        matrices.append({"params": [w for w in learned if w.ndim == 2], "lr": rate})
        others.append({"params": [w for w in learned if w.ndim != 2], "lr": rate})
    return [Soap(matrices), torch.optim.Adam(others, betas=(0.9, 0.98))]


def _state(student: Student, optimizers: list[Any]) -> State:
    stored: State = {}
    for name, weight in student.named_parameters():
        if weight.requires_grad:
            moments = {k: v for own in optimizers for k, v in own.state.get(weight, {}).items()}
            stored |= {f"{name}:{k}": v for k, v in (moments | {"weight": weight.data}).items()}
    return {name: value.cpu().contiguous().clone() for name, value in stored.items()}


def _restore(student: Student, optimizers: list[Any], stored: State) -> None:
    for key, value in stored.items():
        name, _, part = key.partition(":")
        weight = student.get_parameter(name)
        if part == "weight":
            weight.data.copy_(value)
        else:
            placed = value if part == "step" else value.to(weight.device)
            optimizers[weight.ndim != 2].state[weight][part] = placed
