"""The parts of a text whose tokens must not depend on the words around them.

A matcher compares a term's tokens with a sentence's, so `Wal-Mart` must split alike in both.
"""

from collections.abc import Collection, Iterator

import regex

from .dictionary import listed_lemma
from .spelling import lower

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}"
_SIGN = rf"[[\p{{L}}\p{{M}}\p{{Nd}}]--[{_UNSPACED}]]"
_PART = rf"{_SIGN}{{1,40}}+"
_COMPOUND = regex.compile(
    rf"(?V1)(?<!{_SIGN})(?!\d++[.:]\d){_PART}(?:(?:[-–.&_+:]|'(?=\p{{Lu}})){_PART}){{1,12}}"
)
_ELIDED = regex.compile(rf"(?V1)(?<!{_SIGN})\p{{Lu}}{_PART}'{_PART}")
_DOTTED = regex.compile(r"(?<![\w.'])(?:\p{L}[\p{L}\p{M}]{0,5}+\.)++(?![\w.])")
_TERM = regex.compile(
    rf"(?=.{{,100}}\Z)(?=.*\p{{P}})(?!.*[{_UNSPACED}])\S+(?: \S+){{,5}}(?<![!?…])"
)


def compounds(text: str) -> Iterator[tuple[int, int]]:
    """Letters and digits that marks join, as in Wal-Mart, F-16, D.C. and Macy's."""
    return (found.span() for pattern in (_COMPOUND, _ELIDED) for found in pattern.finditer(text))


def dotted_words(text: str) -> Iterator[tuple[int, int]]:
    """Each with its full stop, if it is short enough for an abbreviation."""
    return (found.span() for found in _DOTTED.finditer(text))


def is_abbreviation(
    dotted: str, listed: Collection[str], lang: str, in_term: bool, opens: bool
) -> bool:
    """Whether it surely is one. `wash.` and `B.` may end a sentence, but a term is no sentence.

    The capital of a word that `opens` a sentence says nothing.
    """
    if dotted.count(".") > 1:
        return True
    if in_term:
        return len(dotted) == 2 or dotted in listed or not dotted.istitle()
    is_listed = len(dotted) > 2 and dotted in listed
    return is_listed and ((dotted[0].isupper() and not opens) or not _is_word(dotted[:-1], lang))


def is_term(text: str, listed: Collection[str], lang: str) -> bool:
    """Whether a whole text is a few words with some mark among them, and no sentence."""
    if not _TERM.fullmatch(text):
        return False
    if not text.endswith("."):
        return True
    *before, last = text.split()
    is_name = not any(word[0].islower() and not word.endswith(".") for word in before)
    is_short = len(last) == 2 or last in listed or not _is_word(last[:-1], lang)
    return (
        is_name
        and is_short
        and bool(_DOTTED.fullmatch(last) or (not before and last[:-1].isdecimal()))
    )


def _is_word(form: str, lang: str) -> bool:
    return bool(listed_lemma(lower(form, lang), lang))
