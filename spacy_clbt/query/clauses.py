"""Whether a predicate is negated, and its auxiliaries and modals. Nodes count from 0."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ..ud import Node, universal
from .search import Relations

_HELPERS = ("aux", "cop")
_PARTICLES = ("advmod", "cc", "dep", "mark", *_HELPERS)
_ARGUMENTS = ("nsubj", "obj", "iobj")


class _Words(NamedTuple):
    negators: frozenset[str] = frozenset()
    only: frozenset[str] = frozenset()
    but: frozenset[str] = frozenset()
    modals: frozenset[str] = frozenset()


@cache
def _words_of(lang: str | None) -> _Words:
    table = tomllib.loads((files(__package__) / "polarity.toml").read_text("utf-8"))
    return _Words(
        **{kind: frozenset(own.split()) for kind, own in table.get(lang or "", {}).items()}
    )


class Clauses:
    """Those of one sentence. With no language, only the features tell."""

    def __init__(self, relations: Relations, lang: str | None) -> None:
        self.relations, self.nodes, self.words = relations, relations.nodes, _words_of(lang)

    def auxiliaries(self, predicate: int) -> list[Node]:
        """With the copula, in the order of the sentence."""
        chain = self._chain(predicate)
        modals = [verb for verb in chain[1:] if _is_in(self.nodes[verb], self.words.modals)]
        helpers = [place for verb in chain for place in self._below(verb, *_HELPERS)]
        return [self.nodes[place] for place in sorted({*modals, *helpers})]

    def is_negated(self, predicate: int) -> bool:
        return any(map(self._has_negator, self._chain(predicate)))

    def _chain(self, predicate: int) -> list[int]:
        """It, its modals, and the first conjunct of "did not sign or ratify"."""
        chain = [predicate]
        for verb in chain:
            is_bare = not self._below(verb, *_HELPERS) and _has(self.nodes[verb], "Inf", "Part")
            for step in self.relations.up[verb]:
                relation, head = universal(step.label), step.head
                is_modal = relation == "xcomp" and _is_in(self.nodes[head], self.words.modals)
                shares = relation == "conj" and is_bare and self._below(head, "aux")
                if (is_modal or shares) and head not in chain:
                    chain.append(head)
        return chain

    def _has_negator(self, verb: int) -> bool:
        if any(_is_in(self.nodes[place], self.words.but) for place in self._below(verb, "advmod")):
            return False
        arguments = self._below(verb, *_ARGUMENTS)
        pronouns = [p for p in self._below(verb, "obl") if self.nodes[p].upos in ("PRON", "ADV")]
        determiners = [place for noun in arguments for place in self._below(noun, "det", "cc")]
        nominal = (p for p in (*arguments, *pronouns) if self.nodes[p].upos != "PROPN")
        return any(map(self._is_none, nominal)) or any(
            self._is_not(place, place == verb)
            for place in (verb, *self._below(verb, *_PARTICLES), *determiners)
        )

    def _is_none(self, place: int) -> bool:
        """As `nobody`. French `personne` is a noun too."""
        node = self.nodes[place]
        is_listed = _is_in(node, self.words.negators) and not self._below(place, "det")
        return is_listed or "PronType=Neg" in (node.feats or "")

    def _is_not(self, place: int, is_predicate: bool) -> bool:
        node = self.nodes[place]
        if any(_is_in(own, self.words.only) for own in self.nodes[place : place + 2]):
            return False
        # Czech `nedávno`, "recently", is the negative of an adverb.
        is_word_alone = node.upos == "ADV" and "Degree=" in (node.feats or "") and not is_predicate
        has_feature = "Polarity=Neg" in (node.feats or "") and not is_word_alone
        return has_feature or node.deprel in ("advmod:neg", "aux:neg") or self._is_none(place)

    def _below(self, head: int, *relations: str) -> list[int]:
        return [s.dependent for s in self.relations.down[head] if universal(s.label) in relations]


def _has(node: Node, *verb_forms: str) -> bool:
    return any(f"VerbForm={form}" in (node.feats or "") for form in verb_forms)


def _is_in(node: Node, words: frozenset[str]) -> bool:
    """A Korean lemma lists the word's morphemes."""
    lemma = (node.lemma or "").partition("+")[0]
    return node.form.lower().replace("’", "'") in words or lemma.lower() in words
