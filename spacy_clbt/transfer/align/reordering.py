"""Aligning by statistics once more, with each source sentence in the target's word order.

The statistics link a rare word by its place among the others, which misleads wherever the two
languages order a phrase differently (Collins, Koehn and Kučerová 2005).
"""

from collections import Counter
from collections.abc import Collection, Sequence

from ...ud import Graph
from ..parallel import Pair
from .hmm import FIRST_LETTERS, Stem, align_by_hmm
from .links import Links

# A relation, and whether its dependent stands before its head in the source.
Side = tuple[str | None, bool]

# Links lean towards the source's order, so well under half of them tell that it is the other.
_LEAST_ARCS, _LEAST_SHARE = 20, 0.35


def align_reordered(
    sources: Sequence[Graph],
    pairs: Sequence[Pair],
    hints: Sequence[Links],
    stem: Stem = FIRST_LETTERS,
) -> list[Links]:
    """As `align_by_hmm`, given the parses of the sources. Their words are read as lemmas."""
    lemmas = [[word.lemma or word.form for word in source.words] for source in sources]

    def align(orders: list[list[int]]) -> list[Links]:
        moved, moved_hints = [], []
        for order, own, pair, links in zip(orders, lemmas, pairs, hints, strict=True):
            moved.append(Pair([own[i] for i in order], pair.target))
            moved_hints.append([(order.index(i), j) for i, j in links])
        found = zip(orders, align_by_hmm(moved, moved_hints, stem), strict=True)
        return [sorted((order[i], j) for i, j in links) for order, links in found]

    flipped = flipped_sides(sources, align([list(range(len(own))) for own in lemmas]))
    return align([reordered(source, flipped) for source in sources])


def flipped_sides(sources: Sequence[Graph], alignments: Sequence[Links]) -> set[Side]:
    """The dependents that the translations put on the other side of their head."""
    arcs, flips = Counter[Side](), Counter[Side]()
    for source, links in zip(sources, alignments, strict=True):
        places = dict(links)
        for i, word in enumerate(source.words):
            if i in places and (head := (word.head or 0) - 1) in places and word.deprel != "punct":
                arcs[word.deprel, i < head] += 1
                flips[word.deprel, i < head] += (i < head) != (places[i] < places[head])
    return {side for side, n in arcs.items() if n > _LEAST_ARCS and flips[side] > _LEAST_SHARE * n}


def reordered(source: Graph, flipped: Collection[Side]) -> list[int]:
    """The words' indices, with each flipped phrase mirrored to the other side of its head."""
    words, below = source.words, dict[int, list[int]]()
    for i, word in enumerate(words):
        below.setdefault((word.head or 0) - 1, []).append(i)

    def phrase(head: int) -> list[int]:
        def place(i: int) -> tuple[int, int]:
            """A phrase that moves comes next to the head."""
            side = (i > head) - (i < head)
            moves = side and (words[i].deprel, i < head) in flipped
            return (-side, -i) if moves else (2 * side, i)

        parts = sorted([*below.get(head, ()), head], key=place)
        return [i for part in parts for i in ([head] if part == head else phrase(part))]

    return [i for root in below.get(-1, ()) for i in phrase(root)]
