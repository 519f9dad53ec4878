"""A first map between two unrelated vector spaces, with no word links to start from."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from ..errors import ClbtError
from .links import Links, links_for_fitting
from .maps import Sums, fit_orthogonal
from .parallel import Pair
from .vector_aligner import align_vectors

_ROUNDS = 2
_MIN_DICE = 0.25


def bootstrap_map(pairs: Sequence[Pair], source: list[Tensor], target: list[Tensor]) -> Tensor:
    """Fit a map on words that keep occurring together, align through it, and fit again.

    `source` and `target` hold each pair's word vectors.
    """

    def fit(links: list[Links]) -> Tensor:
        links = list(map(links_for_fitting, links, pairs))
        if not any(links):
            raise ClbtError(
                "No words could be linked: the parallel text is too short for two different "
                "encoders. Bring more text, or word links with --alignments."
            )
        x, y = linked_vectors(links, source, target)
        return fit_orthogonal(Sums.of(x - x.mean(0), y - y.mean(0)).yx).to(x.device)

    weight = fit(_cooccurrence_links(pairs))
    for _ in range(_ROUNDS):
        weight = fit([align_vectors(y, x @ weight.T) for y, x in zip(source, target, strict=True)])
    return weight


def linked_vectors(
    links: Sequence[Links], source: Sequence[Tensor], target: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """The target rows X and the source rows Y of all links: [links, width] each."""
    x = [vectors[[j for _, j in row]] for vectors, row in zip(target, links, strict=True)]
    y = [vectors[[i for i, _ in row]] for vectors, row in zip(source, links, strict=True)]
    return torch.cat(x), torch.cat(y)


def _cooccurrence_links(pairs: Sequence[Pair]) -> list[Links]:
    """Link words that are spelled alike, or are each other's best partner by Dice's coefficient."""
    lowered = [([w.lower() for w in p.source], [w.lower() for w in p.target]) for p in pairs]
    in_source = Counter(word for words, _ in lowered for word in set(words))
    in_target = Counter(word for _, words in lowered for word in set(words))
    together = Counter(
        (a, b)
        for sources, targets in lowered
        for a in set(sources)
        if in_source[a] > 1
        for b in set(targets)
        if in_target[b] > 1
    )

    def dice(a: str, b: str) -> float:
        if a == b:
            return 1.0
        shared = together.get((a, b), 0)
        return 2 * shared / (in_source[a] + in_target[b]) if shared > 1 else 0.0

    def link(sources: list[str], targets: list[str]) -> Links:
        scores = torch.tensor([[dice(a, b) for b in targets] for a in sources])
        best = (scores == scores.amax(0, keepdim=True)) & (scores == scores.amax(1, keepdim=True))
        # A word that occurs twice in a sentence could belong with either partner.
        alone = (best.sum(0, keepdim=True) == 1) & (best.sum(1, keepdim=True) == 1)
        return [(i, j) for i, j in (best & alone & (scores >= _MIN_DICE)).nonzero().tolist()]

    return [link(sources, targets) for sources, targets in lowered]
