"""A sentence as users, CoNLL-U and the scorer see it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from conllu.parser import parse_comment_line

from .export import to_json, to_networkx
from .name_tags import without_name_tag
from .nodes import Arc, Node, Range, space_after
from .phrases import linked

if TYPE_CHECKING:
    from networkx import MultiDiGraph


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "nodes", linked(self.nodes, self.ranges))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({field.name: state[field.name] for field in fields(self)})
        self.__post_init__()

    @cached_property
    def words(self) -> tuple[Node, ...]:
        """The nodes that are not empty. Word `i` is `words[i - 1]`."""
        return tuple(node for node in self.nodes if not node.is_empty)

    @cached_property
    def arcs(self) -> tuple[Arc, ...]:
        by_id = {node.id: node for node in self.nodes}
        return tuple(Arc(by_id.get(d.head), node, *d[1:]) for node in self.nodes for d in node.deps)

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

    def to_json(self) -> dict[str, Any]:
        """The sentence as plain values, for `json.dumps`."""
        return to_json(self.text, self.metadata, self.nodes, self.ranges)

    def to_networkx(self) -> MultiDiGraph:
        """The enhanced graph, with nodes under their ids. The root is "0"."""
        return to_networkx([(self.nodes, self.nodes)], lambda sentence, node_id: node_id)


def surface_tokens(graph: Graph) -> Iterator[SurfaceToken]:
    ranges = {span.first: span for span in graph.ranges}
    done = 0
    while done < len(graph.words):
        span = ranges.get(done + 1)
        words = graph.words[done : span.last if span else done + 1]
        written = span or words[0]
        yield SurfaceToken(written.form, words, space_after(written))
        done += len(words)


def has_tree(graph: Graph) -> bool:
    return all(word.head is not None for word in graph.words)


def has_enhanced_graph(graph: Graph) -> bool:
    """Whether DEPS is filled throughout. A partly filled column is no graph to learn from."""
    return all(node.deps for node in graph.nodes)


def has_enhanced_graphs(treebank: Sequence[Graph]) -> bool:
    """Whether ELAS means anything on a treebank. Many leave DEPS empty, or nearly so."""
    return 2 * sum(map(has_enhanced_graph, treebank)) > len(treebank)


def words_only(graph: Graph, upos: bool = False) -> Graph:
    """The sentence as a parser may see it when it is given gold words, or those and their UPOS."""
    words = (
        Node(w.id, w.form, upos=w.upos if upos else None, misc=without_name_tag(w.misc))
        for w in graph.words
    )
    return Graph(tuple(words), graph.ranges)
