"""Reading corrected parses, from files or from memory."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy import Vocab
from spacy.tokens import Doc, DocBin

from ...errors import ClbtError, warn
from ...files import display_name, read_lines
from ...ud import Graph, Node, has_tree
from ...ud.conllu import format_treebank, read_to_learn
from ...ud.contradictions import find_contradictions, tree_only
from ..doc.conversion import is_docbin, read_docbin
from ..doc.trees import annotated_graphs
from .corpus import treebank_paths

_Part = str | os.PathLike[str] | Graph | Doc | DocBin
TreebankLike = _Part | Iterable[_Part]
_NAMED = 5  # contradictions in a warning


class Corrections:
    """The sentences of a treebank, and where they came from. `name` is for those in memory."""

    def __init__(self, treebank: TreebankLike, name: str, encoding: str | None) -> None:
        self.graphs: list[Graph] = []
        self.places: list[str] = []  # of each graph, for messages
        self.files: list[Path] = []
        self.other_sources: list[str] = []
        in_memory: list[Graph] = []
        is_single = isinstance(treebank, Doc | str) or not isinstance(treebank, Iterable)
        for part in [treebank] if is_single else treebank:  # type: ignore[union-attr]
            if not isinstance(part, str | os.PathLike):
                in_memory += _graphs_of(part, name)
            elif str(part) == "-":
                self.other_sources.append(display_name(None))
                self._add(read_lines(None, encoding), display_name(None))
            elif isinstance(part, str) and "\n" in part:
                raise ClbtError(
                    f"A string in {name} is a path, not CoNLL-U text. Save the text first."
                )
            else:
                for path in treebank_paths(Path(part)):
                    self.files.append(path)
                    is_text = not is_docbin(path)
                    lines = read_lines(path, encoding) if is_text else _lines(read_docbin(path))
                    self._add(lines, str(path))
        if in_memory:
            self.other_sources.append(name)
            self._add(_lines(in_memory), name)
        if not any(map(has_tree, self.graphs)):
            names = ", ".join([*map(str, self.files), *self.other_sources]) or name
            raise ClbtError(f"There is no sentence with a dependency tree in {names}.")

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

    def _add(self, lines: Iterable[str], source: str) -> None:
        for number, graph in enumerate(read_to_learn(lines, source), 1):
            name = graph.metadata.get("sent_id")
            self.graphs.append(graph)
            place = f"sent_id {name}" if name else f"sentence {number}"
            self.places.append(f"{source}, {place}")


def _lines(graphs: Iterable[Graph]) -> list[str]:
    """Through CoNLL-U, a graph gets the checks that a file gets."""
    return "".join(format_treebank(graphs)).split("\n")


def _describe(word: Node) -> str:
    deps = "|".join(f"{dep.head}:{dep.label}" for dep in word.deps)
    return f"word {word.id} {word.form!r} is {word.head}:{word.deprel}, but DEPS has {deps}"


def _graphs_of(part: object, name: str) -> Iterator[Graph]:
    if isinstance(part, Graph):
        yield part
    elif isinstance(part, Doc):
        yield from annotated_graphs(part)
    elif isinstance(part, DocBin):
        for doc in part.get_docs(Vocab()):
            yield from annotated_graphs(doc)
    else:
        raise ClbtError(f"{name} may hold paths, Graphs and Docs, not a {type(part).__name__}.")
