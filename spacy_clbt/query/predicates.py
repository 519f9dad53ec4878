"""The ready pattern: who did what to whom, in UD's universal labels.

The enhanced graph has already shared the arguments of conjuncts, and put each noun in the place of
its relative pronoun. What is left to do here is to turn passives round.
"""

from typing import Any

_SUBJECT = r"[nc]subj(?!.*:outer)"
_AGENT = r"obl:agent(:|$)"
_OBJECT = r"(obj|ccomp)(:|$)"
# A verb in these relations heads no clause: "according to", "a broken window".
_NOT_A_PREDICATE = r"^(?!(amod|aux|case|cc|cop|fixed|flat|mark)(:|$))"


def _predicate(**attributes: Any) -> dict[str, Any]:
    return {"RIGHT_ID": "predicate", "RIGHT_ATTRS": attributes}


def _dependent(name: str, op: str, *labels: str) -> dict[str, Any]:
    label = {"REGEX": f"^({'|'.join(labels)})"}
    entry = {"LEFT_ID": "predicate", "REL_OP": ">", "REL_LABEL": label}
    return entry | {"RIGHT_ID": name, "RIGHT_ATTRS": {}, "OP": op}


_OBLIQUE = _dependent("oblique", "?", rf"(?!{_AGENT})(obl|iobj)(:|$)")
_BY_LABEL = [
    _dependent("passive", "!", "aux:pass"),
    _dependent("subject", "?", rf"{_SUBJECT}(?!.*:pass)", _AGENT),
    _dependent("object", "?", _OBJECT, r"[nc]subj.*:pass"),
    _OBLIQUE,
]
# Many treebanks do not mark a shared subject as passive, but the auxiliary shows it.
_BY_AUXILIARY = [
    _dependent("passive", "&", "aux:pass"),
    _dependent("subject", "?", _AGENT),
    _dependent("object", "?", _OBJECT, _SUBJECT),
    _OBLIQUE,
]

PREDICATES = [
    [_predicate(POS="VERB", DEP={"REGEX": _NOT_A_PREDICATE}), *_BY_LABEL],
    [_predicate(POS={"NOT_IN": ["VERB"]}), _dependent("clause", "&", _SUBJECT, "cop"), *_BY_LABEL],
    [_predicate(), *_BY_AUXILIARY],
]
