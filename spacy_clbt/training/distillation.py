"""Training a parser with a small encoder to give the probabilities and the states of another."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..batching import batch_by_length
from ..core.parser import Parser, TrainingBatch, TrainingExample
from ..nn.feature_cache import FeatureCache
from ..nn.parser import BUDGET
from ..nn.pieces import Words
from ..nn.precision import on_device
from ..nn.pruning import narrowed, pruned_layers
from ..nn.word_forming import forming_of
from ..runtime.sessions import weights_digest
from .checkpoint import Checkpoint
from .fit import NewOptimizer, Schedule, fit, ramp
from .imitation import imitation_loss
from .soap import Soap

# Beside the teacher's probabilities: any gold annotation, and the distance between the two parsers'
# states as a share of their variance.
_GOLD_WEIGHT, _STATE_WEIGHT = 0.5, 6.0
# The rate rises for this many steps, and falls to zero over this last share of them.
_WARM_UP, _DECAY = 30, 0.8
_MAX_NORM = 5.0


class StudentSettings(NamedTuple):
    steps: int
    words: int = 900  # in a batch
    encoder_rate: float = 7e-4
    parser_rate: float = 2.5e-3
    masked: float = 0.05
    optimizer: NewOptimizer = Soap
    shifts_rate: float = 8e-3  # for an encoder that forms words


class Teacher:
    """A network, and the states that its heads read in each sentence, which `folder` keeps."""

    def __init__(self, parser: Parser, examples: Sequence[TrainingExample], folder: Path) -> None:
        self.parser, sentences = parser, parser.told(example.sentence for example in examples)
        self.states = FeatureCache(folder, weights_digest(parser.network), self._states)
        self.states.fill(sentences)
        some = self.states.read(sentences[:: len(sentences) // 1000 + 1])
        self.variance = float(torch.cat(some).var(0).mean())

    @torch.no_grad()
    def _states(self, sentences: Sequence[Words]) -> list[Tensor]:
        """[1 + word, feature] for each. The root comes first."""
        vectors, found = self.parser.eval().read(sentences), dict[int, Tensor]()
        for batch in batch_by_length(list(map(len, vectors)), BUDGET):
            values = self.parser.network.states([vectors[i] for i in batch]).values
            found |= {i: rows[: len(vectors[i]) + 1] for i, rows in zip(batch, values, strict=True)}
        return [found[i] for i in range(len(vectors))]


class _Student(nn.Module):
    def __init__(self, parser: Parser, teacher: Teacher) -> None:
        super().__init__()
        self.parser, self.teacher = parser, teacher
        own, wanted = (side.network.shape.width for side in (parser, teacher.parser))
        device = parser.network.root.device
        self.to_teacher = nn.Identity() if own == wanted else nn.Linear(own, wanted, device=device)

    def loss(self, batch: TrainingBatch) -> Tensor:
        """For each word."""
        (states, scores), network, teacher = self.parser(batch), self.parser.network, self.teacher
        values = pad_sequence(
            teacher.states.read(teacher.parser.told(batch.sentences)), batch_first=True
        )
        taught = states._replace(values=on_device(values, network.root.device))
        loss = imitation_loss(network, states, scores, teacher.parser.network.eval(), taught)
        loss = loss + _GOLD_WEIGHT * network.loss(states, scores, batch.gold)
        own = self.to_teacher(states.values[states.is_word].float())
        distance = (own - taught.values[states.is_word]).square().mean(1).sum() / teacher.variance
        return (loss + _STATE_WEIGHT * distance) / len(own)


def distill(
    student: Parser,
    teacher: Teacher,
    batches: Iterable[list[TrainingExample]],
    settings: StudentSettings,
    checkpoint: Checkpoint | None = None,
) -> None:
    """The student has one encoder, and the teacher's heads and labels."""
    (encoder,), steps = student.encoders.values(), settings.steps
    rate = ramp(settings.parser_rate, steps, min(_WARM_UP, steps / 10), _DECAY * steps)
    forming = forming_of(encoder.transformer)
    rates: Any = {forming.shifts: settings.shifts_rate} if forming else {}
    scales = {
        k: v / settings.parser_rate for k, v in (rates | {encoder: settings.encoder_rate}).items()
    }
    schedule = Schedule(steps, rate, scales, settings.optimizer, _MAX_NORM)
    live = narrowed(encoder.transformer, pruned_layers(encoder.transformer))
    with encoder.tuning(max(encoder.layers), settings.masked), live:
        for name, weight in encoder.named_parameters():
            weight.requires_grad |= name.endswith("position_embeddings.weight")
        if forming:
            forming.float().requires_grad_(True)
        fit(_Student(student, teacher), map(student.batch, batches), schedule, checkpoint)
