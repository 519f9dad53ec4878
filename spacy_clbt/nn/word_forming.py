"""Where a BERT-like transformer goes from pieces to words. Its upper layers see one row a word.

A language that the published model never saw has three or four pieces to a word, and their
embeddings say little. So each piece gets a learned shift, and costs only the lower layers.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from .pieces import Window

# The name of the shifts among a transformer's weights.
SHIFTS = "forming.shifts.weight"
_LIFT_SPREAD = 0.06


class FormingShape(NamedTuple):
    rank: int  # of the shifts
    # Layers count from 0. The shifts are added to the input of this one.
    shifted: int
    # After this one's attention, each word goes on as a blend of its first and last pieces.
    narrowed: int


class WordForming(nn.Module):
    """A new one shifts nothing, and blends the two pieces evenly."""

    def __init__(self, shape: FormingShape, pieces: int, width: int) -> None:
        super().__init__()
        self.shape = shape
        self.shifts = nn.Embedding.from_pretrained(torch.zeros(pieces, shape.rank).half())
        self.lift = nn.Linear(shape.rank, width, bias=False)
        self.tail = nn.Linear(width, width, bias=False)
        nn.init.normal_(self.lift.weight, std=_LIFT_SPREAD)
        nn.init.zeros_(self.tail.weight)

    def shifted(self, states: Tensor, pieces: Tensor) -> Tensor:
        return states + self.lift(self.shifts(pieces).float())

    def words(self, states: Tensor, firsts: Tensor) -> Tensor:
        """A word ends before the next begins. A window's special pieces count as words."""
        lasts = torch.cat([firsts[1:] - 1, firsts[-1:]])
        first = states.index_select(0, firsts)
        step = states.index_select(0, lasts) - first
        return first + step / 2 + self.tail(step)


def forming_of(transformer: Any) -> WordForming | None:
    return getattr(transformer, "forming", None)


def add_forming(transformer: Any, shape: FormingShape) -> None:
    """Its shape goes into the config, and its weights among the transformer's."""
    config = transformer.config
    config.word_forming = shape._asdict()
    forming = WordForming(shape, config.vocab_size, config.hidden_size)
    transformer.forming = forming.to(next(transformer.parameters()).device)


def word_starts(window: Window) -> Window:
    """The window as the lower layers read it: at each word, and at the special pieces."""
    return Window(window.pieces, sorted({0, *window.read, len(window.pieces) - 1}))


def as_words(window: Window) -> Window:
    """The window as the upper layers see it."""
    starts, read = word_starts(window).read, set(window.read)
    return Window(starts, [row for row, start in enumerate(starts) if start in read])
