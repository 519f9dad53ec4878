"""From a sentence's spaCy tokens to UD's syntactic words, multiword tokens and spacing."""

import unicodedata
from collections.abc import Iterator

from spacy.tokens import Doc, Token

from ..graph.types import Graph, Node, Range, as_column
from .storage import Sentence, find_sentence, sentence_tokens
from .word_splitter import WordSplitter

_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}


def sentences_of(doc: Doc, splitter: WordSplitter | None = None) -> list[Sentence]:
    """The Doc's sentences: as stored where they are, and otherwise made from their tokens."""
    return [
        find_sentence(tokens) or split_words(tokens, splitter) for tokens in sentence_tokens(doc)
    ]


def split_words(tokens: list[Token], splitter: WordSplitter | None = None) -> Sentence:
    """With no splitter, the tokens are the words."""
    # A token that a user made may hold whitespace that no CoNLL-U column can.
    forms = [" ".join(token.text.split()) for token in tokens]
    gaps = [_gap_after(token) for token in tokens]
    nodes: list[Node] = []
    ranges: list[Range] = []
    word_tokens: list[int] = []
    by_token = splitter.split(forms) if splitter else [[form] for form in forms]
    for start, end in _surface_spans(forms, gaps, splitter):
        following = forms[end] if end < len(forms) else ""
        if end - start > 1:
            words = forms[start:end]
            word_tokens += range(start, end)
        else:
            words = by_token[start]
            word_tokens += [start] * len(words)
        misc = _spacing(tokens[0] if start == 0 else None, forms[end - 1], gaps[end - 1], following)
        first = len(nodes) + 1
        if len(words) > 1:
            ranges.append(Range(first, len(nodes) + len(words), "".join(forms[start:end]), misc))
            misc = None
        for i, word in enumerate(words, first):
            token = tokens[word_tokens[i - 1]]
            # Another component's lemma is that of the whole token.
            lemma = " ".join(token.lemma_.split()) if len(words) == end - start else None
            nodes.append(Node(str(i), word, as_column(lemma), token.pos_ or None, misc=misc))
    return Sentence(Graph(tuple(nodes), tuple(ranges)), tokens, word_tokens)


def _surface_spans(
    forms: list[str], gaps: list[str | None], splitter: WordSplitter | None
) -> Iterator[tuple[int, int]]:
    start = 0
    for i in range(1, len(forms)):
        if not (gaps[i - 1] == "" and splitter and splitter.joins(forms[i - 1], forms[i])):
            yield start, i
            start = i
    yield start, len(forms)


def _gap_after(token: Token) -> str | None:
    """The whitespace between a token and the next, or None if the text ends with the token."""
    doc, gap, i = token.doc, token.whitespace_, token.i + 1
    while i < len(doc) and doc[i].text.isspace():
        gap += doc[i].text_with_ws
        i += 1
    return gap if gap or i < len(doc) else None


def _spacing(first: Token | None, form: str, gap: str | None, following: str) -> str | None:
    """The MISC column. `first` is the token if it starts its sentence."""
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


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _escape(spaces: str) -> str:
    return "".join(_ESCAPES.get(space) or f"\\u{ord(space):04X}" for space in spaces)
