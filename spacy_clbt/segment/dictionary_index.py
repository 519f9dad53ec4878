"""simplemma's dictionaries, each with the index that the cache keeps for it.

simplemma indexes a dictionary by reading all of it, which takes seconds for Finnish or Polish.
Its own cached trie takes five times as long to make, and has no checksum.
"""

from collections.abc import Mapping
from functools import lru_cache, partial

import simplemma
from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamMap
from srsly import msgpack  # Its `read_msgpack` would end a pause of the collector.

from ..files.cache import cached
from ..process import collector_paused


class IndexedDictionaries:
    """A `DictionaryFactory`."""

    def get_dictionary(self, lang: str) -> Mapping[str, str]:
        return _dictionary(lang)


@lru_cache(maxsize=8)
@collector_paused()
def _dictionary(lang: str) -> Mapping[str, str]:
    """Raises ValueError for a language that has none."""
    stored = cached(
        "dictionaries", f"{lang}-{simplemma.__version__}.msgpack", partial(_index, lang)
    )
    dictionary = StreamMap.__new__(StreamMap)
    for slot, value in zip(StreamMap.__slots__, msgpack.loads(stored, use_list=False), strict=True):
        setattr(dictionary, slot, value)
    return dictionary


def _index(lang: str) -> bytes:
    dictionary = StreamMap(lang)
    return bytes(msgpack.dumps([getattr(dictionary, slot) for slot in StreamMap.__slots__]))
