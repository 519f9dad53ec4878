"""Reading corrected parses, from files or from memory."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from spacy import Vocab
from spacy.tokens import Doc, DocBin

from ..errors import ClbtError, warn
from ..files import display_name
from ..pipeline.doc.attributes import top_words
from ..pipeline.doc.conversion import read_graphs
from ..pipeline.doc.storage import Sentence, load_sentences, stored_keys
from ..pipeline.doc.trees import annotated_graphs
from ..ud import Graph, Node, has_tree, parse_conllu
from ..ud.conllu import format_treebank
from ..ud.contradictions import find_contradictions, tree_only
from .corpus import treebank_paths

_Part = str | os.PathLike[str] | Graph | Doc | DocBin
TreebankLike = _Part | Iterable[_Part]
_NAMED = 5  # contradictions in a warning


@dataclass
class Corrections:
    """The sentences of a treebank, and where they came from."""

    graphs: list[Graph] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # of each graph, for messages
    files: list[Path] = field(default_factory=list)
    other_sources: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, treebank: TreebankLike, name: str, encoding: str | None) -> "Corrections":
        """`name` stands for what is in memory."""
        found = cls()
        in_memory: list[Graph] = []
        is_single = isinstance(treebank, Doc) or not isinstance(treebank, Iterable)
        for part in [treebank] if is_single or isinstance(treebank, str) else treebank:  # type: ignore[union-attr]
            if not isinstance(part, str | os.PathLike):
                in_memory += _graphs_of(part, name)
            elif str(part) == "-":
                found.other_sources.append(display_name(None))
                found._add(read_graphs(None, encoding), display_name(None))
            else:
                for path in treebank_paths(_checked_path(part, name)):
                    found.files.append(path)
                    found._add(read_graphs(path, encoding), str(path))
        if in_memory:
            found.other_sources.append(name)
            # Through CoNLL-U, a graph gets the checks that a file gets.
            found._add(parse_conllu("".join(format_treebank(in_memory)), name), name)
        if not any(map(has_tree, found.graphs)):
            names = ", ".join([*map(str, found.files), *found.other_sources]) or name
            raise ClbtError(f"There is no sentence with a dependency tree in {names}.")
        return found

    def without_stale_graphs(self, consequence: str) -> list[Graph]:
        """Where DEPS contradicts the tree, only the tree is left, and a warning says so."""
        if stale := find_contradictions(self.graphs):
            lines = [f"{self.places[i]}: {_describe(word)}" for i, word in stale.items()]
            lines[_NAMED:] = [f"and {len(lines) - _NAMED:,} more"] * (len(lines) > _NAMED)
            summary = (
                f"DEPS contradicts HEAD or DEPREL in {len(stale):,} of {len(self.graphs):,} "
                f"sentences, so {consequence}. Correct DEPS too, or set it to _."
            )
            warn("\n  ".join([summary, *lines]))
        return [tree_only(graph) if i in stale else graph for i, graph in enumerate(self.graphs)]

    def _add(self, graphs: Iterable[Graph], source: str) -> None:
        for number, graph in enumerate(graphs, 1):
            name = graph.metadata.get("sent_id")
            self.graphs.append(graph)
            self.places.append(
                f"{source}, " + (f"sent_id {name}" if name else f"sentence {number}")
            )


def _describe(word: Node) -> str:
    deps = "|".join(f"{dep.head}:{dep.label}" for dep in word.deps)
    return f"word {word.id} {word.form!r} is {word.head}:{word.deprel}, but DEPS has {deps}"


def _checked_path(path: str | os.PathLike[str], name: str) -> Path:
    if isinstance(path, str) and "\n" in path:
        raise ClbtError(f"A string in {name} is a path, not CoNLL-U text. Save the text first.")
    return Path(path)


def _graphs_of(part: object, name: str) -> Iterator[Graph]:
    if isinstance(part, Graph):
        yield part
    elif isinstance(part, DocBin):
        for doc in part.get_docs(Vocab()):
            yield from _graphs_of(doc, name)
    elif not isinstance(part, Doc):
        raise ClbtError(f"{name} may hold paths, Graphs and Docs, not a {type(part).__name__}.")
    elif stored_keys(part):
        yield from (_with_token_arcs(part, sentence) for sentence in load_sentences(part))
    else:
        yield from annotated_graphs(part)


def _with_token_arcs(doc: Doc, sentence: Sentence) -> Graph:
    """The stored graph, with any `token.head` and `token.dep_` that was corrected after parsing."""
    graph, tokens = sentence.analysis.to_graph(), sentence.token_of_word
    rows = top_words([word.head for word in graph.words], tokens)
    corrected = {}
    for i, row in rows.items() if has_tree(graph) else ():
        word, token = graph.words[row], doc[i]
        if not token.dep or token.head.i not in rows:
            continue
        if token.head == token:
            corrected[word.id] = replace(word, head=0, deprel="root")
        elif word.head and tokens[word.head - 1] == token.head.i:
            corrected[word.id] = replace(word, deprel=token.dep_)
        else:
            corrected[word.id] = replace(word, head=rows[token.head.i] + 1, deprel=token.dep_)
    return replace(graph, nodes=tuple(corrected.get(node.id, node) for node in graph.nodes))
