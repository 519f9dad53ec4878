"""simplemma's dictionaries, each with the index that the cache keeps for it.

simplemma indexes a dictionary by reading all of it, which takes seconds for Finnish or Polish.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import simplemma
from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamMap
from srsly import msgpack  # Its `read_msgpack` would end a pause of the collector.

from ..outputs import is_intact, sealing
from ..process import cache_folder, collector_paused


class IndexedDictionaries:
    """A `DictionaryFactory`."""

    def get_dictionary(self, lang: str) -> Mapping[str, str]:
        return _dictionary(lang)


@lru_cache(maxsize=8)
@collector_paused()
def _dictionary(lang: str) -> Mapping[str, str]:
    """Raises ValueError for a language that has none."""
    name = "".join(filter(str.isalnum, lang))
    path = cache_folder() / "dictionaries" / f"{name}-{simplemma.__version__}.msgpack"
    if is_intact(path):
        stored = msgpack.loads(path.read_bytes(), use_list=False)
        dictionary = StreamMap.__new__(StreamMap)
        for slot, value in zip(StreamMap.__slots__, stored, strict=True):
            setattr(dictionary, slot, value)
        return dictionary
    dictionary = StreamMap(lang)
    with suppress(OSError, TypeError), sealing(path) as scratch:
        scratch.write_bytes(msgpack.dumps([getattr(dictionary, s) for s in StreamMap.__slots__]))
    return dictionary
