"""An enhanced graph from a basic tree, by the UD guidelines and a parser's own enhanced arcs.

The rules give the arcs that follow from the tree. The parser decides what they leave open: the
role of a noun in a relative clause with no pronoun, and what else conjuncts share.
"""

import tomllib
from collections import defaultdict
from collections.abc import Container, Iterable
from importlib.resources import files

from .analysis import Analysis
from .markers import with_placeholder
from .nodes import ROOT, Dep, sort_deps, universal
from .relatives import is_relative, relative_clauses

_SUBJECTS = ("nsubj", "csubj")
# A conjunct does not inherit these from the first conjunct.
_NOT_INHERITED = ("root", "conj", "parataxis", "punct", "list", "flat", "discourse", "dep")
# What a noun can be in its relative clause, and what it is in place of `where` and `whose`.
_NOMINAL = ("nsubj", "obj", "iobj", "obl", "nmod")
_AS_NOUN = {"advmod": "obl", "det": "nmod"}
_BY_LANGUAGE = tomllib.loads((files(__package__) / "subject_control.toml").read_text("utf-8"))
# A relative's verbs are often spelled alike, so all serve every language.
_SUBJECT_CONTROLS = frozenset(" ".join(_BY_LANGUAGE.values()).split())
_AGREEMENT = ("Number", "Person")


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
    return sentence.but(deps=[sort_deps(deps.values()) for deps in enhancer.deps.values()])


def with_passive_control(nodes: Analysis) -> Analysis:
    """`nsubj:pass:xsubj` for a passive infinitive, as the guidelines have it and few treebanks."""
    rows = zip(nodes.head, nodes.deprel, strict=True)
    if not (passive := {str(head) for head, label in rows if label == "aux:pass"}):
        return nodes

    def in_voice(dep: Dep) -> Dep:
        is_passive = dep.label == "nsubj:xsubj" and dep.head in passive
        return dep._replace(label="nsubj:pass:xsubj") if is_passive else dep

    return nodes.but(deps=[tuple(map(in_voice, deps)) for deps in nodes.deps])


class _Enhancer:
    """Words are their ids."""

    def __init__(self, words: Analysis) -> None:
        self.upos, self.predicted = words.by_id(words.upos), words.by_id(words.deps)
        self.lemma = words.by_id(lemma or "" for lemma in words.lemma)
        self.feats = words.by_id(set((feats or "").split("|")) for feats in words.feats)
        self.head = words.by_id(map(str, words.head))
        self.sure = words.by_id(words.head_probability)
        self.deprel = words.by_id(deprel or "dep" for deprel in words.deprel)
        self.relation = words.by_id(map(universal, self.deprel.values()))
        self.relatives = set(map(str, relative_clauses(words)))
        self.children: dict[str, list[str]] = defaultdict(list)
        # The arcs so far, by dependent and head.
        self.deps: dict[str, dict[str, Dep]] = {}
        for word, head in self.head.items():
            self.children[head].append(word)
            own = (dep.label for dep in self.predicted[word] if dep.head == head)
            same = (label for label in own if universal(label) == self.relation[word])
            label = next(same, None) or with_placeholder(self.deprel[word])
            self.deps[word] = {head: Dep(head, label, self.sure[word])}

    def below(self, head: str, skipped: Container[str] = ()) -> list[str]:
        """The words under a head, each after its own, except those under the `skipped`."""
        words = list(self.children[head])
        for word in words:
            words += self.children[word] if word not in skipped else ()
        return words

    def share_head(self, word: str) -> None:
        if self.relation[word] == "conj" and self.head[word] != ROOT:
            for dep in list(self.deps[self.head[word]].values()):
                if universal(dep.label) not in _NOT_INHERITED:
                    self._add(word, dep.head, dep.label, dep, word)
            # Treebanks differ on whether the root's conjuncts are roots, so the parser decides.
            for dep in self.predicted[word]:
                if dep.head == ROOT == self.head[self.head[word]]:
                    self.deps[word][ROOT] = dep

    def share_dependents(self, word: str) -> None:
        if self.relation[word] != "conj" or (first := self.head[word]) == ROOT:
            return
        own = {self.relation[child] for child in self.children[word]}
        is_predicate = self.upos[word] == "VERB" or own & {"cop", "aux"}
        if is_predicate and own.isdisjoint(_SUBJECTS) and self._agree(first, word):
            for subject, dep in self._dependents(first, _SUBJECTS):
                self._add(subject, word, self._in_voice(dep.label, word), dep, word)
        if self.upos[word] == "VERB" and "obj" not in own:
            for late, dep in self._dependents(first, ("obj",)):
                if float(late) > float(word):  # as in "buys and sells apples"
                    self._add(late, word, dep.label, dep, word)
        for owner, sharer in ((first, word), (word, first)):
            for other in self.children[owner]:
                self._share_predicted(other, sharer)

    def control(self, word: str) -> None:
        for dep in list(self.deps[word].values()):
            if universal(dep.label) == "xcomp" and not self._dependents(word, _SUBJECTS):
                objects = self._controlling_objects(dep.head, word)
                if not objects or self.lemma[dep.head] in _SUBJECT_CONTROLS:
                    objects = self._dependents(dep.head, ("nsubj",))
                label = "nsubj:pass:xsubj" if self._has(word, "aux:pass") else "nsubj:xsubj"
                for subject, arc in objects:
                    self._add(subject, word, label, arc, word)

    def relative_clause(self, clause: str) -> None:
        if clause not in self.relatives or (noun := self.head[clause]) == ROOT:
            return
        inside = self.below(clause, self.relatives)
        pronoun = min(filter(self._is_relative, inside), key=int, default=None)
        if not pronoun:
            self._fill_gap(noun, clause, inside)
        elif not _refers(self.deps[pronoun].values()):
            for dep in self.deps[pronoun].values():
                label = _AS_NOUN.get(universal(dep.label), dep.label)
                self._add(noun, dep.head, label, dep, clause)
            self.deps[pronoun] = {noun: Dep(noun, "ref", self.sure[clause])}

    def _controlling_objects(self, verb: str, complement: str) -> list[tuple[str, Dep]]:
        """A dative may be told to do or be something, but a bare adjective is not said of it."""
        objects = self._dependents(verb, ("obj", "iobj"))
        if self.upos[complement] != "ADJ" or self._dependents(complement, ("cop", "aux", "mark")):
            return objects
        return [
            (w, dep)
            for w, dep in objects
            if "iobj" not in dep.label and "Case=Dat" not in self.feats[w]
        ]

    def _fill_gap(self, noun: str, clause: str, inside: list[str]) -> None:
        for dep in self.predicted[noun]:
            role = universal(dep.label)
            is_taken = role in ("nsubj", "obj") and self._dependents(dep.head, (role,))
            if dep.head in (clause, *inside) and role in _NOMINAL and not is_taken:
                self.deps[noun].setdefault(dep.head, dep)
        # A participle's clause comes before its noun, which is most often the subject it lacks.
        arc = self.deps[clause].get(noun)  # A parser may make it another clause's pronoun too.
        if arc and int(clause) < int(noun) and not self._dependents(clause, (*_SUBJECTS, "mark")):
            self._add(noun, clause, self._in_voice("nsubj", clause), arc, clause)

    def _is_relative(self, word: str) -> bool:
        is_marked = is_relative("|".join(self.feats[word]), self.relation[word])
        return is_marked or _refers(self.predicted[word])

    def _share_predicted(self, word: str, head: str) -> None:
        """If the parser gave the word its relation to that head too, its conjuncts follow."""
        for dep in self.predicted[word]:
            if dep.head == head and universal(dep.label) == self.relation[word] != "conj":
                self.deps[word].setdefault(head, dep)
                for conjunct in self.children[word]:
                    self.share_head(conjunct)

    def _agree(self, first: str, second: str) -> bool:
        """Whether two predicates can have one subject."""
        one, other = self._agreement(first), self._agreement(second)
        return all(one[name] == other[name] for name in one.keys() & other.keys())

    def _agreement(self, predicate: str) -> dict[str, str]:
        helpers = (w for w in self.children[predicate] if self.relation[w] in ("aux", "cop"))
        finite = (self.feats[w] for w in (*helpers, predicate) if "VerbForm=Fin" in self.feats[w])
        pairs = (pair.partition("=") for pair in next(finite, ()))
        return {name: value for name, _, value in pairs if name in _AGREEMENT}

    def _in_voice(self, subject: str, verb: str) -> str:
        """A shared subject's label. A bare participle shares the first verb's auxiliary too."""
        if self._has(verb, "aux:pass"):
            return f"{universal(subject)}:pass"
        is_active = self._agreement(verb) and "Voice=Pass" not in self.feats[verb]
        return subject.removesuffix(":pass") if is_active else subject

    def _has(self, word: str, deprel: str) -> bool:
        return any(self.deprel[child] == deprel for child in self.children[word])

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
