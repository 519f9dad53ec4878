"""Training the boundary network on paragraphs that are drawn anew for each update."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from ..batching import bounded_batches
from ..nn.boundaries import ROW, BoundaryNetwork, Labelled
from ..nn.unigram import AnyTokenizer
from ..segment.augmentation import ParagraphSampler
from ..segment.clusters import paragraphs
from ..segment.examples import NO_ROLE, Segment, SegmentedSentence
from ..segment.positions import Orthography, Positions, read_positions
from ..segment.spelling import plain_text
from .fit import Schedule, fit, ramp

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


def train_network(
    network: BoundaryNetwork,
    tokenizer: AnyTokenizer,
    corpora: Sequence[LanguageSentences],
    recipe: SegmenterSettings,
) -> None:
    steps, examples = recipe.steps, _examples(corpora, tokenizer, recipe.anonymous)
    schedule = Schedule(
        steps, ramp(recipe.rate, steps, steps / 30, steps), {network.features: _FEATURE_RATE}
    )
    rows = bounded_batches(examples, ROW**2, (recipe.rows - 1) * ROW, lambda eg: len(eg.roles))
    fit(network, map(_joined, rows), schedule)


def _joined(examples: list[Labelled]) -> Labelled:
    parts, cuts, roles = zip(*examples, strict=True)
    offsets = np.cumsum([0, *(len(part.pieces) for part in parts[:-1])])
    moved = (p._replace(neighbours=p.neighbours + n) for p, n in zip(parts, offsets, strict=True))
    positions = Positions._make(map(np.concatenate, zip(*moved, strict=True)))
    return Labelled(positions, np.concatenate(cuts), np.concatenate(roles))


def _examples(
    corpora: Sequence[LanguageSentences], tokenizer: AnyTokenizer, anonymous: float
) -> Iterator[Labelled]:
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
) -> Iterator[Labelled]:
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
        yield Labelled(positions, cuts[offsets], by_piece)
