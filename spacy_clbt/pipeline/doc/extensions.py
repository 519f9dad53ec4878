"""The extensions, and the graphs that `._.dep_graph`, `._.conllu` and `._.heads` show."""

from dataclasses import dataclass
from itertools import repeat
from typing import TYPE_CHECKING, Any

from spacy.tokens import Doc, Span, Token

from ...errors import ClbtError
from ...render.page import notebook_html
from ...ud import Analysis, Arc, Graph, Node, id_order
from ...ud.export import to_json, to_networkx
from ...ud.numbering import format_valid_conllu
from .language import confidence_of, give_language, language_of
from .storage import Sentence, content_tokens, load_sentence, load_sentences

if TYPE_CHECKING:
    from networkx import MultiDiGraph


@dataclass(frozen=True)
class GraphView:
    """The nodes of a Doc or Span and the enhanced arcs that end in them.

    `sents` has the whole graph of each sentence that it reaches into.
    """

    nodes: tuple[Node, ...]
    arcs: tuple[Arc, ...]
    sents: tuple[Graph, ...]

    def to_json(self) -> dict[str, Any]:
        """The sentences as plain values, for `json.dumps`."""
        sentences = zip(self.sents, self._own_nodes(), strict=True)
        return {"sents": [to_json(g.text, g.metadata, own, g.ranges) for g, own in sentences]}

    def to_networkx(self) -> "MultiDiGraph":
        """The enhanced graph, with nodes under (sentence number, id). The roots have id "0"."""
        sentences = zip((graph.nodes for graph in self.sents), self._own_nodes(), strict=True)
        return to_networkx(sentences, lambda sentence, node_id: (sentence, node_id))

    def _repr_html_(self) -> str:
        return notebook_html(self.sents)

    def _own_nodes(self) -> list[list[Node]]:
        own = set(self.nodes)
        return [[node for node in graph.nodes if node in own] for graph in self.sents]


def install_extensions() -> None:
    # Pictures are drawn from graphs, so a Graph cannot import them.
    Graph._repr_html_ = GraphView._repr_html_  # type: ignore[attr-defined]
    Doc.set_extension("dep_graph", getter=_doc_graph, force=True)
    Doc.set_extension("conllu", getter=_doc_conllu, force=True)
    Doc.set_extension("confidence", getter=confidence_of, force=True)
    Doc.set_extension("language", getter=language_of, setter=give_language, force=True)
    Span.set_extension("dep_graph", getter=_span_graph, force=True)
    Token.set_extension("heads", getter=_token_heads, force=True)


def _doc_graph(doc: Doc) -> GraphView:
    graphs = tuple(_with_tokens(doc, sentence) for sentence in load_sentences(doc))
    nodes = tuple(node for graph in graphs for node in graph.nodes)
    return GraphView(nodes, tuple(arc for graph in graphs for arc in graph.arcs), graphs)


def _span_graph(span: Span) -> GraphView:
    graphs, nodes, arcs = [], [], []
    done = span.start
    for token in content_tokens(span):
        if token.i >= done:
            whole = token.sent if span.doc.has_annotation("SENT_START") else span.doc[:]
            sentence = load_sentence(content_tokens(whole))
            done = sentence.tokens[-1] + 1
            graph = _with_tokens(span.doc, sentence)
            inside = {n.id for n in graph.nodes if span.start <= _place(sentence, n.id) < span.end}
            graphs.append(graph)
            nodes += [node for node in graph.nodes if node.id in inside]
            arcs += [arc for arc in graph.arcs if arc.dependent.id in inside]
    return GraphView(tuple(nodes), tuple(arcs), tuple(graphs))


def _token_heads(token: Token) -> tuple[Arc, ...]:
    arcs = _span_graph(token.doc[token.i : token.i + 1]).arcs
    return tuple(arc for arc in arcs if not arc.dependent.is_empty)


def _doc_conllu(doc: Doc) -> str:
    return "".join(format_valid_conllu(_parsed(s).to_graph() for s in load_sentences(doc)))


def _place(sentence: Sentence, node: str) -> int:
    """The index of a node's token. An empty node goes with the word that it follows."""
    word = max(id_order(node)[0], 1)
    return sentence.tokens[sentence.word_tokens[word - 1]]


def _with_tokens(doc: Doc, sentence: Sentence) -> Graph:
    nodes = _parsed(sentence)
    tokens = [None if "." in node else doc[_place(sentence, node)] for node in nodes.id]
    return nodes.to_graph(tokens, repeat(sentence.tokens[0]))


def _parsed(sentence: Sentence) -> Analysis:
    if None in sentence.analysis.words.head:
        raise ClbtError("This Doc has words but no dependency graph: dep_graph has not parsed it.")
    return sentence.analysis
