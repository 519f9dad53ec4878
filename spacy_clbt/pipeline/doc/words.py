"""From a sentence's spaCy tokens to UD's syntactic words, multiword tokens and spacing."""

import unicodedata
from functools import partial
from itertools import pairwise

from spacy.tokens import Doc, Token

from ...segment.boundaries import Boundaries
from ...segment.fixed_tokens import as_written
from ...segment.word_splitter import WordSplitter
from ...ud import Analysis, Range
from .attributes import given_feats, given_lemma, given_tag
from .storage import Sentence, find_sentence, sentence_tokens

_nfc = partial(unicodedata.normalize, "NFC")
_COLUMNS = ("form", "upos", "lemma", "xpos", "feats", "misc")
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
    rows: list[tuple[str | None, ...]] = []
    ranges: list[Range] = []
    word_tokens: list[int] = []
    by_token = splitter.split(forms) if splitter else [[form] for form in forms]
    joins = splitter.joins if splitter else lambda left, right: False
    cuts = [i for i in range(1, len(forms)) if gaps[i - 1] or not joins(*forms[i - 1 : i + 1])]
    if found and (starts := found.words_between(tokens[0].idx, tokens[-1].idx + len(tokens[-1]))):
        joined = set(starts)
        cuts = [i for i in cuts if tokens[i].idx not in joined]
        by_token = [_cut(token, found) or own for token, own in zip(tokens, by_token, strict=True)]
    for start, end in pairwise([0, *cuts, len(forms)]):
        following = forms[end] if end < len(forms) else ""
        if end - start > 1:
            words = forms[start:end]
            word_tokens += range(start, end)
        else:
            words = by_token[start]
            word_tokens += [start] * len(words)
        misc = _spacing(tokens[0] if start == 0 else None, forms[end - 1], gaps[end - 1], following)
        first = len(rows) + 1
        if len(words) > 1:
            ranges.append(Range(first, len(rows) + len(words), "".join(forms[start:end]), misc))
            misc = None
        for i, word in enumerate(words, first):
            token = tokens[word_tokens[i - 1]]
            # What another component has set describes the whole token.
            given = _given(token) if len(words) == end - start else (None, None, None)
            rows.append((word, token.pos_ or None, *given, misc))
    columns = dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True))
    analysis = Analysis.of_words(**columns, ranges=tuple(ranges))
    return Sentence(analysis, places, word_tokens)


def _cut(token: Token, found: Boundaries) -> list[str]:
    """The words that were found inside a token, which is then a user's own."""
    inside = [start - token.idx for start in found.words_between(token.idx, token.idx + len(token))]
    places = pairwise([0, *inside, len(token)]) if inside else ()
    return [as_written(token.text[start:end]) for start, end in places]


def _given(token: Token) -> tuple[str | None, ...]:
    if not (token.lemma or token.tag or token.has_morph()):
        return None, None, None
    return given_lemma(token), given_tag(token), given_feats(token)


def _gap_after(token: Token) -> str | None:
    """The whitespace between a token and the next, or None if the text ends with the token."""
    doc, gap, i = token.doc, token.whitespace_, token.i + 1
    while i < len(doc) and doc[i].text.isspace():
        gap += doc[i].text_with_ws
        i += 1
    return gap if gap or i < len(doc) else None


def _spacing(first: Token | None, form: str, gap: str | None, following: str) -> str | None:
    """The MISC column. `first` is the token if it starts its sentence."""
    if gap == " " and first is None:
        return None
    fields = []
    if gap == "":
        # CoNLL-U is in NFC, where an accent that starts a token would merge into the one before.
        if following[:1].isascii() or _nfc(form + following) == _nfc(form) + _nfc(following):
            fields.append("SpaceAfter=No")
    elif gap not in (" ", None):
        fields.append(f"SpacesAfter={_escape(gap or '')}")
    if first and first.i and all(token.text.isspace() for token in first.doc[: first.i]):
        fields.append(f"SpacesBefore={_escape(first.doc[: first.i].text_with_ws)}")
    return "|".join(fields) or None


def _escape(spaces: str) -> str:
    return "".join(_ESCAPES.get(space) or f"\\u{ord(space):04X}" for space in spaces)
