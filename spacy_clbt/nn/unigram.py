"""A SentencePiece tokenizer that is quick to load.

`tokenizers` builds a trie of the vocabulary, which for XLM-R takes 250 MB. Here that library still
normalises, splits at spaces and tracks the offsets, and a dict takes the place of the trie.
"""

import json
from array import array
from collections.abc import Mapping
from functools import lru_cache
from math import inf
from typing import Any

import numpy as np
from pydantic_core import from_json
from tokenizers import AddedToken, Encoding, PreTokenizedString, Token, Tokenizer

from ..process import collector_paused

# SentencePiece's own: an unknown character is this much less likely than the rarest piece.
_UNKNOWN_PENALTY = 10.0
_REMEMBERED = 2**15  # words


class UnigramTokenizer:
    """The part of `Tokenizer` that the package uses, with `encode_special_tokens` set."""

    def __init__(self, stored: bytes, settings: dict[str, Any]) -> None:
        model, self._stored, self._added = settings["model"], stored, settings["added_tokens"]
        pieces = [piece for piece, _ in model["vocab"]]
        self._scores = array("d", [score for _, score in model["vocab"]])
        self._ids: dict[str, int] = dict(zip(pieces, range(len(pieces)), strict=True))
        self._longest, self._unknown = max(map(len, pieces)), model["unk_id"]
        self._unknown_score = float(np.min(self._scores)) - _UNKNOWN_PENALTY
        # No piece scores above `_highest`, but for special ones, which start with these characters.
        self._free = {token["content"][0] for token in self._added}
        special = [token["id"] for token in self._added if token["id"] < len(pieces)]
        self._highest = float(np.delete(self._scores, special).max(initial=-inf))
        self._ids |= {token["content"]: token["id"] for token in self._added}
        hollow = model | {"vocab": [], "unk_id": None}
        self._steps = Tokenizer.from_str(json.dumps(dict(settings, added_tokens=[], model=hollow)))
        self._split = lru_cache(_REMEMBERED)(self._tokens)
        self.token_to_id = self._ids.get

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_tokenizer, (self._stored,)

    def to_str(self) -> str:
        return self._stored.decode()

    def get_vocab(self) -> Mapping[str, int]:
        return self._ids

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {token["id"]: AddedToken(token["content"], special=True) for token in self._added}

    def encode(self, text: str, add_special_tokens: bool = True) -> Encoding:
        words = PreTokenizedString(text)
        words.normalize(self._steps.normalizer.normalize)
        self._steps.pre_tokenizer.pre_tokenize(words)
        words.tokenize(self._split)
        encoding = words.to_encoding()
        return self._steps.post_process(encoding) if add_special_tokens else encoding

    def ids(self, text: str) -> list[int]:
        """Those of `encode` with no special tokens. Without offsets it takes half the time."""
        words = self._steps.pre_tokenizer.pre_tokenize_str(
            self._steps.normalizer.normalize_str(text)
        )
        return [token.id for word, _ in words for token in self._split(word)]

    def _tokens(self, word: str) -> list[Token]:
        """With offsets in bytes. A run of unknown characters is one token."""
        tokens, start = [], 0
        for piece in self._likeliest(word):
            end = start + len(piece.encode())
            tokens.append(Token(self._ids.get(piece, self._unknown), piece, (start, end)))
            start = end
        return tokens

    def _likeliest(self, word: str) -> list[str]:
        """The Viterbi algorithm."""
        ids, scores, size = self._ids, self._scores, len(self._scores)
        best, starts = [0.0] + [-inf] * len(word), [0] * (len(word) + 1)
        highest = self._highest if self._free.isdisjoint(word) else 0.0
        for start in range(len(word)):
            if (so_far := best[start]) + highest <= best[-1]:
                continue  # No split that goes on from here can beat one that was found.
            if word[start] not in ids and (score := so_far + self._unknown_score) > best[start + 1]:
                best[start + 1], starts[start + 1] = score, start
            end, piece = start, ""
            for letter in word[start : start + self._longest]:
                number, end = ids.get(piece := piece + letter, size), end + 1
                if number < size and (score := so_far + scores[number]) > best[end]:
                    best[end], starts[end] = score, start
        pieces, end, after_unknown = list[str](), len(word), False
        while end:
            piece, end = word[starts[end] : end], starts[end]
            is_unknown = ids.get(piece, self._unknown) == self._unknown
            pieces.append(piece + pieces.pop() if is_unknown and after_unknown else piece)
            after_unknown = is_unknown
        return pieces[::-1]


AnyTokenizer = Tokenizer | UnigramTokenizer


def prepared(tokenizer: Tokenizer) -> Tokenizer:
    """It reads all of a text, and takes `</s>` in it for ordinary characters."""
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


@lru_cache(maxsize=1)
@collector_paused()
def shared_tokenizer(stored: bytes) -> AnyTokenizer:
    """Both the segmenter and the encoder read it."""
    settings = from_json(stored, cache_strings=False)  # twice as fast as `json`
    model, steps = settings["model"], (settings["normalizer"], settings["pre_tokenizer"])
    is_plain = all(steps) and all(token["special"] for token in settings["added_tokens"])
    is_unigram = model["type"] == "Unigram" and not model.get("byte_fallback")
    if is_plain and is_unigram and model["unk_id"] is not None:
        return UnigramTokenizer(stored, settings)
    return prepared(Tokenizer.from_buffer(stored))
