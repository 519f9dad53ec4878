"""UD's tags and relations."""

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
