"""What the projections from several languages agree on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ...ud import Graph, Node, relation_of
from ...ud.name_tags import OUTSIDE, name_kind, name_tag, tags_of_kinds, with_name_tag
from ...ud.rules import as_morph, feature_values

_Value = TypeVar("_Value")

# Other features, such as case and gender, are of a language's grammar and not of the meaning.
_TRANSLATED = ("NumType", "Number", "Person", "Polarity", "PronType", "Tense")
# The parser's own analysis of a word has a vote from this probability on.
_SURE = 0.8
_QUORUM = 2


def voted(projected: Sequence[Graph], own: Graph) -> Graph:
    """The same words in each. The closest relative comes first, and breaks a tie."""
    sure = [w if (w.head_probability or 0) >= _SURE else Node(w.id, w.form) for w in own.words]
    by_word = list(zip(*(graph.words for graph in projected), sure, strict=True))
    kinds = (_agreed(name_kind(name_tag(w.misc)) for w in votes if w.deprel) for votes in by_word)
    names = tags_of_kinds(kind or OUTSIDE for kind in kinds)
    return Graph(tuple(_without_cycles(list(map(_voted_word, by_word, names)))))


def with_features(parse: Graph, agreed: Graph) -> Graph:
    """The parse, where each word also has the features and the name that were agreed on."""

    def joined(word: Node, other: Node) -> Node:
        values = feature_values(other.feats).items()
        kept = {k: v for k, v in values if k == "Polarity" or word.upos == other.upos}
        return replace(word, feats=_column(feature_values(word.feats) | kept), misc=other.misc)

    return Graph(tuple(map(joined, parse.words, agreed.words)))


def _voted_word(votes: Sequence[Node], name: str) -> Node:
    tag, head = _agreed(word.upos for word in votes), _agreed(word.head for word in votes)
    relation = _agreed(relation_of(word) for word in votes if word.deprel)
    features = [feature_values(word.feats) for word in votes]
    values = {name: _agreed(own.get(name) for own in features) for name in _TRANSLATED}
    word = Node(votes[0].id, votes[0].form, upos=tag, head=head, deprel=relation)
    return replace(word, feats=_column(values), misc=with_name_tag(None, name))


def _without_cycles(words: list[Node]) -> Iterator[Node]:
    """Each arc is voted on alone. It is not known which arc of a cycle is the wrong one."""
    for number, word in enumerate(words, 1):
        above, seen = word.head, set()
        while above and above not in seen:
            seen.add(above)
            above = words[above - 1].head
        yield replace(word, head=None) if number in seen else word


def _agreed(votes: Iterable[_Value | None]) -> _Value | None:
    counts = Counter(vote for vote in votes if vote is not None)
    return next((value for value, count in counts.most_common(1) if count >= _QUORUM), None)


def _column(values: Mapping[str, str | None]) -> str | None:
    return as_morph("|".join(f"{name}={value}" for name, value in values.items() if value)) or None
