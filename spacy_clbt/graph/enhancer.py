"""An enhanced graph from a basic tree, by the UD guidelines and a parser's own enhanced arcs.

The rules give the arcs that follow from the tree. The parser decides what they leave open: which
word is a relative pronoun, and which other dependents conjuncts share.
"""

from collections import defaultdict
from dataclasses import replace

from .markers import with_placeholder
from .types import Dep, Graph, Node, relation_of, universal, with_deps

_SUBJECTS = ("nsubj", "csubj")
# A conjunct does not inherit these from the first conjunct.
_NOT_INHERITED = ("root", "conj", "parataxis", "punct", "list", "flat", "discourse", "dep")


def enhance(graph: Graph) -> Graph:
    """DEPS has the parser's arcs, with placeholders for markers, and so has the result."""
    if len(graph.nodes) > len(graph.words):
        return graph  # The rules cannot restore an elided predicate, and the parser has.
    enhancer = _Enhancer(graph)
    top_down = enhancer.below("0")
    for word in top_down:
        enhancer.share_head(word)
    for word in top_down:
        enhancer.share_dependents(word)
        enhancer.control(word)
    for word in top_down:
        enhancer.relative_clause(word)
    nodes = (with_deps(word, enhancer.deps[word.id].values()) for word in graph.words)
    return replace(graph, nodes=tuple(nodes))


class _Enhancer:
    def __init__(self, graph: Graph) -> None:
        self.words = {word.id: word for word in graph.words}
        self.children: dict[str, list[Node]] = defaultdict(list)
        # The arcs so far, by dependent and head.
        self.deps: dict[str, dict[str, Dep]] = {}
        for word in graph.words:
            head, relation = str(word.head), relation_of(word)
            self.children[head].append(word)
            own = (d.label for d in word.deps if d.head == head and universal(d.label) == relation)
            label = next(own, None) or with_placeholder(word.deprel or "dep")
            self.deps[word.id] = {head: Dep(head, label, word.head_probability)}

    def below(self, head: str, skipped: str | None = None) -> list[Node]:
        """The words under a head, each after its own, except those under a `skipped` relation."""
        words = list(self.children[head])
        for word in words:
            words += self.children[word.id] if word.deprel != skipped else ()
        return words

    def share_head(self, word: Node) -> None:
        if relation_of(word) == "conj" and word.head:
            for dep in list(self.deps[str(word.head)].values()):
                if universal(dep.label) not in _NOT_INHERITED:
                    self._add(word, dep.head, dep.label, dep, word)

    def share_dependents(self, word: Node) -> None:
        if relation_of(word) != "conj" or not word.head:
            return
        own = {relation_of(child) for child in self.children[word.id]}
        if own.isdisjoint(_SUBJECTS) and (
            word.upos == "VERB" or not own.isdisjoint(("cop", "aux"))
        ):
            for subject, dep in self._dependents(str(word.head), _SUBJECTS):
                self._add(subject, word.id, dep.label, dep, word)
        for other in self.children[str(word.head)]:
            for dep in other.deps:
                if dep.head == word.id and universal(dep.label) == relation_of(other) != "conj":
                    self.deps[other.id].setdefault(word.id, dep)

    def control(self, word: Node) -> None:
        for dep in list(self.deps[word.id].values()):
            if universal(dep.label) == "xcomp" and not self._dependents(word.id, _SUBJECTS):
                objects = self._dependents(dep.head, ("obj", "iobj"))
                for subject, arc in objects or self._dependents(dep.head, ("nsubj",)):
                    self._add(subject, word.id, "nsubj:xsubj", arc, word)

    def relative_clause(self, clause: Node) -> None:
        if clause.deprel != "acl:relcl" or not clause.head:
            return
        noun = self.words[str(clause.head)]
        pronouns = (word for word in self.below(clause.id, "acl:relcl") if _is_reference(word))
        pronoun = min(pronouns, key=lambda word: int(word.id), default=None)
        if pronoun and not any(dep.label == "ref" for dep in self.deps[pronoun.id].values()):
            for dep in self.deps[pronoun.id].values():
                self._add(noun, dep.head, dep.label, dep, clause)
            self.deps[pronoun.id] = {noun.id: Dep(noun.id, "ref", clause.head_probability)}

    def _dependents(self, head: str, relations: tuple[str, ...]) -> list[tuple[Node, Dep]]:
        arcs = ((self.words[word], deps[head]) for word, deps in self.deps.items() if head in deps)
        return [(word, dep) for word, dep in arcs if universal(dep.label) in relations]

    def _add(self, word: Node, head: str, label: str, source: Dep, link: Node) -> None:
        """Add an arc that holds if the arc `source` and the basic arc of `link` both do."""
        sure = None
        if source.probability is not None and link.head_probability is not None:
            sure = round(source.probability * link.head_probability, 4)
        if head != word.id:
            self.deps[word.id].setdefault(head, Dep(head, label, sure))


def _is_reference(word: Node) -> bool:
    return any(dep.label == "ref" for dep in word.deps)
