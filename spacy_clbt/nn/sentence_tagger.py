"""A small convolutional network that finds where sentences start, from the tokens' spelling."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, islice
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from spacy.lang.lex_attrs import word_shape
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag, gelu, pad

from ..segment.sentences import Tokens, starts_by_rule
from .layers import FastDropout

_WIDTH, _DILATIONS = 64, (1, 1, 2, 4)
# The log-odds that the network starts from: for a start where the rule has one, against elsewhere.
_RULE_ODDS = 5.0
_BATCH_TOKENS, _MIN_UPDATES, _RATE = 1500, 130, 0.003
_DROPOUT, _FEATURE_DROPOUT = 0.1, 0.2


class _Recipe(NamedTuple):
    epochs: int
    min_count: int  # of a feature that gets a vector
    # News has few sentences that are very short or end in a semicolon. This share is made so.
    altered: float


# A small corpus is soon learned by heart, and then the tagger does worse than the rule.
_SMALL, _LARGE, _LARGE_FROM = _Recipe(4, 12, 0.04), _Recipe(10, 3, 0.0), 5000


class SentenceTagger(nn.Module):
    """Corrects the rule, so that with little to learn from it stays close to it."""

    def __init__(self, features: list[str]) -> None:
        super().__init__()
        self.features = features
        # Row 0 stands for every other feature.
        self._rows = {feature: row for row, feature in enumerate(features, 1)}
        self.spellings = nn.Parameter(torch.zeros(len(features) + 1, _WIDTH))
        self.flags = nn.Linear(2, _WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in _DILATIONS)
        self.dropout = FastDropout(_DROPOUT)
        self.output = nn.Linear(_WIDTH, 1)

    def forward(self, tokens: Tokens, by_rule: list[bool], present: Tensor | None = None) -> Tensor:
        """The log-odds that each token starts a sentence. None sees a token not `present`."""
        known = {f: [self._rows.get(x, 0) for x in _features(f)] for f in set(tokens.forms)}
        rows = torch.from_numpy(np.array([known[form] for form in tokens.forms]))
        flags = torch.from_numpy(np.array([by_rule, tokens.spaced], np.float32)).T
        kept = nn.functional.dropout(torch.ones(rows.shape), _FEATURE_DROPOUT, self.training)
        kept[:, -1] = 1  # the shape
        states = embedding_bag(rows, self.spellings, mode="sum", per_sample_weights=kept)
        states = states + self.flags(flags)  # [tokens, width]
        for layer, reach in zip(self.layers, _DILATIONS, strict=True):
            seen = self.dropout(states) if present is None else states * present[:, None]
            padded = pad(seen, (0, 0, reach, reach))
            window = [padded[: -2 * reach], padded[reach:-reach], padded[2 * reach :]]
            states = states + gelu(layer(torch.cat(window, 1)))
        return self.output(states)[:, 0] + _RULE_ODDS * (2 * flags[:, 0] - 1)

    @torch.no_grad()
    def predict(self, texts: Sequence[Tokens]) -> list[list[bool]]:
        """The texts are read as one, with gaps that no layer reaches across."""
        if not texts:
            return []
        joined, by_rule, present, gap = Tokens([], []), [], [], [False] * max(_DILATIONS)
        for text in texts:
            joined.forms.extend(text.forms + [""] * len(gap))
            joined.spaced.extend(text.spaced + gap)
            by_rule += starts_by_rule(text) + gap
            present += [True] * len(text.forms) + gap
        chosen = self(joined, by_rule, torch.tensor(present)) > 0
        # Only the rule may cut where there is no space.
        chosen &= torch.tensor(joined.spaced) | torch.tensor(by_rule)
        starts = compress(chosen.tolist(), present)
        return [list(islice(starts, len(text.forms))) for text in texts]


def train_tagger(sentences: Sequence[Tokens]) -> SentenceTagger:
    """Learn from sentences that are joined in ever new orders. It has a seed of its own."""
    counts = Counter(x for sentence in sentences for f in sentence.forms for x in _features(f))
    tokens = sum(len(sentence.forms) for sentence in sentences)
    epochs, min_count, altered = _LARGE if len(sentences) >= _LARGE_FROM else _SMALL
    updates = max(round(epochs * tokens / _BATCH_TOKENS), _MIN_UPDATES)
    draw = Random(0)
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        tagger = SentenceTagger(sorted(x for x, count in counts.items() if count >= min_count))
        adam = torch.optim.AdamW(tagger.parameters(), _RATE, weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(adam, 1, 0, updates)
        for _ in range(updates):
            text, starts = _draw_text(sentences, altered, draw)
            scores = tagger(text, starts_by_rule(text))
            binary_cross_entropy_with_logits(scores[1:], starts[1:]).backward()
            adam.step()
            schedule.step()
            adam.zero_grad()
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


@lru_cache(maxsize=2**15)
def _features(form: str) -> tuple[str, ...]:
    form = unicodedata.normalize("NFC", form)
    lower = form.lower()
    features = (form, lower, lower[:3], lower[-2:], lower[-4:], word_shape(form))
    return tuple(f"{kind} {text}" for kind, text in enumerate(features))
