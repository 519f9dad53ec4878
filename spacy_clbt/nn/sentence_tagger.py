"""A small convolutional network that finds where sentences start, from the tokens' spelling."""

import unicodedata
from functools import lru_cache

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
_DROPOUT, _FEATURE_DROPOUT = 0.1, 0.2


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

    def forward(self, tokens: Tokens, by_rule: list[bool]) -> Tensor:
        """The log-odds that each token starts a sentence."""
        known = {f: [self._rows.get(x, 0) for x in spelling_features(f)] for f in set(tokens.forms)}
        rows = torch.from_numpy(np.array([known[form] for form in tokens.forms]))
        flags = torch.from_numpy(np.array([by_rule, tokens.spaced], np.float32)).T
        kept = nn.functional.dropout(torch.ones(rows.shape), _FEATURE_DROPOUT, self.training)
        kept[:, -1] = 1  # the shape
        states = embedding_bag(rows, self.spellings, mode="sum", per_sample_weights=kept)
        states = states + self.flags(flags)  # [tokens, width]
        for layer, reach in zip(self.layers, _DILATIONS, strict=True):
            padded = pad(self.dropout(states), (0, 0, reach, reach))
            window = [padded[: -2 * reach], padded[reach:-reach], padded[2 * reach :]]
            states = states + gelu(layer(torch.cat(window, 1)))
        return self.output(states)[:, 0] + _RULE_ODDS * (2 * flags[:, 0] - 1)

    def loss(self, batch: tuple[Tokens, Tensor]) -> Tensor:
        text, starts = batch
        return binary_cross_entropy_with_logits(self(text, starts_by_rule(text))[1:], starts[1:])

    @torch.no_grad()
    def predict(self, text: Tokens) -> list[bool]:
        chosen = self(text, by_rule := starts_by_rule(text)) > 0
        # Only the rule may cut where there is no space.
        return (chosen & (torch.tensor(text.spaced) | torch.tensor(by_rule))).tolist()


@lru_cache(maxsize=2**15)
def spelling_features(form: str) -> tuple[str, ...]:
    form = unicodedata.normalize("NFC", form)
    lower = form.lower()
    features = (form, lower, lower[:3], lower[-2:], lower[-4:], word_shape(form))
    return tuple(f"{kind} {text}" for kind, text in enumerate(features))
