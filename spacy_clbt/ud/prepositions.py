"""Prepositions of several words, which a parser that never saw the language takes apart."""

from collections.abc import Iterable

from .analysis import Analysis
from .nodes import universal

# A phrase that has another relation is meant literally, as in "dio gracias a Dios".
_ADJUNCTS = ("acl", "advcl", "advmod", "amod", "case", "mark", "nmod", "obl", "xcomp")
_BEFORE_NOUNS = ("advmod", "amod", "det", "nummod")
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
    if not (noun := _noun_after(span, head, label)):
        return words
    first = span[0]
    outer = [word for word in span if head[word] not in (*span, noun)]
    under = [word for word in head if head[word] in span and word not in (*span, noun)]
    # The noun hangs on the phrase, or else beside it.
    fits = len(outer) == 1 if head[noun] in span else {head[w] for w in outer} <= {head[noun]}
    if not fits or any(universal(label[word]) not in _ADJUNCTS for word in outer):
        return words
    if any(universal(label[word]) not in _MOVABLE for word in under):
        return words
    for top in outer if head[noun] in span else ():
        head[noun] = head[top]
        label[noun] = "nmod" if words.upos[head[top] - 1] in ("NOUN", "PROPN") else "obl"
    head |= dict.fromkeys((*under, first), noun) | dict.fromkeys(span[1:], first)
    label |= {first: "case"} | dict.fromkeys(span[1:], "fixed")
    upos, lemma = list(words.upos), list(words.lemma)
    if upos[first - 1] in ("VERB", "ADV"):
        upos[first - 1] = "ADP"
        lemma[first - 1] = lemma[first - 1] and words.form[first - 1].lower()
    return words.but(head=[*head.values()], deprel=[*label.values()], upos=upos, lemma=lemma)


def _noun_after(span: range, head: dict[int, int], label: dict[int, str]) -> int | None:
    if label[last := span[-1]] == "case":
        return head[last] if head[last] > last else None
    if label[last] != "fixed" or (noun := last + 1) not in head:
        return None
    while universal(label[noun]) in _BEFORE_NOUNS and head[noun] > noun:
        noun = head[noun]
    return noun if universal(label[noun]) in ("nmod", "obl") else None
