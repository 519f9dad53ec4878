"""Arcs for the function words that the source lacks, and that a projection therefore leaves out.

A frequent form that is seldom linked is such a word. If it mostly stands on one side of a verb it
is taken for an auxiliary, and on one side of a noun for a determiner.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...ud import Graph, Node

_LEAST_USES, _MOST_LINKED = 20, 0.4


class _Role(NamedTuple):
    tag: str
    relation: str
    head_tag: str
    least_share: float  # of the form's tagged neighbours on one side


_ROLES = (_Role("AUX", "aux", "VERB", 0.45), _Role("DET", "det", "NOUN", 0.55))


def attach_function_words(trees: Sequence[Graph]) -> list[Graph]:
    """`trees` are projected, so a word has a relation only if it is linked."""
    roles = _roles(trees)

    def attached(words: Sequence[Node], i: int) -> Node:
        word = words[i]
        if word.deprel or not (found := roles.get(word.form.casefold())):
            return word
        role, step = found
        if 0 <= i + step < len(words) and words[i + step].upos in (role.head_tag, None):
            return replace(word, upos=role.tag, deprel=role.relation, head=i + step + 1)
        return word

    by_tree = (tree.words for tree in trees)
    return [Graph(tuple(attached(words, i) for i in range(len(words)))) for words in by_tree]


def _roles(trees: Sequence[Graph]) -> dict[str, tuple[_Role, int]]:
    """For each such form, its role and the step to its head."""
    uses, linked = Counter[str](), Counter[str]()
    neighbours: defaultdict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    for words in (tree.words for tree in trees):
        for i, word in enumerate(words):
            uses[form := word.form.casefold()] += 1
            linked[form] += bool(word.deprel)
            for step in (-1, 1):
                if 0 <= i + step < len(words) and (tag := words[i + step].upos):
                    neighbours[form, step][tag] += 1

    def role_of(form: str) -> tuple[_Role, int] | None:
        sides = {step: neighbours[form, step] for step in (-1, 1)}
        for role in _ROLES:
            shares = [(tags[role.head_tag] / (tags.total() or 1), s) for s, tags in sides.items()]
            if max(shares)[0] > role.least_share:
                return role, max(shares)[1]
        return None

    unlinked = (f for f, n in uses.items() if n >= _LEAST_USES and linked[f] < _MOST_LINKED * n)
    return {form: role for form in unlinked if form[0].isalpha() and (role := role_of(form))}
