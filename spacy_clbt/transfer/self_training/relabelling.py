"""Finding the English conventions in a parser's labels for another language, and relabelling.

Each rule looks at the parsed parallel text to decide whether it applies. None names a language.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...ud import Node, relation_of
from ...ud.punctuation import attach_punctuation
from .projection import ParsedPair

# A share means little if it is taken from fewer words.
_ENOUGH = 20
_ON_VERBS = ("nsubj", "obj", "iobj", "obl", "expl", "aux", "cop", "advmod")


class _Word(NamedTuple):
    node: Node
    partner: Node | None
    beside_determiner: bool


class _Rule(NamedTuple):
    applies: Callable[[Node], bool]
    deprel: str
    upos: str | None = None


def relabel(pairs: Sequence[ParsedPair]) -> list[ParsedPair]:
    """With the target sides' punctuation, basic labels and tags corrected."""
    pairs = [pair._replace(target=attach_punctuation(pair.target)) for pair in pairs]
    words = [word for pair in pairs for word in _words(pair)]
    by_form = defaultdict(list)
    for word in words:
        by_form[word.node.form.lower()].append(word)
    rules = [*_possessives(words), *_genitives(words), _articles(by_form), _reflexives(by_form)]

    def relabelled(node: Node) -> Node:
        for applies, deprel, upos in rules:
            if applies(node):
                # The doubt was about the label, and that is settled.
                return replace(node, deprel=deprel, upos=upos or node.upos, head_probability=1.0)
        return node

    return [
        p._replace(target=replace(p.target, nodes=tuple(map(relabelled, p.target.nodes))))
        for p in pairs
    ]


def _words(pair: ParsedPair) -> Iterable[_Word]:
    determined = {node.head for node in pair.target.words if node.deprel == "det"}
    for node, partner in zip(pair.target.words, pair.partners(), strict=True):
        yield _Word(node, partner, node.head in determined)


def _possessives(words: list[_Word]) -> Iterable[_Rule]:
    """English calls "my" a nominal because "Ana's" stands in its place. Elsewhere it is `det`."""
    tags = [word.node.upos for word in words if word.node.deprel == "nmod:poss"]
    if _share(tag == "PRON" for tag in tags) > 2 / 3:
        yield _Rule(lambda node: (node.deprel, node.upos) == ("nmod:poss", "PRON"), "det", "DET")


def _genitives(words: list[_Word]) -> Iterable[_Rule]:
    """What looks like a compound, but often translates "of" and "'s", is a genitive."""
    nominal = ("NOUN", "PROPN")
    labels = [
        node.deprel
        for node, partner, _ in words
        if partner and partner.deprel in ("nmod", "nmod:poss") and partner.upos in nominal
    ]
    if _share(label == "compound" for label in labels) > 1 / 8:
        yield _Rule(lambda node: node.deprel == "compound" and node.upos in nominal, "nmod")


def _articles(by_form: dict[str, list[_Word]]) -> _Rule:
    """A case-marked article is taken for a preposition, but its noun has no other determiner."""
    forms = {
        form
        for form, uses in by_form.items()
        if _share(use.node.deprel == "det" for use in uses) > 1 / 4
        and _share(use.beside_determiner for use in uses if use.node.deprel == "case") < 1 / 5
    }
    return _Rule(lambda node: node.deprel == "case" and node.form.lower() in forms, "det", "DET")


def _reflexives(by_form: dict[str, list[_Word]]) -> _Rule:
    """A word that is sometimes PRON and sometimes AUX, and is rarely aligned to either."""
    forms = {
        form
        for form, uses in by_form.items()
        if _share(use.node.upos == "PRON" for use in uses) > 1 / 8
        and _share(relation_of(use.node) in ("aux", "cop") for use in uses) > 1 / 12
        and _share(use.partner.upos == "PRON" if use.partner else False for use in uses) < 1 / 4
        and _share(use.partner.upos == "AUX" if use.partner else False for use in uses) < 1 / 2
    }
    return _Rule(lambda n: n.form.lower() in forms and relation_of(n) in _ON_VERBS, "expl", "PRON")


def _share(observations: Iterable[bool]) -> float:
    """NaN, which passes no threshold, if there are too few."""
    seen = list(observations)
    return sum(seen) / len(seen) if len(seen) >= _ENOUGH else float("nan")
