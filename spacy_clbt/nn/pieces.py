"""From words to the pieces that a transformer reads."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import torch
from tokenizers import Tokenizer

from .unigram import AnyTokenizer

Words = Sequence[str]
Pieces = list[list[int]]  # of each word of a sentence

# The tail of a longer word, such as a URL, costs time and says nothing more about its syntax.
MAX_PIECES_PER_WORD = 24
_SHORT = 8  # words. A longer sentence gains nothing from a context.


_Word = TypeVar("_Word")


class InLanguage(list[_Word]):
    """A sentence's words, or their pieces, for an encoder that can be told their language."""

    def __init__(self, words: Iterable[_Word], lang: str | None) -> None:
        super().__init__(words)
        self.lang = lang


def told_language(sentence: Sequence[object]) -> str | None:
    return sentence.lang if isinstance(sentence, InLanguage) else None


class Window(NamedTuple):
    """One input of the transformer, and the positions in it whose vectors are read."""

    pieces: list[int]
    read: list[int]
    lang: str | None = None

    def whole(self) -> "Window":
        """Read at every piece, the special ones too."""
        return self._replace(read=list(range(len(self.pieces))))


class PieceTokenizer:
    """Gives every word at least one piece, and never a special one such as `</s>`."""

    def __init__(self, tokenizer: AnyTokenizer, unknown: int, max_pieces: int) -> None:
        self.tokenizer, self.unknown, self.max_pieces = tokenizer, unknown, max_pieces
        self._window = max_pieces
        added = tokenizer.get_added_tokens_decoder()
        self._special = {piece for piece, token in added.items() if token.special} - {unknown}
        self._space = tokenizer.token_to_id("▁")
        probe = tokenizer.encode("a")
        inner = [i for i, word in enumerate(probe.word_ids) if word is not None]
        self._prefix, self._suffix = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]

    def limit_to(self, positions: int) -> None:
        """A tokenizer's own limit may be above its transformer's."""
        self._window = positions if 0 < positions < self.max_pieces else self.max_pieces

    def split(self, sentences: Sequence[Words]) -> list[Pieces]:
        """Return pieces as [sentence][word][piece]."""
        forms = list({word for words in sentences for word in words})
        normal = [unicodedata.normalize("NFC", form) for form in forms]
        known = dict(zip(forms, map(self._tidy, normal, self._encode(normal)), strict=True))
        return [InLanguage(map(known.__getitem__, own), told_language(own)) for own in sentences]

    def masked(self, sentences: list[Pieces], share: float) -> list[Pieces]:
        """With a random `share` of the words hidden. A checkpoint holds torch's random numbers."""
        masks = map(self.tokenizer.token_to_id, ("<mask>", "[MASK]"))
        hidden = [next((piece for piece in masks if piece is not None), self.unknown)]
        chances = iter(torch.rand(sum(map(len, sentences))).tolist())
        return [
            InLanguage([hidden if next(chances) < share else w for w in own], told_language(own))
            for own in sentences
        ]

    def with_contexts(self, sentences: list[Pieces], contexts: Mapping[str, Words]) -> list[Pieces]:
        """A few words alone may be of many languages, so typical words of its own follow them."""
        langs = [told_language(own) if 0 < len(own) <= _SHORT else None for own in sentences]
        wanted = [lang for lang in set(langs) if lang and lang in contexts]
        added = dict(zip(wanted, self.split([contexts[lang] for lang in wanted]), strict=True))
        return [
            InLanguage(own + added[lang], lang) if lang in added else own
            for own, lang in zip(sentences, langs, strict=True)
        ]

    def windows(self, words: Pieces, every_piece: bool = False) -> list[Window]:
        """Cover a sentence so that each word's first piece is read once, in order.

        A sentence that is too long for the transformer gets overlapping windows, in which the
        pieces that are read have context on both sides.
        """
        pieces: list[int] = []
        wanted: list[int] = []
        for word in words:
            wanted += range(len(pieces), len(pieces) + (len(word) if every_piece else 1))
            pieces += word
        room = self._window - len(self._prefix) - len(self._suffix)
        windows, start, done = [], 0, 0
        while done < len(pieces):
            end = start + room
            until = end if end >= len(pieces) else end - room // 8
            read = [i - start + len(self._prefix) for i in wanted if done <= i < until]
            framed = self._prefix + pieces[start:end] + self._suffix
            windows.append(Window(framed, read, told_language(words)))
            start, done = until - room // 8, until
        return windows

    def _encode(self, words: Words) -> list[list[int]]:
        if not isinstance(self.tokenizer, Tokenizer):
            return list(map(self.tokenizer.ids, words))
        self.tokenizer.encode_special_tokens = True  # A copy forgets this.
        return [self.tokenizer.encode(word, add_special_tokens=False).ids for word in words]

    def _tidy(self, word: str, pieces: list[int]) -> list[int]:
        if not self._special.isdisjoint(pieces):
            # SentencePiece vocabularies hold their special tokens as ordinary pieces too.
            letters = self._encode(list(word[:MAX_PIECES_PER_WORD]))
            pieces = [piece for letter in letters for piece in letter if piece not in self._special]
        if len(pieces) > 1 and pieces[0] == self._space and not any(map(str.isalnum, word)):
            # In running text no space comes before a comma, so this piece was never there.
            pieces = pieces[1:]
        return pieces[:MAX_PIECES_PER_WORD] or [self.unknown]
