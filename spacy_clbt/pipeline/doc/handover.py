"""Passing a Doc's words and their vectors from one component to the next.

They lie in its `user_data` until the parser has read them, and are never serialised.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import srsly
from spacy.attrs import LEMMA, MORPH, ORTH, POS, SENT_START, SPACY, TAG
from spacy.tokens import Doc
from torch import Tensor
from torch.nn.functional import pad

from ...core.sources import Encoded
from ...errors import ClbtError
from ...segment.truecasing import in_plain_spelling
from ...ud import Analysis
from .storage import Sentence
from .words import read_sentences

# Arc scores are quadratic in the length. The segmenter cuts running text long before this.
MAX_WORDS = 2000


_KEY = "clbt_handover"


@dataclass
class _Handover:
    # [words, width], by encoder. In training they carry its autograd graph.
    vectors: dict[str, Tensor] = field(default_factory=dict)
    # The attributes of the tokens from which the sentences were read, and their plain spelling.
    read_from: bytes | None = None
    sentences: list[Sentence] = field(default_factory=list)
    plain: list[Analysis] = field(default_factory=list)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


@srsly.msgpack_encoders.register(_KEY)
def _leave_out(value: object, chain: Callable[[object], object] | None = None) -> object:
    return None if isinstance(value, _Handover) else chain(value) if chain else value


def sentences_of(doc: Doc) -> list[Sentence]:
    return _read(doc).sentences


def plain_sentences(doc: Doc) -> list[Analysis]:
    """The words of each sentence as the networks read them."""
    return _read(doc).plain


def encoded_sentences(doc: Doc) -> list[Encoded]:
    lengths = list(map(len, plain := plain_sentences(doc)))
    split = {k: v.split(lengths) for k, v in _checked_vectors(doc, sum(lengths)).items() if lengths}
    return [
        Encoded(words, {k: rows[i] for k, rows in split.items()}) for i, words in enumerate(plain)
    ]


def vectors_of(doc: Doc) -> dict[str, Tensor]:
    """Each encoder's vectors for the Doc's words. A component adds to them, or replaces them."""
    return _handover(doc).vectors


def _checked_vectors(doc: Doc, words: int) -> dict[str, Tensor]:
    for encoder, vectors in vectors_of(doc).items():
        if len(vectors) != words:
            raise ClbtError(f"The Doc's tokens changed after the component {encoder!r} read them.")
    return vectors_of(doc)


def token_vectors(doc: Doc) -> dict[str, Tensor]:
    """For each token its first word's vector, and for whitespace zeros."""
    tokens = [i for sentence in sentences_of(doc) for i in sentence.token_of_word]
    first = {i: row for row, i in reversed(list(enumerate(tokens)))}
    rows = [first.get(i, -1) for i in range(len(doc))]
    return {k: pad(v, (0, 0, 0, 1))[rows] for k, v in _checked_vectors(doc, len(tokens)).items()}


def release(doc: Doc) -> None:
    doc.user_data.pop(_KEY, None)


def _handover(doc: Doc) -> _Handover:
    handover = doc.user_data[_KEY] = doc.user_data.get(_KEY) or _Handover()
    return handover


def _read(doc: Doc) -> _Handover:
    """As an earlier component read it, unless there was none or the tokens have changed."""
    attributes = doc.to_array([ORTH, SPACY, SENT_START, LEMMA, POS, TAG, MORPH]).tobytes()
    if (handover := _handover(doc)).read_from == attributes:
        return handover
    sentences = read_sentences(doc)
    plain = [in_plain_spelling(sentence.analysis, doc.lang_) for sentence in sentences]
    for words in plain:
        if len(words) > MAX_WORDS:
            raise ClbtError(
                f"The sentence that starts {words.to_graph().text[:40]!r} has {len(words):,} "
                f"words, and the limit is {MAX_WORDS:,}. Split it, or give it as running text."
            )
    doc.user_data[_KEY] = _Handover(dict(handover.vectors), attributes, sentences, plain)
    return _handover(doc)
