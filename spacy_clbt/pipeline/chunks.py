"""`doc.noun_chunks` for UD labels, in any language. Pickled Docs name this module."""

import tomllib
import unicodedata
from collections.abc import Iterator
from importlib.resources import files

from spacy.tokens import Doc, Span, Token

from ..errors import ClbtError
from ..ud import universal
from .doc.storage import content_tokens, fitted_sentence

_NOMINALS = frozenset(("NOUN", "PROPN", "PRON"))
# The dependents that belong to a base noun phrase, with all that depends on them.
_INSIDE = frozenset(("det", "amod", "nummod", "compound", "flat", "fixed", "clf", "goeswith"))
# A phrase ends before these, also where they hang on its adjective: "a man | proud of his work".
_OUTSIDE = frozenset(("nmod", "obl", "acl", "advcl", "ccomp", "xcomp", "appos", "parataxis"))
# A nominal in these relations is a function word, as in "SE venden" and "GRACIAS a".
_FUNCTIONS = frozenset(("aux", "case", "cc", "cop", "expl", "fixed", "mark"))
_WORDS = tomllib.loads((files(__package__) / "function_words.toml").read_text(encoding="utf-8"))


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
    contractions = set(_contractions(doc[start:end]))
    for head in range(start, end):
        if owners[head] == head and _names_something(doc[head], head in contractions):
            first = _edge(doc, head, range(head - 1, start - 1, -1), owners)
            last = _edge(doc, head, range(head + 1, end), owners)
            while first < head and (first in contractions or doc[first].text.isspace()):
                first += 1
            yield first, last + 1, label


def _names_something(token: Token, is_contraction: bool) -> bool:
    if token.pos_ not in _NOMINALS or universal(token.dep_) in _FUNCTIONS:
        return False
    relations = {universal(child.dep_) for child in token.children}
    if "fixed" in relations and universal(token.dep_) == "advmod":
        return False
    if token.pos_ == "PRON":
        return not (is_contraction or _is_reflexive_clitic(token))
    return "amod" in relations or not _is_in_preposition(token)


def _is_reflexive_clitic(token: Token) -> bool:
    """Other pronouns are spelled alike, as Finnish `se` (it) and Estonian `sa` (you) are."""
    if _spelling(token) not in _WORDS["reflexive_clitics"] or token.n_lefts:
        return False
    features = token.morph.to_dict()
    is_other = universal(token.dep_) == "nsubj" or features.get("PronType", "Prs") != "Prs"
    return "Reflex" in features or not is_other


def _is_in_preposition(noun: Token) -> bool:
    """As `través` in "a través de", where the parse does not make it a `fixed` part."""
    before = content_tokens(noun.doc[max(noun.i - 2, 0) : noun.i])[-1:]
    words = " ".join(map(_spelling, [*before, noun]))
    return words in _WORDS["compound_prepositions"] and before[0].pos_ == "ADP"


def _contractions(span: Span) -> Iterator[int]:
    """The tokens that hold a preposition and another word, as `al` and `del` do."""
    for sent in span.sents if len(span) else ():  # type: ignore[attr-defined]
        tokens = content_tokens(sent)
        if tokens and (sentence := fitted_sentence(tokens)):
            places = sentence.token_of_word
            for row, upos in enumerate(sentence.analysis.words.upos[:-1]):
                if upos == "ADP" and places[row] == places[row + 1]:
                    yield places[row]


def _spelling(token: Token) -> str:
    return unicodedata.normalize("NFC", token.text.lower())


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
        path: list[Token] = []
        while token.i not in owners and token.head.i != token.i:
            if len(path) > len(span.doc):
                raise ClbtError(
                    f"The heads above {token.text!r} form a cycle, so it is in no tree."
                )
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
        if relation in _INSIDE or (token.dep_ == "nmod:poss" and token.i < owner):
            return True
    elif token.i < owner or relation not in _OUTSIDE:
        return True
    return relation == "nmod" and _continues_name(token)


def _continues_name(token: Token) -> bool:
    """As `España` in "Banco de España", and not in "Ana en España" or "el rey de España"."""
    if not (token.head.i < token.i and _is_name(token) and _is_name(token.head)):
        return False
    markers = (child for child in token.lefts if universal(child.dep_) == "case")
    return all(_spelling(marker) in _WORDS["name_links"] for marker in markers)


def _is_name(token: Token) -> bool:
    """Many treebanks tag the words of a name as common nouns, and then their capitals tell."""
    tells = not token.is_sent_start and token.lang_ not in _WORDS["capital_nouns"]
    has_capital = tells and token.text[0].isupper()
    return token.pos_ == "PROPN" or (token.pos_ == "NOUN" and has_capital)
