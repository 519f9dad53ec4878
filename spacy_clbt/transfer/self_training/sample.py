"""The part of a parallel text that a transfer trains on, with its word vectors."""

from typing import NamedTuple

from ...core.sources import Encoded
from ...ud import Analysis
from ..align.links import Links
from ..maps.linking import Batches

# Target words, of the pairs and again of the plain text. This bounds the time and the memory of a
# transfer, however long the text is.
MAX_WORDS = 64_000
MAX_SENTENCE = 120
_HOLD_OUT_EVERY, _MIN_HELD_OUT, _MAX_HELD_OUT = 10, 20, 200


class EncodedPair(NamedTuple):
    source: Encoded
    target: Encoded
    links: Links


def keep_sample(sample: list[EncodedPair], encoder: str, batches: Batches) -> Batches:
    """Keep the first pairs that pass by. Each encoder sees the same, and the first gives links."""
    count = words = 0
    for batch in batches:
        for pair, source, target, links in batch:
            if words < MAX_WORDS and max(map(len, pair)) <= MAX_SENTENCE:
                if count == len(sample):
                    sides = [Encoded(Analysis.of_words(words), {}) for words in pair]
                    sample.append(EncodedPair(sides[0], sides[1], links or []))
                sample[count].source.vectors[encoder] = source.half()
                sample[count].target.vectors[encoder] = target.half()
                count, words = count + 1, words + len(pair.target)
        yield batch


def held_out_of(pairs: int) -> range:
    """The pairs that training leaves for the estimate, if there are enough."""
    held_out = range(0, pairs, _HOLD_OUT_EVERY)[:_MAX_HELD_OUT]
    return held_out if len(held_out) >= _MIN_HELD_OUT else range(0)
