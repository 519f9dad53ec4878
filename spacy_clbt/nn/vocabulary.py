"""A SentencePiece vocabulary as a compact trie, which the cache keeps between processes."""

import hashlib
from array import array
from functools import partial
from typing import Any, NamedTuple

from marisa_trie import Trie
from pydantic_core import from_json
from srsly import msgpack

from ..files.cache import cached
from ..process import collector_paused

# Raised with any change to what the cache holds.
_VERSION = 1


class Vocabulary(NamedTuple):
    settings: dict[str, Any]  # the tokenizer's, with no pieces
    trie: Trie
    # These are by a piece's key in the trie.
    ids: "array[int]"
    scores: "array[float]"


@collector_paused()
def read_vocabulary(stored: bytes) -> Vocabulary | None:
    """From a `tokenizer.json`. None unless that is a plain unigram model."""
    name = f"{hashlib.sha256(stored).hexdigest()[:24]}-{_VERSION}.msgpack"
    if not (packed := cached("vocabularies", name, partial(_packed, stored))):
        return None
    settings, trie, ids, scores = msgpack.loads(packed, raw=False)
    return Vocabulary(settings, Trie().frombytes(trie), array("i", ids), array("d", scores))


def _packed(stored: bytes) -> bytes:
    if not _is_plain_unigram(settings := from_json(stored, cache_strings=False)):
        return b""
    pieces, settings["model"]["vocab"] = settings["model"]["vocab"], []
    trie = Trie(piece for piece, _ in pieces)
    found = Vocabulary(settings, trie, array("i", [0]) * len(trie), array("d", [0]) * len(trie))
    for number, (piece, score) in enumerate(pieces):
        key = trie[piece]
        found.ids[key], found.scores[key] = number, score
    parts = [settings, *(part.tobytes() for part in found[1:])]
    return bytes(msgpack.dumps(parts, use_bin_type=True))


def _is_plain_unigram(settings: dict[str, Any]) -> bool:
    model, steps = settings["model"], (settings["normalizer"], settings["pre_tokenizer"])
    is_plain = all(steps) and all(token["special"] for token in settings["added_tokens"])
    is_unigram = model["type"] == "Unigram" and not model.get("byte_fallback")
    return is_plain and is_unigram and model["unk_id"] is not None
