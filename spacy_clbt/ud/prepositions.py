"""Prepositions of several words, which a parser that never saw the language takes apart."""

from collections.abc import Iterable
from dataclasses import replace

from .analysis import Analysis
from .nodes import universal

# A phrase that has another relation is meant literally, as in "dio gracias a Dios".
_ADJUNCTS = ("acl", "advcl", "advmod", "amod", "case", "mark", "nmod", "obl", "xcomp")
_MOVABLE = ("advmod", "cc", "punct")


def join_prepositions(words: Analysis, prepositions: Iterable[str]) -> Analysis:
    """Make each a `fixed` expression where it stands before a noun. `words` has a tagged tree."""
    forms = [form.lower() for form in words.form]
    for parts in map(str.split, prepositions):
        for start in range(len(forms)) if parts[0] in forms else ():
            if forms[start : start + len(parts)] == parts:
                words = _joined(words, range(start + 1, start + len(parts) + 1))
    return words


def _joined(words: Analysis, span: range) -> Analysis:
    head = {word: above or 0 for word, above in enumerate(words.head, 1)}
    label = {word: own or "dep" for word, own in enumerate(words.deprel, 1)}
    first, noun = span[0], head[span[-1]]
    outer = [word for word in span if head[word] not in (*span, noun)]
    under = [word for word in head if head[word] in span and word not in (*span, noun)]
    fits = label[span[-1]] == "case" and noun > span[-1] and len(outer) == (head[noun] in span)
    if not fits or any(universal(label[word]) not in _ADJUNCTS for word in outer):
        return words
    if any(universal(label[word]) not in _MOVABLE for word in under):
        return words
    for top in outer:
        head[noun] = head[top]
        label[noun] = "nmod" if words.upos[head[top] - 1] in ("NOUN", "PROPN") else "obl"
    head |= dict.fromkeys((*under, first), noun) | dict.fromkeys(span[1:], first)
    label |= {first: "case"} | dict.fromkeys(span[1:], "fixed")
    upos, lemma = list(words.upos), list(words.lemma)
    if upos[first - 1] in ("VERB", "ADV"):
        upos[first - 1], lemma[first - 1] = (
            "ADP",
            lemma[first - 1] and words.form[first - 1].lower(),
        )
    return replace(words, head=[*head.values()], deprel=[*label.values()], upos=upos, lemma=lemma)
