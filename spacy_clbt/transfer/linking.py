"""From parallel text to linked word vectors, in batches."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, repeat
from typing import NamedTuple

from torch import Tensor
from tqdm import tqdm

from .bootstrap import bootstrap_map
from .links import Links, links_for_fitting
from .parallel import Pair, ParallelText
from .vector_aligner import align_vectors

Encode = Callable[[list[list[str]]], list[Tensor]]

_BOOTSTRAP_BATCHES = 8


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


def link_text(
    text: ParallelText, spaces: Spaces, links: Iterable[Links] | None = None
) -> Iterator[list[Linked]]:
    """Encode the usable pairs in batches. Without `links`, they are aligned by these vectors."""
    batches = _encode(text, spaces, repeat(None) if links is None else iter(links))
    weight = None
    if links is None and spaces.source != spaces.target:
        first = list(islice(batches, _BOOTSTRAP_BATCHES))
        pairs, sources, targets, _ = map(list, zip(*chain.from_iterable(first), strict=True))
        weight = bootstrap_map(pairs, sources, targets)
        batches = chain(first, batches)

    def link(item: Linked) -> Linked:
        found = item.links
        if found is None:
            found = align_vectors(
                item.source, item.target if weight is None else item.target @ weight.T
            )
        return item._replace(links=links_for_fitting(found, item.pair))

    return (list(map(link, batch)) for batch in batches)


def _encode(
    text: ParallelText, spaces: Spaces, links: Iterator[Links | None]
) -> Iterator[list[Linked]]:
    with tqdm(desc="Fitting the map", total=text.lines, unit=" pairs") as progress:
        for batch in text.batches():
            usable = [(pair, row) for pair, row in zip(batch, links, strict=False) if pair.source]
            if usable:
                pairs, rows = zip(*usable, strict=True)
                sources = spaces.source([pair.source for pair in pairs])
                targets = spaces.target([pair.target for pair in pairs])
                yield list(map(Linked, pairs, sources, targets, rows))
            progress.update(len(batch))
