"""From parallel text to linked word vectors, in batches, also between two unrelated spaces."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from ...errors import ClbtError
from ...nn.feature_cache import Encode
from ...nn.least_squares import Sums
from ..align.by_vectors import align_vectors
from ..align.hmm import align_by_hmm
from ..align.links import Links, links_for_fitting
from ..parallel import Pair, ParallelText
from .methods import fit_orthogonal

_Side = Sequence[Tensor]

_BOOTSTRAP_BATCHES, _ROUNDS = 8, 2


class Spaces(NamedTuple):
    """How each language's words become vectors. One function for both means a shared encoder."""

    source: Encode
    target: Encode


class Linked(NamedTuple):
    """A sentence pair with its word vectors, and with its links once they are known."""

    pair: Pair
    source: Tensor
    target: Tensor
    links: Links | None


Batches = Iterator[list[Linked]]


def link_text(text: ParallelText, spaces: Spaces, links: Iterable[Links] | None = None) -> Batches:
    """Encode the usable pairs in batches. Without `links`, they are aligned by these vectors."""
    batches = _encode(text, spaces, repeat(None) if links is None else iter(links))
    weight = None
    if links is None and spaces.source != spaces.target:
        first = list(islice(batches, _BOOTSTRAP_BATCHES))
        pairs, sources, targets, _ = map(list, zip(*chain.from_iterable(first), strict=True))
        weight = _bootstrap_map(pairs, sources, targets)
        batches = chain(first, batches)

    def link(item: Linked) -> Linked:
        mapped = item.target if weight is None else item.target @ weight.T
        found = align_vectors(item.source, mapped) if item.links is None else item.links
        return item._replace(links=links_for_fitting(found, item.pair))

    return (list(map(link, batch)) for batch in batches)


def _encode(text: ParallelText, spaces: Spaces, links: Iterator[Links | None]) -> Batches:
    with tqdm(desc="Fitting the map", total=text.lines, unit=" pairs") as progress:
        for batch in text.batches():
            usable = [(pair, row) for pair, row in zip(batch, links, strict=False) if pair.source]
            if usable:
                pairs, rows = zip(*usable, strict=True)
                sources = spaces.source([pair.source for pair in pairs])
                targets = spaces.target([pair.target for pair in pairs])
                yield list(map(Linked, pairs, sources, targets, rows))
            progress.update(len(batch))


def _bootstrap_map(pairs: Sequence[Pair], source: list[Tensor], target: list[Tensor]) -> Tensor:
    """Fit a map on statistical links, align through it, and fit again.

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

    weight = fit(align_by_hmm(pairs))
    for _ in range(_ROUNDS):
        weight = fit([align_vectors(y, x @ weight.T) for y, x in zip(source, target, strict=True)])
    return weight


def linked_vectors(links: Sequence[Links], source: _Side, target: _Side) -> tuple[Tensor, Tensor]:
    """The target rows X and the source rows Y of all links: [links, width] each."""
    x = [vectors[[j for _, j in row]] for vectors, row in zip(target, links, strict=True)]
    y = [vectors[[i for i, _ in row]] for vectors, row in zip(source, links, strict=True)]
    return torch.cat(x), torch.cat(y)
