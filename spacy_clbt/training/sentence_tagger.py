"""Training the network that corrects the rule for sentences."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from ..nn.sentence_tagger import SentenceTagger, spelling_features
from ..segment.sentences import Tokens
from .fit import Schedule, fit, own_seed, ramp

_BATCH_TOKENS, _MIN_UPDATES, _RATE = 1500, 130, 0.003


class _Recipe(NamedTuple):
    epochs: int
    min_count: int  # of a feature that gets a vector
    # News has few sentences that are very short or end in a semicolon. This share is made so.
    altered: float


# A small corpus is soon learned by heart, and then the tagger does worse than the rule.
_SMALL, _LARGE, _LARGE_FROM = _Recipe(4, 12, 0.04), _Recipe(10, 3, 0.0), 5000


def train_tagger(sentences: Sequence[Tokens]) -> SentenceTagger:
    """Learn from sentences that are joined in ever new orders. It has a seed of its own."""
    counts = Counter(
        x for sentence in sentences for f in sentence.forms for x in spelling_features(f)
    )
    tokens = sum(len(sentence.forms) for sentence in sentences)
    epochs, min_count, altered = _LARGE if len(sentences) >= _LARGE_FROM else _SMALL
    updates = max(round(epochs * tokens / _BATCH_TOKENS), _MIN_UPDATES)
    draw = Random(0)
    adam = partial(torch.optim.AdamW, weight_decay=0.05, fused=True)
    with own_seed():
        tagger = SentenceTagger(sorted(x for x, count in counts.items() if count >= min_count))
        batches = (_draw_text(sentences, altered, draw) for _ in range(updates))
        fit(tagger, batches, Schedule(updates, ramp(_RATE, updates, 0), optimizer=adam, clip=0))
    # It is stored in half precision, and must decide the same before and after.
    return tagger.half().float().eval()


def _draw_text(sentences: Sequence[Tokens], altered: float, draw: Random) -> tuple[Tokens, Tensor]:
    text, starts = Tokens([], []), []
    while len(text.forms) < _BATCH_TOKENS:
        # Short runs keep real neighbours together, such as the lines of a signature.
        first = draw.randrange(len(sentences))
        for forms, spaced in sentences[first : first + draw.randint(1, 4)]:
            if forms[-1] in ".?!" and forms[0].isalpha() and draw.random() < altered:
                kept = min(draw.randint(1, 3), len(forms) - 1)
                forms, spaced = forms[:kept] + forms[-1:], spaced[:kept] + spaced[-1:]
            starts.append(len(text.forms))
            text.forms.extend(forms)
            text.spaced.extend(spaced)
            if forms[-1] == "." and draw.random() < altered:
                text.forms[-1] = ";"
    return text, torch.zeros(len(text.forms)).index_fill_(0, torch.tensor(starts), 1)
