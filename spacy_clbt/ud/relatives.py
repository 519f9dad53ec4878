"""Telling relative clauses by their pronouns, since some treebanks have no `acl:relcl`."""

from .analysis import Analysis
from .nodes import universal

_RELATIVE = frozenset(("PronType=Rel", "PronType=Int,Rel"))
_CLAUSES = ("acl", "advcl", "ccomp", "csubj", "parataxis", "conj", "root")


def is_relative(feats: str | None, deprel: str | None) -> bool:
    return deprel != "mark" and not _RELATIVE.isdisjoint((feats or "").split("|"))


def relative_clauses(words: Analysis) -> set[int]:
    """The heads of the clauses that have that label, or are `acl` and have such a pronoun."""
    relations = [universal(label or "root") for label in words.deprel]
    found = {word for word, label in enumerate(words.deprel, 1) if label == "acl:relcl"}
    rows = zip(words.head, relations, strict=True)
    marked = {head for head, relation in rows if relation == "mark"}
    for word, relation in enumerate(relations, 1):
        if is_relative(words.feats[word - 1], relation):
            while relations[word - 1] not in _CLAUSES and (head := words.head[word - 1]):
                word = head
            if words.deprel[word - 1] == "acl" and word not in marked:
                found.add(word)
    return found
