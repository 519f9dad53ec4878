"""Lossless CoNLL-U. Columns stay as they are written; only the structure is checked."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from conllu.exceptions import ParseException
from conllu.parser import parse_id_value

from ..errors import ClbtError
from ..files import display_name, read_lines, read_numbered_lines, uncompressed
from .graph import Graph
from .nodes import ROOT, Dep, Node, Range, as_column

_SENT_ID = re.compile(r"#\s*sent_id\s*=\s*(.*\S)")
_parse_id = lru_cache(maxsize=4096)(parse_id_value)

_Numbered = tuple[int, str]


class _LineError(Exception):
    """Its arguments are the line's number and the cause."""


def read_conllu(path: str | Path | None, encoding: str | None = None) -> Iterator[Graph]:
    """Stream the sentences of a file, or of standard input."""
    path = None if path is None else Path(path)
    return _parse_lines(read_lines(path, encoding), display_name(path))


def parse_conllu(text: str, source: str = "CoNLL-U text", first_line: int = 1) -> list[Graph]:
    return list(_parse_lines(text.split("\n"), source, first_line))


def format_conllu(graph: Graph) -> str:
    """One sentence, with the blank line that ends it."""
    ranges = {str(span.first): span for span in graph.ranges}
    lines = list(graph.comments)
    for node in graph.nodes:
        if span := ranges.get(node.id):
            row = (f"{span.first}-{span.last}", span.form, *span.columns, span.misc or "_")
            lines.append("\t".join(row))
        head = None if node.head is None else str(node.head)
        deps = "|".join([f"{dep.head}:{dep.label}" for dep in node.deps])
        tags = (node.lemma, node.upos, node.xpos, node.feats)
        columns = (node.id, node.form, *tags, head, node.deprel, deps, node.misc)
        lines.append("\t".join([column or "_" for column in columns]))
    return "\n".join(lines) + "\n\n"


def read_sentence_ids(path: Path, encoding: str | None) -> Iterator[str]:
    lines = read_numbered_lines(path, encoding)
    return (match[1] for line in lines if (match := _SENT_ID.match(line.text)))


def _parse_lines(lines: Iterable[str], source: str, first_line: int = 1) -> Iterator[Graph]:
    for block in sentence_blocks(lines, first_line):
        try:
            yield _parse_sentence(block)
        except _LineError as error:
            ids = [match[1] for _, line in block if (match := _SENT_ID.match(line))]
            sentence = f" (sent_id {ids[0]})" if ids else ""
            raise ClbtError(f"{source}, line {error.args[0]}{sentence}: {error.args[1]}") from None


def sentence_blocks(lines: Iterable[str], first_line: int = 1) -> Iterator[list[_Numbered]]:
    """Group numbered lines into sentences. Comments that stand alone join the next sentence."""
    block: list[_Numbered] = []
    for number, line in enumerate(lines, first_line):
        if line and not line.isspace():
            block.append((number, line.rstrip("\r\n")))
        elif block and not block[-1][1].startswith("#"):
            yield block
            block = []
    if block:
        yield block


def _parse_sentence(block: list[_Numbered]) -> Graph:
    comments: list[str] = []
    nodes: dict[int, Node] = {}  # by line number
    ranges: dict[int, Range] = {}
    words = empties = covered = 0
    for number, line in block:
        if line.startswith("#"):
            if nodes or ranges:
                raise _LineError(number, "a comment is inside a sentence. Is a blank line missing?")
            comments.append(line)
            continue
        columns = _split_columns(number, line)
        try:
            parsed_id = _parse_id(columns[0])
        except ParseException:
            parsed_id = None
        if parsed_id == words + 1:
            words, empties = words + 1, 0
            nodes[number] = _parse_node(number, columns)
        elif parsed_id == (words, ".", empties + 1):
            empties += 1
            nodes[number] = _parse_node(number, columns)
        elif type(parsed_id) is tuple and parsed_id[:2] == (words + 1, "-") and covered <= words:
            covered = parsed_id[2]
            misc = as_column(columns[9])
            ranges[number] = Range(words + 1, covered, columns[1], misc, tuple(columns[2:9]))
        else:
            raise _LineError(number, f"the ID is {columns[0]!r}, but word {words + 1} comes next.")
    if not words:
        raise _LineError(block[-1][0], "the sentence has no words.")
    if covered > words:
        cause = f"the range ends at word {covered}, but the sentence has {words} words."
        raise _LineError(max(ranges), cause)
    _check_heads(nodes, words)
    return Graph(tuple(nodes.values()), tuple(ranges.values()), tuple(comments))


def _split_columns(number: int, line: str) -> list[str]:
    columns = line.rstrip().split("\t")
    if len(columns) != 10:
        # With exactly ten fields, spaces can only have stood for tabs.
        if len(spaced := line.split()) == 10 and len(columns) < 9:
            return spaced
        cause = f"a CoNLL-U line has 10 columns separated by tabs, but this has {len(columns)}."
        raise _LineError(number, cause)
    if not all(columns) or columns[1].isspace():
        column = [column.strip() for column in columns].index("") + 1
        raise _LineError(number, f"column {column} is empty. Write _ for a missing value.")
    return columns


def _parse_node(number: int, columns: list[str]) -> Node:
    node_id, form = columns[:2]
    lemma, upos, xpos, feats, head, deprel, deps, misc = map(as_column, columns[2:])
    if head is not None and not head.isdecimal():
        raise _LineError(number, f"word {node_id} has head {head!r}, which is not a word's number.")
    arcs = []
    for entry in deps.split("|") if deps else ():
        arc_head, _, label = entry.partition(":")
        if not label:
            raise _LineError(number, f"DEPS has {entry!r}, where head:label is needed.")
        arcs.append(Dep(arc_head, label))
    basic_head = None if head is None else int(head)
    return Node(node_id, form, lemma, upos, xpos, feats, basic_head, deprel, tuple(arcs), misc)


def _check_heads(nodes: dict[int, Node], words: int) -> None:
    ids = {ROOT, *(node.id for node in nodes.values())}
    heads = {int(node.id): node.head for node in nodes.values() if not node.is_empty}
    for number, node in nodes.items():
        if node.head is not None and node.head > words:
            cause = f"word {node.id} has head {node.head}, but the sentence has {words} words."
            raise _LineError(number, cause)
        for dep in node.deps:
            if dep.head not in ids:
                cause = f"node {node.id} has head {dep.head} in DEPS, but there is no such node."
                raise _LineError(number, cause)
    first_reached_from: dict[int, int] = {}
    for start in heads:
        word: int | None = start
        while word and word not in first_reached_from:
            first_reached_from[word] = start
            word = heads[word]
        if word and first_reached_from[word] == start:
            number = next(number for number, node in nodes.items() if node.id == str(word))
            raise _LineError(number, f"word {word} is on a cycle in the basic tree.")


def is_conllu(path: Path) -> bool:
    """Whether a file's name says that it is CoNLL-U."""
    return uncompressed(path).suffix.lower() in (".conllu", ".conll", ".conllup", ".conllx")
