"""Function words that a translation has as affixes, as Swahili `hakusaini` is "did not sign"."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...ud import Graph, Node, relation_of
from ...ud.rules import as_morph
from .projection import FUNCTION_WORDS, ParsedPair

NEGATIVE = "Polarity=Neg"
# A function word of the target's own is at least this share of the text.
_FREQUENT = 1 / 6000
# A language negates by an affix if fewer of the source's negators are linked to frequent forms.
_MOST_PARTICLES, _LEAST_NEGATORS = 0.5, 20


def with_affixes_merged(pairs: Sequence[ParsedPair]) -> list[ParsedPair]:
    """A function word's link to a rare form goes to its head. So does negation, if it is one."""
    uses = Counter(word.form.casefold() for pair in pairs for word in pair.target.words)
    least = uses.total() * _FREQUENT
    rare = {form for form, count in uses.items() if count < least}
    merged = [_merged(pair, rare) for pair in pairs]
    is_linked = [i in dict(pair.links) for pair in merged for i in _negators(pair.source)]
    if len(is_linked) < _LEAST_NEGATORS or sum(is_linked) > _MOST_PARTICLES * len(is_linked):
        return merged
    return list(map(_with_negative_verbs, merged))


def _merged(pair: ParsedPair, rare: set[str]) -> ParsedPair:
    links, negators = dict(pair.links), _negators(pair.source)
    for i, j in pair.links:
        word = pair.source.words[i]
        is_minor = i in negators or relation_of(word) in FUNCTION_WORDS
        if is_minor and word.head and pair.target.words[j].form.casefold() in rare:
            del links[i]
            links.setdefault(word.head - 1, j)
    return pair._replace(links=sorted(links.items()))


def _with_negative_verbs(pair: ParsedPair) -> ParsedPair:
    words, linked = pair.source.words, dict(pair.links)
    heads = {words[i].head for i in _negators(pair.source) if i not in linked}

    def negated(number: int, word: Node) -> Node:
        if number not in heads or word.upos != "VERB" or "Polarity" in (word.feats or ""):
            return word
        return replace(word, feats=as_morph("|".join(filter(None, [word.feats, NEGATIVE]))))

    return pair._replace(source=Graph(tuple(negated(*row) for row in enumerate(words, 1))))


def _negators(source: Graph) -> list[int]:
    words = enumerate(source.words)
    return [i for i, w in words if NEGATIVE in (w.feats or "") and relation_of(w) == "advmod"]
