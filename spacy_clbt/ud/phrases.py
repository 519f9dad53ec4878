"""A word's phrase: the words below it in the basic tree that belong to it as an argument."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from functools import cached_property
from operator import attrgetter

from .nodes import ROOT, Node, Phrase, Range, id_order, relation_of, space_after, universal

_values = attrgetter(*(field.name for field in fields(Node)))
_TOKEN_RANGE = re.compile(r"(?:^|\|)TokenRange=([0-9]{1,18}):([0-9]{1,18})(?:\||$)")
_SUBJECTS = ("nsubj", "csubj")
# What a nominal has only as the predicate of a clause: "[Ana is now] the doctor who came".
_OF_CLAUSE = frozenset(
    "advcl advmod aux conj cop csubj discourse dislocated expl mark nsubj obl parataxis "  # noqa: SIM905
    "vocative".split()
)
_OF_VERB = frozenset(("compound", "fixed", "flat", "expl:pv", "obj:lvc"))
_OF_NOMINAL = frozenset(("amod", "case", "clf", "det", "nmod", "nummod"))


def linked(nodes: Iterable[Node], ranges: tuple[Range, ...]) -> tuple[Node, ...]:
    """The nodes, each of which now knows its sentence. One that is in another is copied."""
    nodes = tuple(nodes)
    sentence = Phrases(tuple(map(_values, nodes)), ranges)
    own = (Node(*_values(node)) if hasattr(node, "_sentence") else node for node in nodes)
    return tuple(map(sentence.link, own))


class Phrases:
    """It keeps the nodes' values and not the nodes, so that a graph is no reference cycle."""

    def __init__(self, rows: tuple[tuple, ...], ranges: tuple[Range, ...]) -> None:
        self._rows, self._ranges = rows, ranges

    def link(self, node: Node) -> Node:
        object.__setattr__(node, "_sentence", self)
        return node

    def phrase(self, node_id: str, heads: Collection[str], unbroken: bool) -> Phrase:
        node = self._nodes[node_id]
        heads = set(heads or (dep.head for dep in node.deps)) - {ROOT}
        children, is_sentence = self._own_children(node, heads)
        left_out = {child.id for child in self._children[node.id]} - {c.id for c in children}
        found = {node.id: node}
        for child in children:
            if child.id not in found and child.id not in left_out:
                found[child.id] = child
                children += self._children[child.id]
        nodes = sorted(found.values(), key=lambda other: id_order(other.id))
        if unbroken:
            nodes = self._stretch(node, nodes)
        return self.spelled(nodes if is_sentence else _trimmed(nodes, node))

    def predicate(self, node_id: str) -> Phrase:
        node = self._nodes[node_id]
        parts = _OF_VERB if node.upos == "VERB" else _OF_VERB | _OF_NOMINAL
        children = [c for c in self._children[node_id] if {c.deprel, relation_of(c)} & parts]
        found = {own.id: own for own in (node, *children)}
        for child in children if node.upos != "VERB" else ():
            found |= {own.id: own for own in self.phrase(child.id, (), False)}
        return self.spelled(sorted(found.values(), key=lambda own: id_order(own.id)))

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        return {row[0]: Node(*row) for row in self._rows}

    @cached_property
    def _children(self) -> dict[str, list[Node]]:
        """By the basic tree. An empty node is not in it, and has its enhanced dependents."""
        children = defaultdict(list)
        for node in self._nodes.values():
            if not node.is_empty:
                for head in {str(node.head), *(dep.head for dep in node.deps if "." in dep.head)}:
                    children[head].append(node)
        return children

    @cached_property
    def _tokens(self) -> dict[int, Range]:
        return {word: span for span in self._ranges for word in range(span.first, span.last + 1)}

    def _own_children(self, node: Node, heads: set[str]) -> tuple[list[Node], bool]:
        """The children in its phrase as a dependent of `heads`, and if that is the sentence."""
        children = self._children[node.id]
        paths = [self._path_up(head) for head in heads]
        # A noun's enhanced head lies below it when it is an argument of its own relative clause.
        governing = {step for path in paths if node.id in path for step in path}
        relation, relations = relation_of(node), set(map(relation_of, children))
        left_out = {"cc"} if node.is_empty else {"orphan"}
        if relation == "conj":
            left_out.add("cc")
        if governing and relations & {"cop", *_SUBJECTS}:
            left_out |= _OF_CLAUSE
        # Its preposition marks its role in another clause: "with [the man] who left".
        roles = {universal(dep.label) for dep in node.deps if dep.head in heads}
        is_controller = roles == {"nsubj"} and relation in ("obj", "iobj", "obl")
        if is_controller or (governing and all(node.id in path for path in paths)):
            left_out.add("case")

        def is_own(child: Node) -> bool:
            shared = {dep.head for dep in child.deps} & heads
            is_sibling = relation_of(child) == "conj" or any("." in head for head in shared)
            in_clause = child.id in governing or (node.is_empty and child.id in heads)
            return not (in_clause or (shared and is_sibling) or relation_of(child) in left_out)

        return list(filter(is_own, children)), node.head == 0 and not governing

    def _path_up(self, node_id: str) -> set[str]:
        path: set[str] = set()
        while node_id in self._nodes and node_id not in path:
            path.add(node_id)
            node = self._nodes[node_id]
            node_id = node.deps[0].head if node.is_empty and node.deps else str(node.head)
        return path

    def _stretch(self, node: Node, nodes: list[Node]) -> list[Node]:
        """The words around the node that nothing but punctuation keeps apart, with that."""
        own = {int(word.id) for word in nodes if not word.is_empty}
        if not own:
            return nodes
        ends = [min(own) if node.is_empty else int(node.id)] * 2
        for side, step in enumerate((-1, 1)):
            i = ends[side]
            while (word := self._nodes.get(str(i))) and (i in own or _is_punctuation(word)):
                ends[side] = i if i in own else ends[side]
                i += step
        return [self._nodes[str(i)] for i in range(ends[0], ends[1] + 1)]

    def spelled(self, nodes: Sequence[Node]) -> Phrase:
        words = {int(node.id): node for node in nodes if not node.is_empty}
        parts: list[str] = []
        for i, word in words.items():
            token = self._tokens.get(i)
            ending = token if token and i == token.last else word
            is_whole = token and all(other in words for other in range(token.first, token.last + 1))
            if ending is token or not is_whole:
                gap = " " * space_after(ending) if i + 1 in words else " … "
                parts += [ending.form if is_whole else word.form, gap]
        phrase = Phrase(self.link(Node(*_values(node))) for node in nodes)
        phrase.text = "".join(parts[:-1])
        if words:
            phrase.start_char = self._offsets(words[min(words)])[0]
            phrase.end_char = self._offsets(words[max(words)])[1]
        return phrase

    def _offsets(self, word: Node) -> tuple[int, int] | tuple[None, None]:
        if word.token is not None:
            return word.token.idx, word.token.idx + len(word.token)
        for written in (word, self._tokens.get(int(word.id))):
            if written and (match := _TOKEN_RANGE.search(written.misc or "")):
                return int(match[1]), int(match[2])
        return None, None


def _is_punctuation(node: Node) -> bool:
    return node.deprel == "punct"


def _trimmed(nodes: list[Node], head: Node) -> list[Node]:
    """Without the punctuation at either end, but for quotes and brackets that come in pairs."""
    for end in (0, -1):
        while nodes[end] is not head and _is_punctuation(nodes[end]) and len(nodes) > 1:
            kind = _enclosing(nodes[end])
            if kind and sum(_enclosing(node) == kind for node in nodes) % 2 == 0:
                break
            del nodes[end]
    return nodes


def _enclosing(node: Node) -> str | None:
    if not _is_punctuation(node) or not node.form:
        return None
    mark = node.form[0]
    if mark in "'`" or "QUOTATION" in unicodedata.name(mark, ""):
        return "quote"
    return "bracket" if unicodedata.category(mark) in ("Ps", "Pe") else None
