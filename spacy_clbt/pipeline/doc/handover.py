"""Passing a Doc's words and their vectors from one component to the next.

They travel beside the Doc, not in it: they are never serialised, and they die with it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from spacy.attrs import LEMMA, MORPH, ORTH, POS, SENT_START, SPACY, TAG
from spacy.tokens import Doc
from torch import Tensor
from torch.nn.functional import pad

from ...errors import ClbtError
from ...segment.truecasing import in_plain_spelling
from ...ud import Analysis
from .storage import Sentence
from .words import read_sentences

# Arc scores are quadratic in the length. The segmenter cuts running text long before this.
MAX_WORDS = 2000


@dataclass
class _Handover:
    # The words, and the attributes of the tokens from which they were read.
    sentences: list[Sentence] = field(default_factory=list)
    read_from: bytes = b""
    # [words, width], by encoder. In training they carry its autograd graph.
    vectors: dict[str, Tensor] = field(default_factory=dict)


_by_doc: WeakKeyDictionary[Doc, _Handover] = WeakKeyDictionary()


def pass_on(doc: Doc, sentences: list[Sentence]) -> None:
    handover = _by_doc.setdefault(doc, _Handover())
    handover.sentences, handover.read_from = sentences, _token_attributes(doc)


def sentences_of(doc: Doc) -> list[Sentence]:
    """As an earlier component read them, unless there was none or the tokens have changed."""
    if doc not in _by_doc or _by_doc[doc].read_from != _token_attributes(doc):
        pass_on(doc, read_sentences(doc))
    return _by_doc[doc].sentences


def plain_sentences(doc: Doc) -> list[Analysis]:
    """The words of each sentence as the networks read them."""
    sentences = [in_plain_spelling(sentence.analysis, doc.lang_) for sentence in sentences_of(doc)]
    for words in sentences:
        if len(words) > MAX_WORDS:
            raise ClbtError(
                f"The sentence that starts {words.to_graph().text[:40]!r} has {len(words):,} "
                f"words, and the limit is {MAX_WORDS:,}. Split it, or give it as running text."
            )
    return sentences


def vectors_of(doc: Doc) -> dict[str, Tensor]:
    """Each encoder's vectors for the Doc's words. A component adds to them, or replaces them."""
    return _by_doc.setdefault(doc, _Handover()).vectors


def from_encoder(vectors: Mapping[str, Tensor], encoder: str) -> Tensor:
    if encoder not in vectors:
        raise ClbtError(
            f"The Doc has no word vectors from the component {encoder!r}. It must be enabled and "
            "stand before the components that read it, and dep_graph must be the last of those. "
            "To train without changing it, set its `frozen` and keep it out of frozen_components."
        )
    return vectors[encoder]


def checked_vectors(doc: Doc, words: int) -> dict[str, Tensor]:
    for encoder, vectors in vectors_of(doc).items():
        if len(vectors) != words:
            raise ClbtError(f"The Doc's tokens changed after the component {encoder!r} read them.")
    return vectors_of(doc)


def token_vectors(doc: Doc) -> dict[str, Tensor]:
    """For each token its first word's vector, and for whitespace zeros."""
    tokens = [i for sentence in sentences_of(doc) for i in sentence.token_of_word]
    first = {i: row for row, i in reversed(list(enumerate(tokens)))}
    rows = [first.get(i, -1) for i in range(len(doc))]
    return {k: pad(v, (0, 0, 0, 1))[rows] for k, v in checked_vectors(doc, len(tokens)).items()}


def release(doc: Doc) -> None:
    _by_doc.pop(doc, None)


def _token_attributes(doc: Doc) -> bytes:
    return doc.to_array([ORTH, SPACY, SENT_START, LEMMA, POS, TAG, MORPH]).tobytes()
