"""Where a BERT-like transformer goes from pieces to words. Its upper layers see one row a word.

A language that the published model never saw has three or four pieces to a word, and their
embeddings say little. So each piece gets a learned shift, and costs only the lower layers.
Each language may have a shift too, for all its pieces.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from .pieces import Window
from .precision import on_device

# The names of the pieces' and the languages' shifts among a transformer's weights.
SHIFTS, LANGUAGES = "forming.shifts.weight", "forming.languages.weight"
_LIFT_SPREAD = 0.06


class FormingShape(NamedTuple):
    rank: int  # of the shifts
    # Layers count from 0. The shifts are added to the input of this one.
    shifted: int
    # After this one's attention, each word goes on as a blend of its first and last pieces.
    narrowed: int
    languages: Sequence[str] = ()  # that have a shift
    contexts: Mapping[str, Sequence[str]] = {}  # by language: words to read after a short sentence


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
        self.languages = _new_languages(shape)

    def shifted(self, states: Tensor, pieces: Tensor, windows: Sequence[Window]) -> Tensor:
        """`pieces` are those of the windows, one after the other."""
        shifts = self.shifts(pieces).float()
        if self.languages:
            rows = on_device(language_rows(windows, self.shape.languages), pieces.device)
            shifts = shifts + self.languages(rows)
        return states + self.lift(shifts)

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


def set_languages(
    transformer: Any, languages: Sequence[str], contexts: Mapping[str, Sequence[str]] = {}
) -> None:
    """A language that has a shift keeps it, and a new one gets zero."""
    forming, old = transformer.forming, transformer.forming.languages
    rows = {lang: row for row, lang in enumerate(forming.shape.languages, 1)}
    forming.shape = forming.shape._replace(languages=list(languages), contexts=dict(contexts))
    transformer.config.word_forming = forming.shape._asdict()
    forming.languages = _new_languages(forming.shape)
    if old and languages:
        forming.languages.weight.data = old.weight.data[[0, *(rows.get(k, 0) for k in languages)]]
    forming.to(forming.lift.weight.device)


def contexts_of(config: Mapping[str, Any]) -> Mapping[str, Sequence[str]]:
    return config.get("word_forming", {}).get("contexts", {})


def language_rows(windows: Sequence[Window], languages: Sequence[str]) -> NDArray[np.intp]:
    """For each piece, its language's row of shifts. Row 0 is for all others, and is zero.

    So is that of a window's first piece, which the 8-bit graph takes for a constant.
    """
    numbers = {
        lang: languages.index(lang) + 1 for lang in {w.lang for w in windows} if lang in languages
    }
    rows = [row for window in windows for row in (0, numbers.get(window.lang, 0))]
    return np.repeat(rows, [count for window in windows for count in (1, len(window.pieces) - 1)])


def _new_languages(shape: FormingShape) -> nn.Embedding | None:
    zeros = torch.zeros(1 + len(shape.languages), shape.rank)
    return nn.Embedding.from_pretrained(zeros, False, padding_idx=0) if shape.languages else None


def word_starts(window: Window) -> Window:
    """The window as the lower layers read it: at each word, and at the special pieces."""
    return window._replace(read=sorted({0, *window.read, len(window.pieces) - 1}))


def as_words(window: Window) -> Window:
    """The window as the upper layers see it."""
    starts, read = word_starts(window).read, set(window.read)
    return Window(starts, [row for row, start in enumerate(starts) if start in read])
