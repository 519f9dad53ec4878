"""`doc.noun_chunks` for UD labels, in any language."""

from collections.abc import Iterator

from spacy.tokens import Doc, Span, Token

from ..errors import ClbtError
from ..graph.types import universal

_NOMINALS = frozenset(("NOUN", "PROPN", "PRON"))
# The dependents that belong to a base noun phrase, with all that depends on them.
_INSIDE = frozenset(("det", "amod", "nummod", "compound", "flat", "fixed", "clf", "goeswith"))
# A phrase ends before these, also where they hang on its adjective: "a man | proud of his work".
_OUTSIDE = frozenset(("nmod", "obl", "acl", "advcl", "ccomp", "xcomp", "appos", "parataxis"))


def noun_chunks(doclike: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """Each nominal with its determiners, numerals, adjectives, possessors and the rest of its name.

    Chunks never overlap, and hold no preposition, clause or coordinated noun.
    """
    doc = doclike.doc
    if len(doc) and not doc.has_annotation("DEP"):
        raise ClbtError("noun_chunks needs a parse, and dep_graph has not parsed this Doc.")
    label = doc.vocab.strings.add("NP")
    start, end = (doclike.start, doclike.end) if isinstance(doclike, Span) else (0, len(doc))
    heads = [_phrase_head(token) for token in doc[start:end]]
    for i, head in enumerate(heads):
        if head == start + i and doc[head].pos_ in _NOMINALS:
            first = last = i
            while first and heads[first - 1] == head:
                first -= 1
            while last + 1 < len(heads) and heads[last + 1] == head:
                last += 1
            while first < i and doc[start + first].is_space:
                first += 1
            while last > i and (doc[start + last].is_space or doc[start + last].text == ","):
                last -= 1
            yield start + first, start + last + 1, label


def _phrase_head(token: Token) -> int:
    """The highest word above a token that it reaches from inside a base noun phrase."""
    top = token
    while token.head.i != token.i and (_is_modifier(token) or _passes_up(token)):
        if _is_modifier(token):
            top = token.head
        token = token.head
    return top.i


def _is_modifier(token: Token) -> bool:
    if token.is_space or (token.dep_ == "nmod:poss" and token.i < token.head.i):
        return True
    joins = token.dep_ == "punct" and token.text == "-" and not token.whitespace_
    return joins or universal(token.dep_) in _INSIDE


def _passes_up(token: Token) -> bool:
    """Whether a word is in the phrase if its head is a modifier there, as `very` in "very old"."""
    return universal(token.dep_) not in _OUTSIDE and (
        _is_modifier(token.head) or (token.head.dep_ == "conj" and _is_modifier(token.head.head))
    )
