"""From a sentence's spaCy tokens to UD's syntactic words, multiword tokens and spacing."""

import unicodedata
from functools import partial
from itertools import pairwise
from typing import Any

from spacy.tokens import Doc, Token

from ...segment.fixed_tokens import as_written
from ...segment.sentences import Boundaries
from ...segment.word_splitter import WordSplitter
from ...ud import Analysis, Range
from .attributes import given_feats, given_lemma, given_tag
from .storage import Sentence, find_sentence, sentence_tokens

_nfc = partial(unicodedata.normalize, "NFC")
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}


def read_sentences(
    doc: Doc, splitter: WordSplitter | None = None, found: Boundaries | None = None
) -> list[Sentence]:
    """The Doc's sentences: as stored where they are, and otherwise made from their tokens."""
    return [find_sentence(ts) or split_words(ts, splitter, found) for ts in sentence_tokens(doc)]


def split_words(
    tokens: list[Token], splitter: WordSplitter | None = None, found: Boundaries | None = None
) -> Sentence:
    """With no splitter, the tokens are the words. What a network has `found` goes before it."""
    # A token that a user made may hold whitespace that no CoNLL-U column can.
    forms = [as_written(token.text) for token in tokens]
    places = [token.i for token in tokens]
    gaps = [
        token.whitespace_ if place + 1 == following else _gap_after(token)
        for token, place, following in zip(tokens, places, [*places[1:], 0], strict=True)
    ]
    by_token = splitter.split(forms) if splitter else [[form] for form in forms]
    joins = splitter.joins if splitter else lambda left, right: False
    joined = {i for i in range(1, len(forms)) if not gaps[i - 1] and joins(forms[i - 1], forms[i])}
    if found and (starts := found.words_between(tokens[0].idx, tokens[-1].idx + len(tokens[-1]))):
        inner = set(starts)
        joined |= {i for i, token in enumerate(tokens) if token.idx in inner}
        by_token = [_cut(token, found) or own for token, own in zip(tokens, by_token, strict=True)]
    spacing = list(map(_spacing, forms, gaps, [*forms[1:], ""]))
    if before := _spaces_before(tokens[0]):
        last = next(i for i in range(len(forms)) if i + 1 not in joined)
        spacing[last] = "|".join(filter(None, [spacing[last], f"SpacesBefore={_escape(before)}"]))
    if not joined and sum(map(len, by_token)) == len(forms):
        words, word_tokens, ranges = forms, list(range(len(forms))), list[Range]()
    else:
        words, word_tokens, spacing, ranges = _with_ranges(forms, by_token, joined, spacing)
    columns: dict[str, Any] = {"misc": spacing, "ranges": tuple(ranges)}
    if any(token.pos or token.lemma or token.tag or token.has_morph() for token in tokens):
        # What another component has set describes the whole token.
        is_whole = [i in joined or i + 1 in joined or not own[1:] for i, own in enumerate(by_token)]
        rows = [_given(tokens[i], is_whole[i]) for i in word_tokens]
        columns |= zip(("upos", "lemma", "xpos", "feats"), zip(*rows, strict=True), strict=True)
    return Sentence(Analysis.of_words(words, **columns), places, word_tokens)


def _with_ranges(
    forms: list[str], by_token: list[list[str]], joined: set[int], spacing: list[str | None]
) -> tuple[list[str], list[int], list[str | None], list[Range]]:
    """The words, the token of each, their MISC column, and the multiword tokens.

    A token that is `joined` continues the multiword token of the one before.
    """
    words, word_tokens, misc, ranges = list[str](), list[int](), list[str | None](), list[Range]()
    cuts = (i for i in range(len(forms) + 1) if i not in joined)
    for start, end in pairwise(cuts):
        own = forms[start:end] if end - start > 1 else by_token[start]
        word_tokens += range(start, end) if end - start > 1 else [start] * len(own)
        after = spacing[end - 1]
        if len(own) > 1:
            ranges.append(Range(len(words) + 1, len(word_tokens), "".join(forms[start:end]), after))
        words += own
        misc += [None] * len(own) if len(own) > 1 else [after]
    return words, word_tokens, misc, ranges


def _cut(token: Token, found: Boundaries) -> list[str]:
    """The words that were found inside a token, which is then a user's own."""
    inside = [start - token.idx for start in found.words_between(token.idx, token.idx + len(token))]
    places = pairwise([0, *inside, len(token)]) if inside else ()
    return [as_written(token.text[start:end]) for start, end in places]


def _given(token: Token, is_whole: bool) -> tuple[str | None, ...]:
    if not is_whole:
        return token.pos_ or None, None, None, None
    return token.pos_ or None, given_lemma(token), given_tag(token), given_feats(token)


def _gap_after(token: Token) -> str | None:
    """The whitespace between a token and the next, or None if the text ends with the token."""
    doc, gap, i = token.doc, token.whitespace_, token.i + 1
    while i < len(doc) and doc[i].text.isspace():
        gap += doc[i].text_with_ws
        i += 1
    return gap if gap or i < len(doc) else None


def _spaces_before(token: Token) -> str:
    """The whitespace with which the text starts, if this token is the next."""
    doc = token.doc
    is_first = token.i and all(doc[i].text.isspace() for i in range(token.i))
    return doc[: token.i].text_with_ws if is_first else ""


def _spacing(form: str, gap: str | None, following: str) -> str | None:
    """The MISC column, for what comes after a token."""
    if gap is None or gap == " ":
        return None
    if gap:
        return f"SpacesAfter={_escape(gap)}"
    # CoNLL-U is in NFC, where an accent that starts a token would merge into the one before.
    is_apart = following[:1].isascii() or _nfc(form + following) == _nfc(form) + _nfc(following)
    return "SpaceAfter=No" if is_apart else None


def _escape(spaces: str) -> str:
    return "".join(_ESCAPES.get(space) or f"\\u{ord(space):04X}" for space in spaces)
