"""The name of an argument: its own, or that which it is the title of or stands in apposition to."""

from typing import NamedTuple

from ..ud import Graph, Node, relation_of
from ..ud.name_tags import names_in
from ..ud.nodes import spelled

# "President Sánchez" is one or the other in different treebanks.
_SAME_THING = ("appos", "flat")
# Where a person's name has one of these and no marker, its head is a title.
_UNDER_TITLES = ("nmod", "compound")


class Name(NamedTuple):
    text: str
    lemmas: str
    kind: str


def name_of(graph: Graph, node: Node) -> Name | None:
    names = names_in(word.misc for word in graph.words)
    by_word = {graph.words[row].id: name for name in names for row in name[1]}
    same = [node]
    for word in same if names else ():
        if word.id in by_word:
            kind, rows = by_word[word.id]
            words = [graph.words[row] for row in rows]
            lemmas = " ".join(own.lemma or own.form for own in words)
            return Name(spelled(words).text, lemmas, kind)
        for child in _below(graph, word):
            is_person = by_word.get(child.id, [""])[0] == "PER"
            if relation_of(child) in _SAME_THING or (is_person and _is_bare(graph, child, word)):
                same.append(child)
    return None


def _is_bare(graph: Graph, name: Node, title: Node) -> bool:
    """Unlike a possessor, it follows its head, and has neither a marker nor a case of its own."""
    if name.deprel not in _UNDER_TITLES or int(name.id) < int(title.id):
        return False
    is_marked = any(relation_of(child) == "case" for child in _below(graph, name))
    return not is_marked and _case(name) == _case(title)


def _case(word: Node) -> str:
    return (word.feats or "").partition("Case=")[2].partition("|")[0]


def _below(graph: Graph, head: Node) -> list[Node]:
    return [word for word in graph.words if str(word.head) == head.id]
