"""`doc.noun_chunks` for UD labels, in any language. Pickled Docs name this module."""

from collections.abc import Iterator

from spacy.tokens import Doc, Span, Token

from ..errors import ClbtError
from ..ud import universal

_NOMINALS = frozenset(("NOUN", "PROPN", "PRON"))
# The dependents that belong to a base noun phrase, with all that depends on them.
_INSIDE = frozenset(("det", "amod", "nummod", "compound", "flat", "fixed", "clf", "goeswith"))
# A phrase ends before these, also where they hang on its adjective: "a man | proud of his work".
_OUTSIDE = frozenset(("nmod", "obl", "acl", "advcl", "ccomp", "xcomp", "appos", "parataxis"))


def noun_chunks(doclike: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """Each nominal with its determiners, numerals, adjectives, possessors and the rest of its name.

    Chunks never overlap, and leave out the nominal's preposition, clauses and conjuncts.
    """
    doc = doclike.doc
    if len(doc) and not doc.has_annotation("DEP"):
        raise ClbtError("noun_chunks needs a parse, and dep_graph has not parsed this Doc.")
    label = doc.vocab.strings.add("NP")
    start, end = (doclike.start, doclike.end) if isinstance(doclike, Span) else (0, len(doc))
    owners = _owners(doc[start:end])
    for head in range(start, end):
        if owners[head] == head and doc[head].pos_ in _NOMINALS:
            first = _edge(doc, head, range(head - 1, start - 1, -1), owners)
            yield first, _edge(doc, head, range(head + 1, end), owners) + 1, label


def _edge(doc: Doc, head: int, outwards: range, owners: dict[int, int]) -> int:
    """The phrase's last word in one direction. Commas and whitespace count only inside it."""
    edge = head
    for i in outwards:
        token = doc[i]
        if owners[i] == head and not (token.text.isspace() or token.text == ","):
            edge = i
        elif not (token.text.isspace() or (token.dep_ == "punct" and owners[token.head.i] == head)):
            break
    return edge


def _owners(span: Span) -> dict[int, int]:
    """For each token and those above it: the head of the base phrase that it is in."""
    owners: dict[int, int] = {}
    for token in span:
        path = []
        while token.i not in owners and token.head.i != token.i:
            path.append(token)
            token = token.head
        owners.setdefault(token.i, token.i)
        for token in reversed(path):
            owner = owners[token.head.i]
            owners[token.i] = owner if _belongs(token, owner) else token.i
    return owners


def _belongs(token: Token, owner: int) -> bool:
    relation = universal(token.dep_)
    if token.head.i == owner:
        return relation in _INSIDE or (token.dep_ == "nmod:poss" and token.i < owner)
    return token.i < owner or relation not in _OUTSIDE
