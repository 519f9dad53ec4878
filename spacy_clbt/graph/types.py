"""The one graph type: gold data, predictions, CoNLL-U and scoring all use it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from conllu.parser import parse_comment_line

if TYPE_CHECKING:
    from networkx import MultiDiGraph
    from spacy.tokens import Token

ROOT = "0"


class Dep(NamedTuple):
    """An entry of the DEPS column: an enhanced arc as its dependent sees it."""

    head: str
    label: str
    probability: float | None = None


@dataclass(frozen=True, slots=True)
class Node:
    """A syntactic word or an empty node, with its CoNLL-U columns. `_` reads as None.

    `head`, `deprel` and `head_probability` describe its arc in the basic tree.
    """

    id: str
    form: str
    lemma: str | None = None
    upos: str | None = None
    xpos: str | None = None
    feats: str | None = None
    head: int | None = None
    deprel: str | None = None
    deps: tuple[Dep, ...] = ()
    misc: str | None = None
    head_probability: float | None = None
    token: Token | None = field(default=None, compare=False)
    # Where the sentence starts in its Doc. Ids repeat, so this tells two sentences' nodes apart.
    _sent_start: int = 0

    @property
    def is_empty(self) -> bool:
        return "." in self.id

    def __repr__(self) -> str:
        return f"Node({self.id} {self.form})"


class Arc(NamedTuple):
    """An enhanced arc. `head` is None for the root, and `probability` for gold data."""

    head: Node | None
    dependent: Node
    label: str
    probability: float | None = None


class Range(NamedTuple):
    """A multiword token: words `first` to `last` are written as `form`."""

    first: int
    last: int
    form: str
    misc: str | None = None
    # LEMMA to DEPS. Treebanks put Typo=Yes among them.
    columns: tuple[str, ...] = ("_",) * 7


class SurfaceToken(NamedTuple):
    """A token in UD's sense: a multiword token, or a word that is in none."""

    form: str
    words: tuple[Node, ...]
    space_after: bool


@dataclass(frozen=True)
class Graph:
    """One sentence: its words and empty nodes, its basic tree and its enhanced graph."""

    nodes: tuple[Node, ...]
    ranges: tuple[Range, ...] = ()
    comments: tuple[str, ...] = ()

    @cached_property
    def words(self) -> tuple[Node, ...]:
        """The nodes that are not empty. Word `i` is `words[i - 1]`."""
        return tuple(node for node in self.nodes if not node.is_empty)

    @cached_property
    def arcs(self) -> tuple[Arc, ...]:
        by_id = {node.id: node for node in self.nodes}
        return tuple(
            Arc(by_id.get(dep.head), node, dep.label, dep.probability)
            for node in self.nodes
            for dep in node.deps
        )

    @property
    def sents(self) -> tuple[Graph, ...]:
        return (self,)

    @property
    def text(self) -> str:
        """The sentence as its tokens spell it."""
        parts = (token.form + " " * token.space_after for token in surface_tokens(self))
        return "".join(parts).rstrip()

    @property
    def metadata(self) -> dict[str, str | None]:
        """The `# key = value` comments."""
        return dict(pair for line in self.comments for pair in parse_comment_line(line))

    # The modules that these three call on import this one.
    def to_json(self) -> dict[str, Any]:
        """The sentence as plain values, for `json.dumps`."""
        from .export import to_json

        return to_json(self, self.nodes)

    def to_networkx(self) -> MultiDiGraph:
        """The enhanced graph, with nodes under their ids. The root is "0"."""
        from .export import to_networkx

        return to_networkx([(self, self.nodes)], lambda sentence, node_id: node_id)

    def _repr_html_(self) -> str:
        from .page import notebook_html

        return notebook_html(self.sents)


def surface_tokens(graph: Graph) -> Iterator[SurfaceToken]:
    ranges = {span.first: span for span in graph.ranges}
    done = 0
    while done < len(graph.words):
        span = ranges.get(done + 1)
        words = graph.words[done : span.last if span else done + 1]
        written = span or words[0]
        space_after = not written.misc or "SpaceAfter=No" not in written.misc.split("|")
        yield SurfaceToken(written.form, words, space_after)
        done += len(words)


def has_tree(graph: Graph) -> bool:
    return all(word.head is not None for word in graph.words)


def has_enhanced_graph(graph: Graph) -> bool:
    """Whether DEPS is filled throughout. A partly filled column is no graph to learn from."""
    return all(node.deps for node in graph.nodes)


def has_enhanced_graphs(treebank: Sequence[Graph]) -> bool:
    """Whether ELAS means anything on a treebank. Many leave DEPS empty, or nearly so."""
    return 2 * sum(map(has_enhanced_graph, treebank)) > len(treebank)


def as_column(value: str | None) -> str | None:
    """The value as it reads back from CoNLL-U, where `_` means that there is none."""
    return None if value in ("", "_") else value


def id_order(node_id: str) -> tuple[int, int]:
    word, _, empty = node_id.partition(".")
    return int(word), int(empty or 0)


def with_deps(node: Node, deps: Iterable[Dep]) -> Node:
    """The node with these arcs, in order. It takes half as long as `dataclasses.replace`."""
    if (ordered := sort_deps(deps)) == node.deps:
        return node
    columns = (node.id, node.form, node.lemma, node.upos, node.xpos, node.feats, node.head)
    rest = (node.misc, node.head_probability, node.token, node._sent_start)
    return Node(*columns, node.deprel, ordered, *rest)


def sort_deps(deps: Iterable[Dep]) -> tuple[Dep, ...]:
    """Order arcs as CoNLL-U requires, and keep one of each."""
    if len(deps := tuple(deps)) < 2:
        return deps
    unique = {(id_order(dep.head), dep.label): dep for dep in deps}
    return tuple(unique[key] for key in sorted(unique))


def universal(label: str) -> str:
    return label.partition(":")[0]


def relation_of(word: Node) -> str:
    """The universal part of a word's basic label, or "" if it has none."""
    return universal(word.deprel or "")
