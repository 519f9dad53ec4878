"""The tokens and boundaries that a rule is sure of, whatever a network says about them."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

from .clusters import Kind, Paragraph, is_gap, is_letter
from .dictionary import listed_lemma
from .facts import fold, language_facts
from .positions import NOTHING, SENTENCE, TOKEN

_SEPARATORS = ("\u200b", "\u0f0b")
# Like those of ASCII, these also stand inside sentences.
_UNSURE_STOPS = "…‼⁇⁈⁉！？．"
_NAME = "[a-zA-Z0-9-]{1,63}"
_IN_URL = r"""[^\s<>"“”«»()\[\]\p{Han}\p{Hiragana}\p{Katakana}。，、]"""
# A bracket belongs to an address only if both of the pair do.
_ADDRESS = regex.compile(
    rf"(?<![a-zA-Z0-9_.+-])(?:(?:https?://|www\.)(?:{_IN_URL}|\({_IN_URL}*+\))+(?<=[\w/=#)])"
    rf"|[a-zA-Z0-9_.+-]{{1,64}}@{_NAME}(?:\.{_NAME}){{1,4}}(?<!-))"
)
_LETTER = r"[\p{L}\p{M}]"
_LINE_END = r"[-\u00ad\u2010][ \t]*(?:(?:\r\n?|\n)\f?|\f)[ \t]*"
# A capital starts a word of its own, as in Anglo-Saxon, unless both parts are in capitals.
_HYPHENATION = regex.compile(
    rf"(?<={_LETTER}){_LINE_END}(?=\p{{Ll}})|(?<=\p{{Lu}}{{2}}){_LINE_END}(?=\p{{Lu}}{{2}})"
)
_BROKEN_WORD = regex.compile(
    rf"(?<!{_LETTER})({_LETTER}{{2,40}})(?:{_HYPHENATION.pattern})({_LETTER}{{2,41}})(?!{_LETTER})"
)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_BREAK_IN_WORD = regex.compile(rf"{_HYPHENATION.pattern}|[^\S\r\n]*+[\r\n]\s*+(?={_UNSPACED})")


def fixed_tokens(text: str, lang: str, has_treebank: bool) -> Iterator[tuple[int, int]]:
    """Where each starts and ends. Of two that overlap, the later one counts."""
    if pattern := _by_facts(lang, has_treebank):
        yield from (found.span() for found in pattern.finditer(text))
    if proclitics := language_facts(lang).tokens.proclitics:
        starts = regex.finditer(rf"(?i)(?<![\w])(?:{'|'.join(proclitics)})(?=\w)", text)
        yield from (found.span() for found in starts)
    if enclitics := "|".join(language_facts(lang).tokens.enclitics):
        ends = regex.finditer(rf"(?i)(?<=\w)(?:{enclitics})(?=(?:{enclitics})*(?![\w-]))", text)
        yield from (found.span() for found in ends)
    if _HYPHENATION.search(text):
        broken = _BROKEN_WORD.finditer(text)
        yield from (found.span() for found in broken if _is_one_word(found[1], found[2], lang))
    if any(sign in text for sign in ("://", "www.", "@")):
        yield from (found.span() for found in _ADDRESS.finditer(text))


def sure_cuts(paragraph: Paragraph, text: str) -> NDArray[np.int64]:
    """The least that starts at each cluster, by a script's own punctuation and word separators."""
    kinds, forms = paragraph.kinds, paragraph.forms
    cuts, letter = np.full(len(kinds), NOTHING), np.append(is_letter(kinds), [False, False])
    for i in np.flatnonzero((kinds == Kind.STOP) | (kinds == Kind.PAUSE)).tolist():
        if forms[i].isascii():
            continue
        cuts[i : i + 2][letter[[i - 1, i + 1]][: len(kinds) - i]] = TOKEN
        is_stop = kinds[i] == Kind.STOP and forms[i] not in _UNSURE_STOPS
        if is_stop and letter[i + 2] and is_gap(kinds[i + 1]):
            cuts[i + 2] = SENTENCE
    for i in np.flatnonzero(letter[1:-2] & letter[:-3] & (kinds[:-1] >= Kind.THAI)).tolist():
        if text.endswith(_SEPARATORS, 0, paragraph.starts[i + 1]):
            cuts[i + 1] = TOKEN
    return cuts


def inner_dashes(paragraph: Paragraph, every: bool) -> list[int]:
    """The dashes and underscores that have a letter or a digit on both sides.

    Unless `every` one is wanted, they are only those between a lower-case letter and a capital.
    """
    kinds = paragraph.kinds
    left = right = is_letter(kinds) | (kinds == Kind.DIGIT)
    if not every:
        left, right = kinds == Kind.LOWER, kinds == Kind.UPPER
    enclosed = np.flatnonzero(left[:-2] & right[2:] & (kinds[1:-1] > Kind.DIGIT)) + 1
    return [i for i in enclosed.tolist() if kinds[i] == Kind.DASH or paragraph.forms[i] == "_"]


def as_written(token: str) -> str:
    """A token's form in CoNLL-U, where it has no line break and no run of spaces."""
    return token if token.isalnum() else " ".join(_BREAK_IN_WORD.sub("", token).split())


def _is_one_word(start: str, rest: str, lang: str) -> bool:
    """`govern-ment` is, and `well-known` is not."""

    def is_listed(form: str) -> bool:
        return bool(listed_lemma(fold(form, lang), lang))

    is_compound = is_listed(start) and is_listed(rest) and not is_listed(start + rest)
    return not (is_compound or is_listed(f"{start}-{rest}"))


@cache
def _by_facts(lang: str, has_treebank: bool) -> regex.Pattern[str] | None:
    """The tokens that a language's rules for words count on."""
    facts, patterns = language_facts(lang), []
    if separator := facts.clitics.separator:
        parts = _any_of([*facts.clitics.pronouns, *facts.clitics.endings])
        patterns.append(rf"(?<![\w-]){_LETTER}{{1,30}}(?:{regex.escape(separator)}{parts}){{1,3}}")
    if facts.tokens.plain_words:
        patterns.append(rf"(?<![\w'’./-]){_any_of(facts.tokens.plain_words)}(?![\w'’-])")
    if not has_treebank:
        if marked := [form for form in facts.enclitics if not form[0].isalpha()]:
            patterns.append(rf"(?<={_LETTER}){_any_of(marked)}")
        patterns += (rf"(?<!\S)(?:{pattern})" for pattern in facts.tokens.unsplit)
    return regex.compile(rf"(?i)(?:{'|'.join(patterns)})(?!{_LETTER})") if patterns else None


def _any_of(forms: list[str]) -> str:
    return f"(?:{'|'.join(map(regex.escape, forms))})".replace("'", "['’]")
