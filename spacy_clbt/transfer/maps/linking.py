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
        weight = _bootstrap_map(list(chain.from_iterable(first)))
        batches = chain(first, batches)
    return ([_with_links(item, weight) for item in batch] for batch in batches)


def _with_links(item: Linked, weight: Tensor | None = None) -> Linked:
    """A pair that has no links yet is aligned by its vectors, through the map `weight`."""
    mapped = item.target if weight is None else item.target @ weight.T
    found = align_vectors(item.source, mapped) if item.links is None else item.links
    return item._replace(links=links_for_fitting(found, item.pair))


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


def _bootstrap_map(items: Sequence[Linked]) -> Tensor:
    """Fit a map on statistical links, align through it, and fit again."""
    found = zip(items, align_by_hmm([item.pair for item in items]), strict=True)
    weight = _centred_rotation([_with_links(item._replace(links=links)) for item, links in found])
    for _ in range(_ROUNDS):
        weight = _centred_rotation([_with_links(item, weight) for item in items])
    return weight


def _centred_rotation(items: Sequence[Linked]) -> Tensor:
    if not any(item.links for item in items):
        raise ClbtError(
            "No words could be linked: the parallel text is too short for two different "
            "encoders. Bring more text, or word links with --alignments."
        )
    x, y = linked_vectors(items)
    return fit_orthogonal(Sums.of(x - x.mean(0), y - y.mean(0)).yx).to(x.device)


def linked_vectors(items: Sequence[Linked]) -> tuple[Tensor, Tensor]:
    """The target rows X and the source rows Y of all links: [links, width] each."""
    x = [item.target[[j for _, j in item.links or ()]] for item in items]
    y = [item.source[[i for i, _ in item.links or ()]] for item in items]
    return torch.cat(x), torch.cat(y)
