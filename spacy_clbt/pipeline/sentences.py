"""Sentence boundaries by rule."""

import re
import warnings

import numpy as np
from spacy.attrs import SENT_START
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Token

from .storage import find_sentence, has_stored_sentences, sentence_tokens

_ENDS = frozenset(Sentencizer.default_punct_chars)
_BLANK_LINE = re.compile(r"\n\s*\n|\r\s*\r|\u2029")


def set_sentence_starts(doc: Doc, max_length: int) -> None:
    """Decide the boundaries that are still open. Those also cut after `max_length` tokens."""
    if len(doc) < 2 or _all_stored(doc) or doc.has_annotation("DEP", require_complete=True):
        return
    starts = doc.to_array(SENT_START).astype(np.int64)  # 1 yes, -1 no, 0 open
    starts[0] = 1
    length, ended, gap, cut = 0, False, "", False
    for token in doc:
        if starts[token.i] == 1:
            length, ended = 0, False
        if token.text.isspace():
            gap += token.text_with_ws
            continue
        if length and not starts[token.i] and _opens_sentence(token, ended, gap):
            starts[token.i], length = 1, 0
        if length >= max_length and not starts[token.i]:
            starts[token.i], length, cut = 1, 0, True
        closes = ended and length > 0 and not gap and token.is_punct
        ended = closes or _ENDS.issuperset(token.text)
        length, gap = length + 1, token.whitespace_
    if cut:
        warnings.warn(
            f"A sentence of more than {max_length} tokens was cut into parts.", stacklevel=2
        )
    doc.from_array([SENT_START], np.where(starts == 1, 1, -1).astype(np.uint64))  # type: ignore[arg-type]


def _opens_sentence(token: Token, after_end: bool, gap: str) -> bool:
    if not after_end or token.is_lower:
        return bool(_BLANK_LINE.search(gap))
    # Scripts that put no spaces between words put none after their full stop either.
    return bool(gap) or not (token.is_punct or token.nbor(-1).text.isascii())


def _all_stored(doc: Doc) -> bool:
    return has_stored_sentences(doc) and all(map(find_sentence, sentence_tokens(doc)))
