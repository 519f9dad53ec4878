"""A SentencePiece tokenizer that is quick to load.

`tokenizers` builds a trie of the vocabulary, which for XLM-R takes 250 MB. Here that library still
normalises, splits at spaces and tracks the offsets, but the trie is one of 4 MB. `sentencepiece`
would add half a second and 45 MB to every start.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from math import inf
from typing import Any

import numpy as np
from tokenizers import AddedToken, Encoding, PreTokenizedString, Token, Tokenizer

from .vocabulary import Vocabulary, read_vocabulary

# SentencePiece's own: an unknown character is this much less likely than the rarest piece.
_UNKNOWN_PENALTY = 10.0
_REMEMBERED = 2**15  # words
_LONGEST_PIECE = 512  # characters, which SentencePiece allows at most


class UnigramTokenizer:
    """The part of `Tokenizer` that the package uses, with `encode_special_tokens` set."""

    def __init__(self, stored: bytes, vocabulary: Vocabulary) -> None:
        settings, self._trie, self._ids, self._scores = vocabulary
        self._stored, self._unknown = stored, settings["model"]["unk_id"]
        self._added = {token["content"]: token["id"] for token in settings["added_tokens"]}
        self._unknown_score = float(np.min(self._scores)) - _UNKNOWN_PENALTY
        # No piece scores above `_highest`, but for special ones, which start with these characters.
        self._free = {token[0] for token in self._added}
        special = [self._trie[token] for token in self._added if token in self._trie]
        self._highest = float(np.delete(self._scores, special).max(initial=-inf))
        hollow = settings["model"] | {"unk_id": None}
        self._steps = Tokenizer.from_str(json.dumps(dict(settings, added_tokens=[], model=hollow)))
        self._split = lru_cache(_REMEMBERED)(self._tokens)
        self.ids = lru_cache(_REMEMBERED)(self._numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_tokenizer, (self._stored,)

    def to_str(self) -> str:
        return self._stored.decode()

    def get_vocab(self) -> Mapping[str, int]:
        return {piece: self._ids[key] for piece, key in self._trie.iteritems()} | self._added

    def token_to_id(self, token: str) -> int | None:
        return self._added.get(
            token, None if (key := self._trie.get(token)) is None else self._ids[key]
        )

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {number: AddedToken(token, special=True) for token, number in self._added.items()}

    def encode(self, text: str, add_special_tokens: bool = True) -> Encoding:
        words = PreTokenizedString(text)
        words.normalize(self._steps.normalizer.normalize)
        self._steps.pre_tokenizer.pre_tokenize(words)
        words.tokenize(self._split)
        encoding = words.to_encoding()
        return self._steps.post_process(encoding) if add_special_tokens else encoding

    def _numbers(self, text: str) -> list[int]:
        """Those of `encode` with no special tokens. Without offsets it takes half the time."""
        words = self._steps.pre_tokenizer.pre_tokenize_str(
            self._steps.normalizer.normalize_str(text)
        )
        return [token.id for word, _ in words for token in self._split(word)]

    def _tokens(self, word: str) -> list[Token]:
        """With offsets in bytes."""
        tokens, start = [], 0
        for piece, number in self._likeliest(word):
            tokens.append(Token(number, piece, (start, start := start + len(piece.encode()))))
        return tokens

    def _likeliest(self, word: str) -> list[tuple[str, int]]:
        """The Viterbi algorithm. A run of unknown characters is one piece."""
        prefixes, scores, size = self._trie.iter_prefixes_with_ids, self._scores, len(word)
        best: list[float] = [0.0] + [-inf] * size
        last: list[tuple[int, int | None]] = [(0, None)] * (size + 1)  # a piece's start and key
        highest = self._highest if self._free.isdisjoint(word) else 0.0
        for start in range(size):
            if (so_far := best[start]) + highest <= best[size]:
                continue  # No split that goes on from here can beat one that was found.
            if (score := so_far + self._unknown_score) > best[start + 1]:
                best[start + 1], last[start + 1] = score, (start, None)
            for piece, key in prefixes(word[start : start + _LONGEST_PIECE]):
                if (score := so_far + scores[key]) > best[end := start + len(piece)]:
                    best[end], last[end] = score, (start, key)
        pieces, end = list[tuple[str, int]](), size
        while end:
            start, key = last[end]
            piece, end = word[start:end], start
            number = self._unknown if key is None else self._ids[key]
            if number == self._unknown and pieces and pieces[-1][1] == number:
                piece += pieces.pop()[0]
            pieces.append((piece, number))
        return pieces[::-1]


AnyTokenizer = Tokenizer | UnigramTokenizer


def prepared(tokenizer: Tokenizer) -> Tokenizer:
    """It reads all of a text, and takes `</s>` in it for ordinary characters."""
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


@lru_cache(maxsize=1)
def shared_tokenizer(stored: bytes) -> AnyTokenizer:
    """Both the segmenter and the encoder read it."""
    if vocabulary := read_vocabulary(stored):
        return UnigramTokenizer(stored, vocabulary)
    return prepared(Tokenizer.from_buffer(stored))
