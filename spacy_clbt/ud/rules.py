"""UD's labels, and its rules for trees, which both the decoder and the last check read."""

import re
from functools import lru_cache

from .nodes import Node, universal

# Stored weights depend on these orders.
TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
RELATIONS = """
    acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
    dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis
    punct reparandum root vocative xcomp""".split()  # noqa: SIM905
_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[A-Z0-9][A-Za-z0-9,]*")
_ANYWHERE = {"goeswith", "fixed", "reparandum", "conj", "punct"}
_MODIFIERS = {*_ANYWHERE, "cc", "advmod", "obl"}
# The relations that may hang on each kind of function word.
UNDER = {
    **dict.fromkeys(("case", "mark", "clf"), _MODIFIERS),
    "aux": {*_ANYWHERE, "cc"},
    "cop": {*_ANYWHERE, "cc"},
    "det": {*_MODIFIERS, "det", "case", "clf", "flat", "compound", "discourse", "parataxis"},
    "cc": _ANYWHERE,
    "fixed": _ANYWHERE - {"fixed"},
    "goeswith": set(),
    "punct": set(),
}
# What may too, but only on a possessive determiner, and on an auxiliary only as its negation.
AT_TIMES = {"det": {"appos", "acl", "nmod"}, "aux": {"advmod"}, "cop": {"advmod"}}
RIGHTWARD = {"conj", "fixed", "flat", "goeswith", "appos"}
# Relations of which a head has at most one, and what any others become.
ONE_OF = {("nsubj", "csubj"): "dep", ("obj",): "obl"}
RIVALS = {relation: rivals for rivals in ONE_OF for relation in rivals}
# The tags that go with a relation, the usual one first.
TAGS_OF = {
    "det": ("DET", "PRON"),
    "nummod": ("NUM", "NOUN", "SYM"),
    "advmod": ("ADV", "ADJ", "CCONJ", "DET", "PART", "SYM"),
    "expl": ("PRON", "DET", "PART"),
    "aux": ("AUX",),
    "cop": ("AUX", "PRON", "DET", "SYM"),
    "case": ("ADP", "ADV", "CCONJ", "INTJ", "NOUN", "PART", "SCONJ", "SYM", "VERB", "X"),
    "mark": ("SCONJ", "ADP", "ADV", "CCONJ", "PART", "SYM", "VERB", "X"),
    "cc": ("CCONJ", "ADP", "ADV", "PART", "SCONJ", "SYM", "X"),
    "punct": ("PUNCT",),
}


def unknown_label(node: Node) -> str | None:
    """The first of its labels that UD does not allow, and what to do. Subtypes are free."""
    if node.upos and node.upos not in TAGS:
        return f"the tag {node.upos!r}, which is no UPOS. Correct it, or put it in XPOS."
    enhanced = (dep.label for dep in node.deps if dep.label != "ref")
    for label in filter(None, [node.deprel, *enhanced]):
        if universal(label.partition(">")[0]) not in RELATIONS:
            return f"the relation {label!r}, which UD lacks. Correct it, or make it a subtype."
    for feature in node.feats.split("|") if node.feats else ():
        if not _FEATURE.fullmatch(feature):
            return f"the feature {feature!r}, which is not written as Case=Nom is."
    return None


@lru_cache(maxsize=4096)
def as_morph(feats: str | None) -> str:
    """The `Name=Value` pairs, which are all that spaCy can hold, in UD's order and not spaCy's."""
    pairs = [pair.split("=") for pair in "".join((feats or "").split()).split("|")]
    values = {pair[0]: pair[1].split(",") for pair in pairs if len(pair) == 2 and all(pair)}
    ordered = (f"{name}={','.join(sorted(values[name], key=str.lower))}" for name in values)
    return "|".join(sorted(ordered, key=str.lower))


def feature_values(feats: str | None) -> dict[str, str]:
    return dict(pair.split("=") for pair in as_morph(feats).split("|") if pair)
