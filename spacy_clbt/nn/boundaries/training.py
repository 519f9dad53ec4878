"""Training the boundary network on paragraphs that are drawn anew for each update."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ...segment.augmentation import ParagraphSampler
from ...segment.clusters import paragraphs
from ...segment.examples import NO_ROLE, Segment, SegmentedSentence
from ...segment.positions import Orthography, Positions, read_positions
from ...segment.spelling import plain_text
from ..precision import autocast
from ..unigram import AnyTokenizer
from .network import BoundaryNetwork, bits

_ROW = 96  # pieces
_ROLE_WEIGHT = 0.15
# Each row of the feature table is seldom met, so it takes larger steps.
_FEATURE_RATE = 4.0


class LanguageSentences(NamedTuple):
    sentences: Sequence[SegmentedSentence]
    orthography: Orthography
    lang: str
    weight: float = 1.0


class SegmenterSettings(NamedTuple):
    steps: int
    rate: float
    rows: int  # in a batch
    # This share of the paragraphs is read as if its language had no treebank.
    anonymous: float = 0.0


class _Example(NamedTuple):
    positions: Positions
    cuts: NDArray[np.int64]  # [positions], the bits of all that may be right
    roles: NDArray[np.int64]  # [pieces, 2]


def train_network(
    network: BoundaryNetwork,
    tokenizer: AnyTokenizer,
    corpora: Sequence[LanguageSentences],
    recipe: SegmenterSettings,
) -> Iterator[float]:
    """Make the updates, and yield each one's loss."""
    others = [w for w in network.parameters() if w.requires_grad and w is not network.features]
    groups: list[dict[str, Any]] = [{"params": others}]
    groups.append({"params": [network.features], "lr": recipe.rate * _FEATURE_RATE})
    adam = torch.optim.AdamW(groups, recipe.rate, (0.9, 0.98), fused=True)
    rates = torch.optim.lr_scheduler.LambdaLR(
        adam, lambda step: min(30 * (step + 1), recipe.steps - step) / recipe.steps
    )
    examples = _examples(corpora, tokenizer, recipe.anonymous)
    for _ in range(recipe.steps):
        batch, room = [], (recipe.rows - 1) * _ROW
        while room > 0:
            batch.append(next(examples))
            room -= len(batch[-1].positions.pieces)
        loss = _loss(network.train(), batch)
        loss.backward()
        nn.utils.clip_grad_norm_(others, 1.0)
        adam.step()
        adam.zero_grad()
        rates.step()
        network.eval()
        yield loss.item()


def _loss(network: BoundaryNetwork, batch: list[_Example]) -> Tensor:
    parts, cuts, roles = zip(*batch, strict=True)
    positions = Positions.joined(parts)
    with autocast(torch.device("cpu")):
        scores, states = network(positions, _ROW)
    right = bits(torch.from_numpy(np.concatenate(cuts) & positions.allowed))
    loss = -scores.masked_fill(~right, -1e4).logsumexp(1)[right.any(1)].sum()
    role_scores = network.roles(states)
    for column in torch.from_numpy(np.concatenate(roles)).T:
        missed = cross_entropy(role_scores, column, ignore_index=NO_ROLE, reduction="sum")
        loss = loss + _ROLE_WEIGHT * missed
    return loss / len(states)


def _examples(
    corpora: Sequence[LanguageSentences], tokenizer: AnyTokenizer, anonymous: float
) -> Iterator[_Example]:
    draw = Random(0)
    samplers = [(ParagraphSampler(c.sentences, c.orthography, draw), c) for c in corpora]
    weights = np.cumsum([corpus.weight for corpus in corpora]).tolist()
    while True:
        ((sampler, (_, orthography, lang, _)),) = draw.choices(samplers, cum_weights=weights)
        if draw.random() < anonymous:
            listed = draw.choice([orthography.abbreviations, frozenset()])
            orthography = Orthography(abbreviations=listed)
        yield from _labelled(sampler.paragraph(), orthography, lang, tokenizer)


def _labelled(
    words: list[Segment], orthography: Orthography, lang: str, tokenizer: AnyTokenizer
) -> Iterator[_Example]:
    texts = [plain_text(word.form, lang).text + word.gap for word in words]
    sizes = np.array(list(map(len, texts)))
    starts, cuts = sizes.cumsum() - sizes, np.repeat([word.inside for word in words], sizes)
    cuts[starts] = [word.cut for word in words]
    roles = np.full((len(cuts), 2), NO_ROLE)
    roles[starts] = [word.roles for word in words]
    for paragraph in paragraphs("".join(texts)):
        positions = read_positions(paragraph, orthography, tokenizer)
        offsets = paragraph.starts[positions.clusters]
        # A piece has the roles of the last word that starts in it.
        by_piece, known = np.full((len(positions.pieces), 2), NO_ROLE), roles[offsets, 0] != NO_ROLE
        by_piece[1] = roles[paragraph.starts[0]]
        by_piece[positions.neighbours[known, 1]] = roles[offsets[known]]
        yield _Example(positions, cuts[offsets], by_piece)
