"""Lossless CoNLL-U. Columns stay as they are written; only the structure is checked."""

import re
import reprlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from conllu.exceptions import ParseException
from conllu.parser import parse_id_value

from ..errors import ClbtError
from ..files import display_name, read_lines, uncompressed
from ..files.reading import MAX_LINE, read_numbered_lines
from .conllu_plus import USUAL, Columns, Headers, extra_columns
from .graph import Graph
from .nodes import ROOT, Dep, Node, Range, as_column
from .rules import TAGS, unknown_label

MAX_WORDS = 10_000
# Of one sentence, with its comments, multiword tokens and empty nodes.
MAX_LINES, MAX_CHARACTERS = 3 * MAX_WORDS, MAX_LINE
_MAX_DIGITS = len(str(MAX_WORDS))
_MAX_COLUMNS = 100
_SUFFIXES = (".conllu", ".conll", ".conllx", ".conllup", ".cupt")
_SENT_ID = re.compile(r"#\s*+sent_id\s*+=\s*+(.*\S)")
_TEXT = re.compile(r"#\s*+text\s*+=\s*+(.*\S)")
_shown = reprlib.repr  # A value that is at fault may be of any length.
_parse_id = lru_cache(maxsize=4096)(parse_id_value)

_Numbered = tuple[int, str]


class _LineError(Exception):
    """Its arguments are the line's number and the cause."""


def read_conllu(path: str | Path | None, encoding: str | None = None) -> Iterator[Graph]:
    """Stream the sentences of a file, or of standard input."""
    path = None if path is None else Path(path)
    return _parse_lines(read_lines(path, encoding), display_name(path))


def read_to_learn(lines: Iterable[str], source: str) -> Iterator[Graph]:
    """Also refuse a tag, relation or feature that UD does not allow, as it would be learned."""
    return _parse_lines(lines, source, check_labels=True)


def parse_conllu(text: str, source: str = "CoNLL-U text", first_line: int = 1) -> list[Graph]:
    return list(_parse_lines(text.split("\n"), source, first_line))


def format_conllu(graph: Graph) -> str:
    """One sentence, with the blank line that ends it."""
    return "".join([f"{comment}\n" for comment in graph.comments]) + format_rows(graph)


def format_treebank(graphs: Iterable[Graph]) -> Iterator[str]:
    """The sentences of one file, in which CoNLL-U Plus names its columns only once."""
    headers = Headers()
    for graph in graphs:
        columns, comments = format_comments(graph)
        yield headers.before(columns, comments) + comments + format_rows(graph)


def format_comments(graph: Graph) -> tuple[Columns | None, str]:
    """The columns, if there are extra ones, and the comments but for the one that names those."""
    columns = extra_columns(graph.comments)
    kept = (line for line in graph.comments if not (columns and Columns.named_by(line)))
    return columns, "".join([f"{line}\n" for line in kept])


def format_rows(graph: Graph) -> str:
    ranges = {str(span.first): span for span in graph.ranges}
    lines = []
    for node in graph.nodes:
        if span := ranges.get(node.id):
            row = (f"{span.first}-{span.last}", span.form, *span.columns, span.misc or "_")
            lines.append("\t".join(row))
        head = None if node.head is None else str(node.head)
        deps = "|".join([f"{dep.head}:{dep.label}" for dep in node.deps])
        tags = (node.lemma, node.upos, node.xpos, node.feats)
        columns = (node.id, node.form, *tags, head, node.deprel, deps, node.misc)
        lines.append("\t".join([column or "_" for column in columns]))
    if plus := extra_columns(graph.comments):
        lines = list(map(plus.from_usual, lines))
    return "\n".join(lines) + "\n\n"


def read_sentence_ids(path: Path, encoding: str | None) -> Iterator[str]:
    lines = read_numbered_lines(path, encoding)
    return (match[1] for line in lines if (match := _SENT_ID.match(line.text)))


def _parse_lines(
    lines: Iterable[str], source: str, first_line: int = 1, check_labels: bool = False
) -> Iterator[Graph]:
    for block in sentence_blocks(lines, first_line):
        try:
            yield _parse_sentence(block, check_labels)
        except _LineError as error:
            ids = [match[1] for _, line in block if (match := _SENT_ID.match(line))]
            sentence = f" (sent_id {ids[0][:200]})" if ids else ""
            raise ClbtError(f"{source}, line {error.args[0]}{sentence}: {error.args[1]}") from None


def sentence_blocks(lines: Iterable[str], first_line: int = 1) -> Iterator[list[_Numbered]]:
    """Group numbered lines into sentences, each of which can be parsed apart from the others.

    Comments that stand alone join the next sentence. In CoNLL-U Plus, the line that names the
    columns is repeated in place of the blank line before a sentence. A sentence that is over a
    limit comes at once, with just enough lines to be refused, and the rest of it is not kept.
    """
    block: list[_Numbered] = []
    header, size, skipping = "", 0, False
    for number, line in enumerate(lines, first_line):
        if not line or line.isspace():
            skipping = False
            if block and not block[-1][1].startswith("#"):
                yield block
                block = []
        elif not skipping:
            line = line.rstrip("\r\n\t")  # A spreadsheet pads a comment to the widest row.
            if line.startswith("#") and (columns := Columns.named_by(line)):
                if block and not block[-1][1].startswith("#"):  # Files were joined with `cat`.
                    yield block
                    block = []
                header = "" if columns.names == USUAL else line
                size = size if block else 0
            elif not block:
                block, size = [(number - 1, header)] * bool(header), len(header)
            block.append((number, line))
            size += len(line)
            if skipping := len(block) > MAX_LINES or size > MAX_CHARACTERS:
                yield block
                block = []
    if not all(Columns.named_by(line) for _, line in block):
        yield block


def _parse_sentence(block: list[_Numbered], check_labels: bool) -> Graph:
    start = next((i for i, (_, line) in enumerate(block) if not line.startswith("#")), len(block))
    comments, layout = _parse_comments(block[:start])
    nodes: dict[int, Node] = {}  # by line number
    ranges: dict[int, Range] = {}
    words = empties = covered = 0
    is_conll_x = not layout and all(_has_phead(line) for _, line in block[start:])
    for number, line in block[start:]:
        if line.startswith("#"):
            raise _LineError(number, "a comment is inside a sentence. Is a blank line missing?")
        columns = _split_columns(number, line, len(layout.names) if layout else len(USUAL))
        if layout:
            columns = layout.to_usual(columns, words + 1)
        elif is_conll_x:
            columns[8:] = "_", "_"
        try:
            parsed_id = _parse_id(columns[0]) if len(columns[0]) <= 2 * _MAX_DIGITS + 1 else None
        except ParseException:
            parsed_id = None
        if parsed_id == words + 1:
            words, empties = words + 1, 0
            _check_limit(number, words, MAX_WORDS, "words")
            nodes[number] = _parse_node(number, columns)
        elif parsed_id == (words, ".", empties + 1):
            empties += 1
            nodes[number] = _parse_node(number, columns)
        elif type(parsed_id) is tuple and parsed_id[:2] == (words + 1, "-") and covered <= words:
            covered = parsed_id[2]
            misc = as_column(columns[9])
            ranges[number] = Range(words + 1, covered, columns[1], misc, tuple(columns[2:9]))
        else:
            cause = f"the ID is {_shown(columns[0])}, but word {words + 1} comes next."
            raise _LineError(number, cause)
    last_line = block[-1][0]
    _check_limit(last_line, len(block), MAX_LINES, "lines")
    _check_limit(last_line, sum([len(line) for _, line in block]), MAX_CHARACTERS, "characters")
    if not words:
        raise _LineError(last_line, "the sentence has no words.")
    if covered > words:
        cause = f"the range ends at word {covered}, but the sentence has {words} words."
        raise _LineError(max(ranges), cause)
    _check_heads(nodes, words)
    if not layout and _has_other_tags(nodes.values(), is_conll_x, comments):
        nodes = {number: _with_xpos(node) for number, node in nodes.items()}
    for number, node in nodes.items():
        if check_labels and (fault := unknown_label(node)):
            raise _LineError(number, f"word {node.id} has {fault}")
    graph = Graph(tuple(nodes.values()), tuple(ranges.values()), tuple(comments))
    _check_whole(graph, last_line)
    return graph


def _check_whole(graph: Graph, last_line: int) -> None:
    """A file that was cut off between two lines shows it only in the sentence's `# text`."""
    for text in (found[1] for line in graph.comments if (found := _TEXT.match(line))):
        if not text.endswith(graph.nodes[-1].form):
            whole, spelled = "".join(text.split()), "".join(graph.text.split())
            if whole != spelled and whole.startswith(spelled):
                rest = _shown(whole[len(spelled) :])
                cause = f"the words end here, but `# text` goes on: {rest}. Is the file cut off?"
                raise _LineError(last_line, f"{cause} If not, correct that comment.")


def _has_other_tags(nodes: Collection[Node], is_conll_x: bool, comments: list[str]) -> bool:
    """CoNLL-X has a treebank's own coarse tags, such as NN, in the place of UPOS."""
    if not (others := sum(node.upos not in TAGS for node in nodes if node.upos)):
        return False
    return is_conll_x or (2 * others > len(nodes) and (others > 1 or not comments))


def _with_xpos(node: Node) -> Node:
    """A coarse tag beside a finer one is kept in MISC."""
    coarse = [f"CPOSTAG={node.upos}"] * bool(node.upos and node.xpos not in (None, node.upos))
    misc = "|".join(filter(None, [node.misc, *coarse])) or None
    return replace(node, upos=None, xpos=node.xpos or node.upos, misc=misc)


def _check_limit(number: int, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise _LineError(number, f"the sentence is over the limit of {limit:,} {unit}. Split it.")


def _parse_comments(lines: list[_Numbered]) -> tuple[list[str], Columns | None]:
    """The comments, and the columns that they name if those are not the usual ones."""
    headers = {number: named for number, line in lines if (named := Columns.named_by(line))}
    last = max(headers, default=0)
    if (columns := headers.get(last, Columns())).names == USUAL:
        return [line for number, line in lines if number == last or number not in headers], None
    if len(columns.names) > _MAX_COLUMNS:
        raise _LineError(last, f"global.columns is over the limit of {_MAX_COLUMNS} columns.")
    if "FORM" not in columns.names or len(set(columns.names)) < len(columns.names):
        raise _LineError(last, "global.columns must name FORM, and no column twice.")
    others = [line for number, line in lines if number not in headers]
    return [columns.header] * bool(columns.extra) + others, columns


def _has_phead(line: str) -> bool:
    """CoNLL-X has a projective head and its label where CoNLL-U has DEPS and MISC."""
    columns = line.split("\t" if "\t" in line else None, 10)
    return len(columns) >= 10 and columns[8].isdecimal() and "=" not in columns[9]


def _split_columns(number: int, line: str, count: int) -> list[str]:
    columns = line.rstrip().split("\t", count)
    if len(columns) != count:
        # With exactly the right number of fields, spaces can only have stood for tabs.
        if len(spaced := line.split(None, count)) == count and len(columns) < max(2, count - 1):
            return spaced
        found = line.rstrip().count("\t") + 1
        cause = f"a CoNLL-U line has {count} columns separated by tabs, but this has {found}."
        if line.startswith('"#'):
            cause = "a spreadsheet has put this comment in quotes. Save the file with no quoting."
        elif found > count:
            cause += " CoNLL-U Plus names its columns in a first line, `# global.columns = ID ...`."
        raise _LineError(number, cause)
    if not all(columns) or any(map(str.isspace, columns[:2])):
        column = [column.strip() for column in columns].index("") + 1
        raise _LineError(number, f"column {column} is empty. Write _ for a missing value.")
    return columns


def _parse_node(number: int, columns: list[str]) -> Node:
    node_id, form = columns[:2]
    lemma, upos, xpos, feats, head, deprel, deps, misc = map(as_column, columns[2:])
    if head is not None and not head.isdecimal():
        cause = f"word {node_id} has head {_shown(head)}, which is not a word's number."
        raise _LineError(number, cause)
    if head is not None and len(head) > _MAX_DIGITS:
        cause = f"word {node_id} has head {_shown(head)}, over the limit of {MAX_WORDS:,} words."
        raise _LineError(number, cause)
    arcs = []
    for entry in deps.split("|") if deps else ():
        arc_head, _, label = entry.partition(":")
        if not label:
            raise _LineError(number, f"DEPS has {_shown(entry)}, where head:label is needed.")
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
                head = _shown(dep.head).strip("'")
                cause = f"node {node.id} has head {head} in DEPS, but there is no such node."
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
    return uncompressed(path).suffix.lower() in _SUFFIXES
