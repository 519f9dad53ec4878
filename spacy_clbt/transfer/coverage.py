"""Noticing that an encoder hardly knows a language's script."""

import unicodedata
from collections.abc import Sequence
from statistics import mode

from ..errors import warn
from ..nn.pieces import PieceTokenizer, Words

_MAX_UNKNOWN = 0.1
_MAX_SPELLED_OUT = 0.7


def warn_if_unfamiliar(pieces: PieceTokenizer, sentences: list[list[str]]) -> None:
    if unfamiliar := unfamiliar_script(pieces, sentences):
        script, evidence = unfamiliar
        warn(
            f"The encoder hardly knows the target text's script ({script}): {evidence}. "
            "Expect poor parses. With --encoder the language can have an encoder that knows it."
        )


def unfamiliar_script(pieces: PieceTokenizer, sentences: Sequence[Words]) -> tuple[str, str] | None:
    """The script and the evidence, if many words have unknown pieces or most are spelled out."""
    words = [word for sentence in sentences for word in sentence if any(map(str.isalpha, word))]
    if not words:
        return None
    split = list(zip(words, pieces.split([words])[0], strict=True))
    unknown = sum(pieces.unknown in word_pieces for _, word_pieces in split) / len(split)
    letters = (letter for word in words for letter in word if letter.isalpha())
    script = mode(unicodedata.name(letter, "unknown").split()[0] for letter in letters)
    # In these scripts one character is a syllable or a word, and rightly a piece of its own.
    alphabetic = script not in ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
    long = [len(found) >= len(word) for word, found in split if alphabetic and len(word) > 3]
    if unknown > _MAX_UNKNOWN:
        return script.title(), f"{unknown:.0%} of the words have characters that it has never seen"
    if long and sum(long) / len(long) > _MAX_SPELLED_OUT:
        return script.title(), "it spells most words letter by letter"
    return None
