"""Aligning words by the similarity of their contextual vectors."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import conv2d, normalize

from ...nn.encoder import WordEncoder
from ...nn.word_forming import forming_of
from ..parallel import ParallelText
from .links import Links

# Chosen on the XL-WA development sets.
_TEMPERATURE = 0.08
_THRESHOLD = 0.33
_ROUNDS = 2
# What a link gains from each link around it. Neighbours mostly translate into neighbours.
_SUPPORT = 1.2 * torch.tensor([[1.0, 1.0, 0.3], [1.0, 0.0, 1.0], [0.3, 1.0, 1.0]])


def align_text(text: ParallelText, encoder: WordEncoder) -> Iterator[Links]:
    """The links of each line, by a multilingual encoder that reads both sides."""
    for batch in text.batches():
        sources = _mean_of_pieces(encoder, [pair.source for pair in batch])
        targets = _mean_of_pieces(encoder, [pair.target for pair in batch])
        yield from map(align_vectors, sources, targets)


def align_vectors(source: Tensor, target: Tensor) -> Links:
    """Link words that choose each other. Inputs are [words, width], in one space."""
    if not len(source) or not len(target):
        return []
    if min(len(source), len(target)) == 1:
        # A word that stands alone has nothing to be centred on, and gets just its nearest partner.
        nearest = int((normalize(source, dim=1) @ normalize(target, dim=1).T).argmax())
        return [divmod(nearest, len(target))]
    # Centring takes out what a whole sentence shares, above all its language.
    source, target = (normalize(side - side.mean(0), dim=1) for side in (source, target))
    scores = similarity = (source @ target.T).cpu() / _TEMPERATURE  # [source word, target word]
    for _ in range(_ROUNDS):
        support = conv2d(_agreement(scores)[None], _SUPPORT[None, None], padding=1)[0]
        scores = similarity + support
    mutual = (scores == scores.amax(0, keepdim=True)) & (scores == scores.amax(1, keepdim=True))
    return [(i, j) for i, j in (mutual | (_agreement(scores) > _THRESHOLD)).nonzero().tolist()]


def _agreement(scores: Tensor) -> Tensor:
    """The geometric mean of a link's probabilities in the two directions."""
    return (scores.softmax(0) * scores.softmax(1)).sqrt()


def _mean_of_pieces(encoder: WordEncoder, sentences: list[list[str]]) -> list[Tensor]:
    if forming_of(encoder.transformer):  # Its upper layers have no vectors for pieces.
        return encoder.predict(sentences)
    pieces = encoder.pieces.split(sentences)
    means = []
    for words, vectors in zip(pieces, encoder.predict(sentences, every_piece=True), strict=True):
        lengths = torch.tensor(list(map(len, words)), dtype=torch.long, device=vectors.device)
        means.append(torch.segment_reduce(vectors, "mean", lengths=lengths) if words else vectors)
    return means
