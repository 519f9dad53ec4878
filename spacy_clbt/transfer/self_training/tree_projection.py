"""What a translation's parse says about a sentence, by way of the word links."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...ud import Analysis, Graph, Node, relation_of
from ..align.links import Links
from .graph_projection import ParsedPair

_FUNCTION_WORDS = ("aux", "case", "cc", "cop", "det", "expl", "mark")
# Translations differ in how they build a noun phrase, but mostly keep who does what to whom.
_KEPT = ("nsubj", "obj", "obl", "advcl", "ccomp", "xcomp", "acl", "conj", "cc", "aux", "mark")
# A form lends its usual tag to its unlinked uses if it was linked this often, and this evenly.
_LEAST_USES, _LEAST_SHARE = 3, 0.6


def merge_links(source: Graph, *alignments: Links) -> Links:
    """One-to-one links: first those that most aligners give, then those of content words."""
    votes = Counter(link for links in alignments for link in links)
    is_minor = [relation_of(word) in _FUNCTION_WORDS for word in source.words]
    kept: dict[int, int] = {}
    for i, j in sorted(votes, key=lambda link: (-votes[link], is_minor[link[0]])):
        if i not in kept and j not in kept.values():
            kept[i] = j
    return sorted(kept.items())


def project_trees(pairs: Sequence[ParsedPair]) -> list[Graph]:
    """A linked word gets its partner's tag and features, and its arc if the head is linked too."""
    trees = list(map(_project, pairs))
    tags: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word in (word for tree in trees for word in tree.words):
        if word.upos:
            tags[word.form.casefold()][word.upos] += 1
    usual = {
        form: tag
        for form, counts in tags.items()
        for tag, count in counts.most_common(1)
        if count >= max(_LEAST_USES, _LEAST_SHARE * counts.total())
    }

    def tagged(word: Node) -> Node:
        return replace(word, upos=word.upos or usual.get(word.form.casefold()))

    return [Graph(tuple(map(tagged, tree.words))) for tree in trees]


def hints_from(projected: Graph, in_full: bool) -> Analysis:
    """A parser that knows the language is told no tags, and only the relations that carry over."""
    tree = Analysis.of(projected)
    if in_full:
        return Analysis.of_words(tree.form, upos=tree.upos, head=tree.head, deprel=tree.deprel)
    relations = [label if label in _KEPT else None for label in tree.deprel]
    return Analysis.of_words(tree.form, head=tree.head, deprel=relations)


def _project(pair: ParsedPair) -> Graph:
    places: dict[int | None, int] = {0: 0}
    places.update((i + 1, j + 1) for i, j in pair.links)
    words = []
    for own, partner in zip(pair.target.words, pair.partners(), strict=True):
        word = Node(own.id, own.form)
        if partner:
            word = replace(word, upos=partner.upos, feats=partner.feats)
            word = replace(word, head=places.get(partner.head), deprel=relation_of(partner))
        words.append(word)
    return Graph(tuple(words))
