"""An enhanced graph from a basic tree, by the UD guidelines and a parser's own enhanced arcs.

The rules give the arcs that follow from the tree. The parser decides what they leave open: which
word is a relative pronoun, and which other dependents conjuncts share.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from .analysis import Analysis
from .markers import with_placeholder
from .nodes import ROOT, Dep, sort_deps, universal

_SUBJECTS = ("nsubj", "csubj")
# A conjunct does not inherit these from the first conjunct.
_NOT_INHERITED = ("root", "conj", "parataxis", "punct", "list", "flat", "discourse", "dep")


def enhance(sentence: Analysis) -> Analysis:
    """DEPS has the parser's arcs, with placeholders for markers, and so has the result."""
    if sentence.words is not sentence:
        return sentence  # The rules cannot restore an elided predicate, and the parser has.
    enhancer = _Enhancer(sentence)
    top_down = enhancer.below(ROOT)
    for word in top_down:
        enhancer.share_head(word)
    for word in top_down:
        enhancer.share_dependents(word)
        enhancer.control(word)
    for word in top_down:
        enhancer.relative_clause(word)
    return replace(sentence, deps=[sort_deps(deps.values()) for deps in enhancer.deps.values()])


class _Enhancer:
    """Words are their ids."""

    def __init__(self, words: Analysis) -> None:
        self.upos, self.predicted = words.by_id(words.upos), words.by_id(words.deps)
        self.head = words.by_id(map(str, words.head))
        self.sure = words.by_id(words.head_probability)
        self.deprel = words.by_id(deprel or "dep" for deprel in words.deprel)
        self.relation = words.by_id(map(universal, self.deprel.values()))
        self.children: dict[str, list[str]] = defaultdict(list)
        # The arcs so far, by dependent and head.
        self.deps: dict[str, dict[str, Dep]] = {}
        for word, head in self.head.items():
            self.children[head].append(word)
            own = (dep.label for dep in self.predicted[word] if dep.head == head)
            same = (label for label in own if universal(label) == self.relation[word])
            label = next(same, None) or with_placeholder(self.deprel[word])
            self.deps[word] = {head: Dep(head, label, self.sure[word])}

    def below(self, head: str, skipped: str | None = None) -> list[str]:
        """The words under a head, each after its own, except those under a `skipped` relation."""
        words = list(self.children[head])
        for word in words:
            words += self.children[word] if self.deprel[word] != skipped else ()
        return words

    def share_head(self, word: str) -> None:
        if self.relation[word] == "conj" and self.head[word] != ROOT:
            for dep in list(self.deps[self.head[word]].values()):
                if universal(dep.label) not in _NOT_INHERITED:
                    self._add(word, dep.head, dep.label, dep, word)

    def share_dependents(self, word: str) -> None:
        if self.relation[word] != "conj" or (first := self.head[word]) == ROOT:
            return
        own = {self.relation[child] for child in self.children[word]}
        if own.isdisjoint(_SUBJECTS) and (self.upos[word] == "VERB" or own & {"cop", "aux"}):
            for subject, dep in self._dependents(first, _SUBJECTS):
                self._add(subject, word, dep.label, dep, word)
        for other in self.children[first]:
            for dep in self.predicted[other]:
                if dep.head == word and universal(dep.label) == self.relation[other] != "conj":
                    self.deps[other].setdefault(word, dep)

    def control(self, word: str) -> None:
        for dep in list(self.deps[word].values()):
            if universal(dep.label) == "xcomp" and not self._dependents(word, _SUBJECTS):
                objects = self._dependents(dep.head, ("obj", "iobj"))
                for subject, arc in objects or self._dependents(dep.head, ("nsubj",)):
                    self._add(subject, word, "nsubj:xsubj", arc, word)

    def relative_clause(self, clause: str) -> None:
        if self.deprel[clause] != "acl:relcl" or (noun := self.head[clause]) == ROOT:
            return
        inside = (word for word in self.below(clause, "acl:relcl") if _refers(self.predicted[word]))
        pronoun = min(inside, key=int, default=None)
        if pronoun and not _refers(self.deps[pronoun].values()):
            for dep in self.deps[pronoun].values():
                self._add(noun, dep.head, dep.label, dep, clause)
            self.deps[pronoun] = {noun: Dep(noun, "ref", self.sure[clause])}

    def _dependents(self, head: str, relations: tuple[str, ...]) -> list[tuple[str, Dep]]:
        arcs = ((word, deps[head]) for word, deps in self.deps.items() if head in deps)
        return [(word, dep) for word, dep in arcs if universal(dep.label) in relations]

    def _add(self, word: str, head: str, label: str, source: Dep, link: str) -> None:
        """Add an arc that holds if the arc `source` and the basic arc of `link` both do."""
        first, second = source.probability, self.sure[link]
        sure = None if first is None or second is None else round(first * second, 4)
        if head != word:
            self.deps[word].setdefault(head, Dep(head, label, sure))


def _refers(deps: Iterable[Dep]) -> bool:
    return any(dep.label == "ref" for dep in deps)
