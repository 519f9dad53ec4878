"""The smallest changes after which a predicted analysis passes level 3 of the UD validator."""

from functools import lru_cache
from itertools import count
from operator import gt
from typing import Any

from .analysis import Analysis
from .nodes import Dep, sort_deps, universal
from .punctuation import projective_heads
from .rules import AT_TIMES, ONE_OF, RIGHTWARD, RIVALS, TAGS_OF, UNDER

_NOMINAL_TAGS = {"NOUN", "PROPN", "PRON"}
_NOMINAL_RELATIONS = {"nsubj", "obj", "iobj", "obl", "vocative", "dislocated", "expl", "nmod"}
# Where a relation and a tag disagree in these ways, the relation gives way. Elsewhere the tag does.
_RELATION_FOR_TAG = {
    ("det", "ADJ"): "amod",
    ("det", "NUM"): "nummod",
    ("det", "NOUN"): "nmod",
    ("det", "PROPN"): "nmod",
    ("nummod", "ADJ"): "amod",
    ("nummod", "DET"): "det",
    ("advmod", "VERB"): "advcl",
    **{("advmod", tag): "obl" for tag in (*_NOMINAL_TAGS, "NUM")},
}
# The relation of a fixed expression, by its ExtPos feature.
_RELATION_FOR_EXPRESSION = {"ADP": "case", "ADV": "advmod", "CCONJ": "cc", "SCONJ": "mark"}


def valid_tree(words: Analysis) -> Analysis:
    """`words` has a tagged tree. Features stay as they are, since a user may have given them."""
    if not _is_plainly_valid(words):
        words = _corrected(words)
    return words.but(head=projective_heads(words))


def _corrected(words: Analysis) -> Analysis:
    tree = _Tree(words)
    for word in tree.ids:
        tree.fit_relation(word)
    while misplaced := list(filter(tree.is_misplaced, tree.ids)):
        for word in misplaced:
            tree.lift(word)
    for word in tree.ids:
        tree.fit_tag(word)
    for relations, other in ONE_OF.items():
        tree.keep_one(relations, other)
    tree.fit_obliques()
    changing = ("lemma", "upos", "head", "deprel")
    return words.but(**{name: list(vars(tree)[name].values()) for name in changing})


def valid_graph(nodes: Analysis) -> Analysis:
    """A file with empty nodes may have no enhanced `orphan`, and `goeswith` has no other arc."""
    labels = "".join([dep.label for deps in nodes.deps for dep in deps])
    if "orphan" not in labels and "goeswith" not in nodes.deprel:
        return nodes
    deps = list(nodes.deps)
    for row, (head, label, own) in enumerate(zip(nodes.head, nodes.deprel, deps, strict=True)):
        if label == "goeswith":
            deps[row] = (Dep(str(head), label, nodes.head_probability[row]),)
        elif orphans := [dep for dep in own if universal(dep.label) == "orphan"]:
            deps[row] = sort_deps(d._replace(label="dep") if d in orphans else d for d in own)
    return nodes.but(deps=deps)


def _is_plainly_valid(words: Analysis) -> bool:
    """True of most trees, and much quicker to tell than finding nothing to change."""
    heads: Any = words.head
    if None in heads or None in words.deprel or "ExtPos=" in "".join(filter(None, words.feats)):
        return False
    above = [map((None, *column).__getitem__, heads) for column in (words.deprel, words.upos)]
    if not all(map(_is_plain_arc, words.deprel, words.upos, *above, map(gt, count(1), heads))):
        return False
    roles = map(RIVALS.get, map(universal, words.deprel))
    taken = [place for place in zip(roles, heads, strict=True) if place[0]]
    return len(set(taken)) == len(taken)


@lru_cache(maxsize=2**14)
def _is_plain_arc(
    label: str, tag: str | None, head_label: str | None, head_tag: str | None, rightward: bool
) -> bool:
    relation, above = universal(label), universal(head_label or "")
    return (
        tag in TAGS_OF.get(relation, (tag,))
        and (tag != "PUNCT" or label == "punct")
        and (rightward or relation not in RIGHTWARD)
        and relation not in ("fixed", "goeswith")
        and relation in UNDER.get(above, (relation,))
        and not (relation == "obl" and head_tag in _NOMINAL_TAGS and above in _NOMINAL_RELATIONS)
    )


class _Tree:
    """A sentence's columns, by word id."""

    def __init__(self, words: Analysis) -> None:
        self.words, self.ids = words, range(1, len(words) + 1)
        self.head = {word: head or 0 for word, head in enumerate(words.head, 1)}
        self.deprel = {word: label or "dep" for word, label in enumerate(words.deprel, 1)}
        self.upos, self.lemma = dict(enumerate(words.upos, 1)), dict(enumerate(words.lemma, 1))
        self.feats = {word: feats or "" for word, feats in enumerate(words.feats, 1)}

    def relation(self, word: int) -> str:
        return universal(self.deprel[word])

    def fit_relation(self, word: int) -> None:
        relation, head, tag = self.relation(word), self.head[word], self._acts_as(word)
        if not head:
            return
        if tag == "PUNCT":
            self.deprel[word] = "punct"
        elif not self._may_follow(head, word):
            self.deprel[word] = "dep"
        elif relation == "fixed" and "PROPN" in (tag, self._acts_as(head)):
            self.deprel[word] = "flat"
        elif "ExtPos=" in self.feats[word] and tag not in TAGS_OF.get(relation, (tag,)):
            self.deprel[word] = _RELATION_FOR_EXPRESSION.get(tag, "dep")
        elif (relation, tag) in _RELATION_FOR_TAG:
            self.deprel[word] = _RELATION_FOR_TAG[relation, tag]

    def is_misplaced(self, word: int) -> bool:
        """Whether it hangs on a function word that may not have such a dependent."""
        if not (head := self.head[word]) or (above := self.relation(head)) not in UNDER:
            return False
        if (relation := self.relation(word)) not in AT_TIMES.get(above, ()):
            return relation not in UNDER[above]
        if above == "det":
            return "Poss=Yes" not in self.feats[head]
        return self.upos[word] not in ("PART", "ADV") or "Polarity=Neg" not in self.feats[word]

    def lift(self, word: int) -> None:
        while self.is_misplaced(word):
            self.head[word] = self.head[self.head[word]]
            self.fit_relation(word)

    def fit_tag(self, word: int) -> None:
        if (relation := self.relation(word)) == "goeswith":
            self.upos[word], self.lemma[word] = "X", None
        elif relation in TAGS_OF and self._acts_as(word) not in TAGS_OF[relation]:
            self.upos[word] = TAGS_OF[relation][0]

    def keep_one(self, relations: tuple[str, ...], other: str) -> None:
        """Each head keeps its likeliest dependent of these relations."""
        rivals = [w for w, label in self.deprel.items() if universal(label) in relations]
        rivals = [w for w in rivals if self.head[w] and not self.deprel[w].endswith(":outer")]
        rivals.sort(key=lambda w: self.words.head_probability[w - 1] or 0)
        kept = {self.head[word]: word for word in rivals}
        self.deprel |= {word: other for word in rivals if kept[self.head[word]] != word}

    def fit_obliques(self) -> None:
        """A noun has obliques only if it is a predicate."""
        nouns = {word for word, tag in self.upos.items() if tag in _NOMINAL_TAGS}
        nouns = {word for word in nouns if self.relation(word) in _NOMINAL_RELATIONS}
        nouns -= {self.head[w] for w in self.ids if self.relation(w) in ("cop", "nsubj", "csubj")}
        obliques = [word for word in self.ids if self.relation(word) == "obl"]
        self.deprel |= {word: "nmod" for word in obliques if self.head[word] in nouns}

    def _acts_as(self, word: int) -> str:
        """The tag of the expression that the word begins, or else its own."""
        feats = self.feats[word]
        expression = "ExtPos=" in feats and feats.partition("ExtPos=")[2].partition("|")[0]
        return expression or self.upos[word] or "X"

    def _may_follow(self, head: int, word: int) -> bool:
        """Some relations point right. Of a broken word's halves, the first has all features."""
        if (relation := self.relation(word)) != "goeswith":
            return relation not in RIGHTWARD or head < word
        is_apart = head == word - 1 and "SpaceAfter=No" not in (self.words.misc[head - 1] or "")
        return is_apart and "Typo=Yes" in self.feats[head] and not self.feats[word]
