"""What a translation's parse says about a sentence, by way of the word links."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...ud import ROOT, Analysis, Dep, Graph, Node, relation_of
from ...ud.enhancer import enhance
from ...ud.markers import remove_markers
from ..align.links import Links, one_to_one

FUNCTION_WORDS = ("aux", "case", "cc", "cop", "det", "expl", "mark")
# Translations differ in how they build a noun phrase, but mostly keep who does what to whom.
_KEPT = ("nsubj", "obj", "obl", "advcl", "ccomp", "xcomp", "acl", "conj", "cc", "aux", "mark")
# A form lends its usual tag to its unlinked uses if it was linked this often, and this evenly.
_LEAST_USES, _LEAST_SHARE = 3, 0.6


class ParsedPair(NamedTuple):
    """A sentence pair with a parse of each side. The links are one-to-one."""

    source: Graph
    target: Graph
    links: Links

    def partners(self) -> list[Node | None]:
        """For each target word, the source word that it is linked to."""
        linked = {j: self.source.words[i] for i, j in self.links}
        return [linked.get(j) for j in range(len(self.target.words))]


def merge_links(source: Graph, *alignments: Links) -> Links:
    """One-to-one links: first those that most aligners give, then those of content words."""
    votes = Counter(link for links in alignments for link in links)
    is_minor = [relation_of(word) in FUNCTION_WORDS for word in source.words]
    return one_to_one(sorted(votes, key=lambda link: (-votes[link], is_minor[link[0]])))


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
            word = replace(word, upos=partner.upos, feats=partner.feats, misc=partner.misc)
            word = replace(word, head=places.get(partner.head), deprel=relation_of(partner))
        words.append(word)
    return Graph(tuple(words))


def with_projected_graph(pair: ParsedPair) -> Graph:
    """The target's enhanced graph, with placeholders for markers, after the source's arcs join it.

    Of those, `enhance` keeps the relative pronouns and shared dependents that fit the tree.
    """
    # Each linked source word's id in the translation. The root is linked to the root.
    places = {ROOT: ROOT} | {str(i + 1): str(j + 1) for i, j in pair.links}
    source, target = (remove_markers(Analysis.of(side)) for side in (pair.source, pair.target))
    if target.words is not target:
        return target.to_graph()
    source, deps = source.words, list(target.deps)
    for i, j in pair.links:
        extra = (dep for dep in source.deps[i] if dep.head != str(source.head[i]))
        deps[j] += tuple(Dep(places[dep.head], dep.label) for dep in extra if dep.head in places)
    return enhance(replace(target, deps=deps)).to_graph()


def has_root_conjuncts(graphs: Iterable[Graph]) -> bool:
    """Whether most conjuncts of a root are roots too, on which treebanks differ."""
    words = [word for graph in graphs for word in _root_conjuncts(graph)]
    return 2 * sum(any(dep.head == ROOT for dep in word.deps) for word in words) > len(words)


def with_root_conjuncts(graph: Graph, as_roots: bool) -> Graph:
    """All conjuncts of the root get a root arc in the enhanced graph, or none does."""
    conjuncts, root = {word.id for word in _root_conjuncts(graph)}, (Dep(ROOT, "root"),) * as_roots

    def settled(node: Node) -> Node:
        others = tuple(dep for dep in node.deps if dep.head != ROOT)
        return replace(node, deps=root + others) if node.id in conjuncts and others else node

    return replace(graph, nodes=tuple(map(settled, graph.nodes)))


def _root_conjuncts(graph: Graph) -> list[Node]:
    roots = {int(word.id) for word in graph.words if word.head == 0}
    return [word for word in graph.words if word.head in roots and relation_of(word) == "conj"]
