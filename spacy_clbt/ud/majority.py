"""The conventions of most treebanks, for a language that has none.

The parser takes such a language for one that looks like it, and so also takes over the habits
that only that language's treebank has.
"""

from .analysis import Analysis
from .nodes import universal
from .punctuation import attach_punctuation
from .relatives import relative_clauses
from .rules import feature_values

_NOMINAL = ("NOUN", "PROPN", "PRON")
_COMPLEMENTS = ("obj", "obl", "ccomp", "xcomp", "advcl")
_CLAUSES = ("acl", "advcl", "ccomp", "csubj", "xcomp")
_NOT_UNDER_VERBS = ("cop", "compound", "advcl", "parataxis")


def as_most_treebanks(words: Analysis) -> Analysis:
    """`words` has a tagged tree."""
    tags, relations = [None, *words.upos], [universal(label or "") for label in words.deprel]
    rows = list(zip(words.head, words.deprel, relations, strict=True))
    # In "the plan is that we go" the copula does hang on a verb.
    clausal = {head for head, label, _ in rows if label in ("nsubj:outer", "csubj:outer")}
    governors = {head for head, _, relation in rows if relation != "punct"}
    marked = {head for head, _, relation in rows if relation in ("case", "mark")}
    complemented = {head for head, _, relation in rows if relation in _COMPLEMENTS}
    transitive = {head for head, _, relation in rows if relation in ("obj", "ccomp")}
    relatives = relative_clauses(words)

    def label_of(word: int, head: int | None, label: str | None, relation: str) -> str | None:
        tag, above = tags[word], tags[head or 0]
        if relation == "compound" and tag in _NOMINAL and above in _NOMINAL:
            return "nmod"  # Only a quarter of the source languages join nouns by `compound`.
        if (relation, tag) == ("nmod", "DET") and word not in marked:
            return "det"  # as the guidelines have it for a possessive with this tag
        if label == "nmod:poss" and tag in ("NOUN", "PROPN") and word not in marked:
            return "nmod"  # Only a third give a bare genitive this subtype.
        if (relation, above) == ("case", "VERB") and relations[(head or 0) - 1] in _CLAUSES:
            return "mark"
        if label == "expl" and head and _is_not_reflexive(words, word, head):
            return "iobj" if head in transitive else "obj"
        is_participle = (label, tag) == ("acl", "VERB") and word < (head or 0)
        if word in relatives or (is_participle and word in complemented - marked):
            return "acl:relcl"
        is_helper = (tag, above) == ("AUX", "VERB") and word not in governors
        if is_helper and relation in _NOT_UNDER_VERBS and head not in clausal:
            return "aux"
        return label

    words = words.but(deprel=[label_of(i, *row) for i, row in enumerate(rows, 1)])
    return words.but(head=[word.head for word in attach_punctuation(words.to_graph()).words])


def _is_not_reflexive(words: Analysis, pronoun: int, verb: int) -> bool:
    """Whether it is `me` or `you`, and the verb is in another person."""
    own, verbs = (feature_values(words.feats[word - 1]).get("Person") for word in (pronoun, verb))
    return own in ("1", "2") and verbs not in (None, own)
