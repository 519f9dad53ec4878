"""A Doc's sentence boundaries: as a network found them, or by a rule that a tagger corrects."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
from spacy.attrs import IDX, SENT_START
from spacy.tokens import Doc

from ...errors import warn
from ...nn.sentence_tagger import SentenceTagger
from ...segment.sentences import BLANK_LINE, Boundaries, Tokens, starts_by_rule
from ...training.sentence_tagger import train_tagger
from .storage import find_sentence, sentence_tokens, stored_keys

# With fewer sentences the rule is better left alone. More would only take longer.
MIN_SENTENCES, MAX_SENTENCES = 100, 20_000


def set_sentence_starts(
    doc: Doc, found: Boundaries | None, tagger: SentenceTagger | None, max_length: int
) -> None:
    """Decide the boundaries that are still open. Those also cut after `max_length` tokens."""
    if len(doc) < 2 or doc.has_annotation("DEP", require_complete=True) or has_all_words(doc):
        return
    starts = doc.to_array(SENT_START).astype(np.int64)  # 1 yes, -1 no, 0 open
    starts[0] = 1
    offsets, predict = doc.to_array(IDX).tolist(), tagger.predict if tagger else starts_by_rule
    given, length, done, cut = starts.tolist(), 0, 0, False
    for places, tokens in () if starts.all() else _paragraphs(doc):
        chosen = [offsets[i] in found.sentences for i in places] if found else predict(tokens)
        for i, opens in zip(places, [True, *chosen[1:]], strict=True):
            # A user may have put the start on the whitespace before the token.
            if 1 in given[done : i + 1]:
                length = 0
            if length and not given[i] and (opens or length >= max_length):
                starts[i], length, cut = 1, 0, cut or not opens
            length, done = length + 1, i + 1
    if cut:
        warn(f"A sentence of more than {max_length} tokens was cut into parts.")
    doc.from_array([SENT_START], np.where(starts == 1, 1, -1).astype(np.uint64))  # type: ignore[arg-type]


def learn_sentences(texts: Iterable[str], make_doc: Callable[[str], Doc]) -> SentenceTagger | None:
    """Train a tagger on texts that are one sentence each, if there are enough of them."""
    docs = (make_doc(text) for text in islice(texts, MAX_SENTENCES))
    sentences = [tokens for doc in docs for _, tokens in _paragraphs(doc)]
    if len(sentences) < MIN_SENTENCES:
        return None
    # Sentences stand apart as the words of the language do.
    spaced = [flag for sentence in sentences for flag in sentence.spaced[1:]][:1000]
    uses_spaces = 4 * sum(spaced) >= len(spaced)
    for sentence in sentences:
        sentence.spaced[0] = uses_spaces
    return train_tagger(sentences)


def _paragraphs(doc: Doc) -> Iterator[tuple[list[int], Tokens]]:
    """The tokens between blank lines, with their places in the Doc."""
    places: list[int] = []
    tokens, gap = Tokens([], []), " "
    for token in doc:
        if (text := token.text).isspace():
            gap += token.text_with_ws
            continue
        if places and BLANK_LINE.search(gap):
            yield places, tokens
            places, tokens = [], Tokens([], [])
        places.append(token.i)
        tokens.forms.append(text)
        tokens.spaced.append(bool(gap))
        gap = token.whitespace_
    if places:
        yield places, tokens


def has_all_words(doc: Doc) -> bool:
    return bool(stored_keys(doc)) and all(map(find_sentence, sentence_tokens(doc)))
