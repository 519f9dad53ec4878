"""Conditions on a graph's nodes and labels, which spaCy's `Matcher` reads and tests."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from spacy import Vocab
from spacy.lang.lex_attrs import LEX_ATTRS
from spacy.matcher import Matcher
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.schemas import validate_token_pattern
from spacy.tokens import Doc

from ..errors import ClbtError, warn
from ..ud import Graph, Node
from ..ud.rules import as_morph, feature_values

# What only a token has, and so all of its words share. Every other attribute is the word's own.
_OF_TOKENS = ("_", "ENT_", "IS_SENT_START", "SENT_START", "SPACY")
# How many verdicts a condition remembers. Asking spaCy costs far more than a look-up.
_REMEMBERED = 4096


def _dep(node: Node) -> str:
    if node.token is not None and node.token.dep and node.token.text == node.form:
        return node.token.dep_
    return "ROOT" if node.head == 0 else node.deprel or ""


# The attributes that do not follow from a word's form.
_COLUMNS: dict[str, Callable[[Node], str]] = {
    "POS": lambda node: node.upos or "",
    "TAG": lambda node: node.xpos or node.upos or "",
    "LEMMA": lambda node: node.lemma or "",
    "MORPH": lambda node: as_morph(node.feats),
    "DEP": _dep,
    "NORM": lambda node: node.token.norm_ if node.token and node.token.text == node.form else "",
}


def neutral_vocab() -> Vocab:
    """A vocab of no language. Unlike a bare `Vocab`, it knows LOWER, IS_DIGIT and the like."""
    return Vocab(lex_attr_getters=LEX_ATTRS)


class NodePattern:
    def __init__(self, vocab: Vocab, attributes: dict[str, Any]) -> None:
        if not isinstance(attributes, dict) or "OP" in map(str.upper, attributes):
            raise ValueError(
                "RIGHT_ATTRS must be a dict of one token's attributes, with no OP. "
                "OP stands beside RIGHT_ATTRS."
            )
        own = {key.upper(): value for key, value in attributes.items()}
        if isinstance(pos := own.get("POS"), str) and pos not in POS_IDS:
            warn(f"No word has the POS {pos!r}. It is one of UD's, such as VERB, NOUN or PROPN.")
        self._features = _feature_tests(own.pop("FEATS", {}))
        shared = {key: own.pop(key) for key in list(own) if key.startswith(_OF_TOKENS)}
        self._tokens = _matcher(vocab, shared) if shared else None
        is_bare = not vocab.lex_attr_getters  # type: ignore[attr-defined]
        self._vocab = neutral_vocab() if is_bare else vocab
        self._words = _matcher(self._vocab, own) if own else None
        self._columns = {name: read for name, read in _COLUMNS.items() if name in own}
        self._reads_form = "NORM" in own or bool(own.keys() - _COLUMNS.keys())
        self._fits = lru_cache(_REMEMBERED)(self._test)

    def places(self, graph: Graph) -> set[int]:
        """The nodes that fit, counted from 0."""
        nodes = dict(enumerate(graph.nodes))
        if self._words:
            nodes = {i: node for i, node in nodes.items() if self._fits(*self._values(node))}
        for fits in self._features:
            nodes = {i: node for i, node in nodes.items() if fits(node.feats)}
        if self._tokens is None:
            return set(nodes)
        tokens = {i: node.token for i, node in enumerate(graph.nodes) if node.token is not None}
        if not tokens:
            raise ClbtError(
                "The pattern asks for entities, extensions, SENT_START or SPACY, which only the "
                "tokens of a Doc have. This sentence comes from a file."
            )
        first, last = tokens[min(tokens)], tokens[max(tokens)]
        matches = self._tokens(first.doc[first.i : last.i + 1], allow_missing=True)
        fitting = {first.i + start for _, start, _ in matches}
        return {i for i in nodes if i in tokens and tokens[i].i in fitting}

    def _values(self, node: Node) -> list[str]:
        form = node.form if self._reads_form else "_"
        return [form, *[read(node) for read in self._columns.values()]]

    def _test(self, form: str, *values: str) -> bool:
        word = (doc := Doc(self._vocab, [form]))[0]
        for name, value in zip(self._columns, values, strict=True):
            if name == "POS":
                word.pos = POS_IDS.get(value, 0)
            elif name == "MORPH":
                word.set_morph(value)  # type: ignore[attr-defined]
            elif value:
                setattr(word, f"{name.lower()}_", value)
        return bool(self._words and self._words(doc, allow_missing=True))


def label_test(condition: str | dict[str, Any], key: str = "REL_LABEL") -> Callable[[str], bool]:
    if not isinstance(condition, str | dict):
        raise ValueError(f'{key} must be a label, or a dict such as {{"IN": ["a", "b"]}}.')
    matcher = _matcher(vocab := Vocab(), {"ORTH": condition})
    return lru_cache(_REMEMBERED)(lambda label: bool(matcher(Doc(vocab, [label]))))


def _feature_tests(wanted: str | dict[str, Any]) -> list[Callable[[str | None], bool]]:
    if isinstance(wanted, str) and all(pair.count("=") == 1 for pair in wanted.split("|")):
        wanted = dict(pair.split("=") for pair in wanted.split("|"))
    if not isinstance(wanted, dict) or wanted.keys() & {"IN", "NOT_IN", "REGEX", "IS_SUPERSET"}:
        raise ValueError('FEATS must be like "Number=Sing" or {"Case": {"IN": ["Acc"]}}.')
    return [_feature_test(name, value) for name, value in wanted.items()]


def _feature_test(name: str, wanted: Any) -> Callable[[str | None], bool]:
    """A condition on one of a word's features. A feature that it lacks has the value `_`."""
    wanted = "_" if wanted is None else str(wanted) if isinstance(wanted, int) else wanted
    how_many = all if isinstance(wanted, dict) and "NOT_IN" in wanted else any
    accepts = label_test(wanted, name)

    def fits(feats: str | None) -> bool:
        value = feature_values(feats).get(name, "_")
        return how_many(map(accepts, {value, *value.split(",")}))

    return fits


def _matcher(vocab: Vocab, attributes: dict[str, Any]) -> Matcher:
    if faults := validate_token_pattern([attributes]):
        raise ValueError(
            f"spaCy's Matcher does not take {attributes}: {faults[0]}. Its attributes are ORTH, "
            'LOWER, LEMMA, POS, TAG, DEP and the like, and several values are {"IN": [...]}.'
        )
    matcher = Matcher(vocab, validate=False)
    matcher.add("node", [[attributes]])
    return matcher
