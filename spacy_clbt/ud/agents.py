"""`obl:agent` in every language, though many treebanks leave that subtype out."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from .analysis import Analysis
from .nodes import universal

AGENT = "obl:agent"
_NOMINAL = ("NOUN", "PROPN", "PRON")
_UNDER_VERBS = ("obl", "obj", "iobj", "nmod")


class _Marking(NamedTuple):
    passive: Sequence[str] = ()
    always: Sequence[str] = ()
    case: str | None = None
    after: Sequence[str] = ()
    auxiliaries: Sequence[str] = ()


_TABLE = tomllib.loads((files(__package__) / "agents.toml").read_text("utf-8"))
_MARKINGS = {lang: _Marking(**own) for lang, own in _TABLE.items()}


def with_agents(words: Analysis, lang: str | None) -> Analysis:
    """`words` has a tagged tree. An agent's enhanced arcs to its verb change too."""
    if not (marking := _MARKINGS.get(lang or "")):
        return words
    heads = (head - 1 for head in set(words.head) if head)
    verbs = (row for row in heads if words.upos[row] in ("VERB", "ADJ"))
    agents = [row for verb in verbs if (row := _agent_of(words, verb, marking)) is not None]
    if not agents:
        return words
    deprel, deps = list(words.deprel), list(words.deps)
    for agent in agents:
        deprel[agent], verb = AGENT, str(words.head[agent])
        for row in (agent, *_below(words, agent, "conj")):
            deps[row] = tuple(d._replace(label=AGENT) if d.head == verb else d for d in deps[row])
    return words.but(deprel=deprel, deps=deps)


def _agent_of(words: Analysis, verb: int, marking: _Marking) -> int | None:
    """Of several, a name goes before a noun, and then the nearest."""
    rows = _below(words, verb)
    labels = [words.deprel[row] or "" for row in rows]
    if AGENT in labels:
        return None
    has_auxiliary = any(words.lemma[row] in marking.auxiliaries for row in rows)
    is_passive = has_auxiliary or _is_passive(words, verb, labels)
    markers = [*marking.always, *(marking.passive if is_passive else ())]
    # A bare case means too much else under a reflexive passive.
    case = marking.case if "Voice=Pass" in (words.feats[verb] or "") else None
    auxiliary = next((row for row in rows if words.form[row] in marking.after), verb)

    def is_agent(row: int, label: str) -> bool:
        relation, _, subtype = label.partition(":")
        if subtype not in ("", "arg"):
            return False
        if words.form[row].lower() in markers:  # It is a noun, as in "by the side of".
            return relation in (*_UNDER_VERBS, "advcl", "advmod")
        if words.upos[row] not in _NOMINAL or relation not in (*_UNDER_VERBS, "nsubj"):
            return False
        if marker := _marker(words, row):
            return marker in markers
        has_case = relation != "nsubj" and f"Case={case}" in (words.feats[row] or "")
        return has_case or auxiliary < row < verb

    found = [row for row, own in zip(rows, labels, strict=True) if is_agent(row, own)]
    return min(found, key=lambda row: (words.upos[row] != "PROPN", abs(row - verb)), default=None)


def _is_passive(words: Analysis, verb: int, labels: list[str]) -> bool:
    """A participle is, unless it is active by its features, an auxiliary or an object."""
    feats = words.feats[verb] or ""
    if "Voice=Pass" in feats or any(label.endswith(":pass") for label in labels):
        return True
    is_past = "VerbForm=Part" in feats and not ("Voice=" in feats or "Tense=Pres" in feats)
    return is_past and {"aux", "obj"}.isdisjoint(labels)


def _marker(words: Analysis, noun: int) -> str:
    rows = [row for case in _below(words, noun, "case") for row in (case, *_below(words, case))]
    return " ".join(words.form[row].lower() for row in sorted(rows) if words.upos[row] != "PUNCT")


def _below(words: Analysis, row: int, relation: str | None = None) -> list[int]:
    rows = [i for i, head in enumerate(words.head) if head == row + 1]
    return [i for i in rows if relation in (None, universal(words.deprel[i] or ""))]
