"""From a sentence's spaCy tokens to UD's syntactic words, multiword tokens and spacing."""

import unicodedata
from collections.abc import Iterator

from spacy.tokens import Doc, Token

from ..graph.types import Graph, Node, Range
from ..lang import LanguageFacts
from .storage import Sentence, find_sentence, sentence_tokens

_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}


def sentences_of(doc: Doc, facts: LanguageFacts | None = None) -> list[Sentence]:
    """The Doc's sentences: as stored where they are, and otherwise made from their tokens."""
    return [
        find_sentence(tokens) or split_words(tokens, facts or LanguageFacts())
        for tokens in sentence_tokens(doc)
    ]


def split_words(tokens: list[Token], facts: LanguageFacts) -> Sentence:
    # A token that a user made may hold whitespace that no CoNLL-U column can.
    forms = [" ".join(token.text.split()) for token in tokens]
    gaps = [_gap_after(token) for token in tokens]
    nodes: list[Node] = []
    ranges: list[Range] = []
    word_tokens: list[int] = []
    for start, end in _surface_spans(forms, gaps, facts):
        following = forms[end] if end < len(forms) else ""
        # Inside a sentence, two capitalised words are a name, such as Al Jazeera.
        if end - start > 1 or (start and forms[start].istitle() and following[:1].isupper()):
            words = forms[start:end]
            word_tokens += range(start, end)
        else:
            words = _expand(forms[start], facts)
            word_tokens += [start] * len(words)
        misc = _spacing(tokens[0] if start == 0 else None, forms[end - 1], gaps[end - 1], following)
        first = len(nodes) + 1
        if len(words) > 1:
            ranges.append(Range(first, len(nodes) + len(words), "".join(forms[start:end]), misc))
            misc = None
        for i, word in enumerate(words, first):
            upos = tokens[word_tokens[i - 1]].pos_ or None
            nodes.append(Node(str(i), word, upos=upos, misc=misc))
    return Sentence(Graph(tuple(nodes), tuple(ranges)), tokens, word_tokens)


def _surface_spans(
    forms: list[str], gaps: list[str | None], facts: LanguageFacts
) -> Iterator[tuple[int, int]]:
    start = 0
    for i in range(1, len(forms)):
        joined = (
            gaps[i - 1] == ""
            and forms[i - 1][-1].isalnum()
            and " " not in forms[i - 1]
            and (
                forms[i].lower() in facts.enclitics
                or (forms[i - 1] + forms[i]).lower() in facts.fused
            )
        )
        if not joined:
            yield start, i
            start = i
    yield start, len(forms)


def _expand(form: str, facts: LanguageFacts) -> list[str]:
    words = facts.contractions.get(form.lower())
    if words is None:
        return [form]
    if form.isupper():
        return [word.upper() for word in words]
    return [words[0].capitalize() if form[0].isupper() else words[0], *words[1:]]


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
