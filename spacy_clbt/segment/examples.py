"""Sentences whose boundaries are known, from a treebank or from text with a sentence a line."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import regex

from ..ud import Graph, Node, surface_tokens, universal
from ..ud.rules import RELATIONS, TAGS
from .positions import NOTHING, TOKEN, WORD, Orthography

# The stored networks have no row for classifiers.
ROLES = [*TAGS, *(relation for relation in RELATIONS if relation != "clf")]
_ROLE_NUMBERS = {role: number for number, role in enumerate(ROLES)}
NO_ROLE = -1
_NO_SENTENCE = NOTHING | WORD | TOKEN
# A way of writing that fewer tokens show is a slip, not the language's.
_COMMON = 0.005
# Multiword tokens are found by cutting if this share of them spell their words.
_MOSTLY = 0.9
_LETTERS = regex.compile(r"[\p{L}\p{M}]{2}")
_LINE_PARTS = regex.compile(r"([\w\p{M}]+|\S)(\s*)")


class Segment(NamedTuple):
    """A word as it is written. `cut` and `inside` have the bits of all that may be right."""

    form: str
    gap: str = " "  # after it
    cut: int = TOKEN  # before it, unless it starts the sentence
    inside: int = NOTHING
    roles: tuple[int, int] = (NO_ROLE, NO_ROLE)  # its tag and relation


class SegmentedSentence(NamedTuple):
    segments: list[Segment]
    opens_paragraph: bool = False


def orthography_of(treebank: Sequence[Graph], known: Orthography) -> Orthography:
    """What is `known` of a language, and what its treebank shows."""
    by_graph = [list(surface_tokens(graph)) for graph in treebank]
    tokens = [token for own in by_graph for token in own]
    glued = (pair for own in by_graph for pair in pairwise(own) if not pair[0].space_after)
    cuts = sum(bool(_LETTERS.match(left.form[-1] + right.form[0])) for left, right in glued)
    spelled = [_spells(token.form, token.words) for token in tokens if len(token.words) > 1]
    cuts += sum(spelled) * (sum(spelled) >= _MOSTLY * len(spelled))
    spaced = sum(" " in token.form for token in tokens)
    return replace(
        known,
        has_treebank=True,
        cuts_letters=known.cuts_letters or cuts > _COMMON * len(tokens),
        spaced_words=known.spaced_words or spaced > _COMMON * len(tokens),
    )


def from_graph(graph: Graph, orthography: Orthography) -> SegmentedSentence:
    opens = any(key.startswith(("newpar", "newdoc")) for key in graph.metadata)
    segments = list(_segments(graph, orthography.cuts_letters))
    # Some treebanks of spaced scripts say that nothing follows a sentence.
    if segments[-1].form.isascii():
        segments[-1] = segments[-1]._replace(gap=" ")
    return SegmentedSentence(segments, opens)


def from_line(line: str) -> SegmentedSentence:
    """Its tokens are not known."""
    parts = _LINE_PARTS.findall(line.strip() + " " * (not line.rstrip().endswith(tuple("。！？"))))
    return SegmentedSentence(
        [Segment(form, gap[:1], _NO_SENTENCE, _NO_SENTENCE) for form, gap in parts]
    )


def _segments(graph: Graph, cuts_letters: bool) -> Iterator[Segment]:
    for form, words, space_after in surface_tokens(graph):
        parts = [word.form for word in words] if cuts_letters and _spells(form, words) else [form]
        for i, (part, word) in enumerate(zip(parts, words, strict=False)):
            names = word.upos or "", universal(word.deprel or "")
            tag, relation = (_ROLE_NUMBERS.get(name, NO_ROLE) for name in names)
            gap = " " * (space_after and i == len(parts) - 1)
            yield Segment(part, gap, WORD if i else TOKEN, NOTHING, (tag, relation))


def _spells(token: str, words: Sequence[Node]) -> bool:
    return "".join(word.form for word in words) == token
