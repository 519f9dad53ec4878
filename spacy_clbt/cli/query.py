from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError, warn
from ..files import (
    check_encoding,
    claiming,
    display_name,
    is_standard_stream,
    unless_empty,
    writing,
)
from ..query.formats import TableFormat, write_table
from ..query.patterns import read_patterns
from ..query.predicates import PREDICATES
from ..query.table import MatchTable
from ..ud import Graph, has_tree
from .options import Encoding, Output

READY = "predicates"


def query(
    pattern: Annotated[str, Argument(help=f"A JSON file of GraphMatcher patterns, or `{READY}`.")],
    files: Annotated[
        list[Path] | None, Argument(help="Parsed files, or folders. Default: standard input.")
    ] = None,
    output: Output = None,
    kind: Annotated[
        TableFormat | None,
        Option("--format", help="Default: by the output's name, and otherwise csv."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Find a pattern in parsed files, and write a table of the matches."""
    from ..pipeline.training.corpus import treebank_paths

    check_encoding(encoding)
    source = None if pattern == READY else Path(pattern)
    if source and not source.exists():
        raise ClbtError(f"There is no pattern file {pattern}. Name a JSON file, or `{READY}`.")
    given = files or [Path("-")]
    paths = [p for f in given for p in ([None] if is_standard_stream(f) else treebank_paths(f))]
    for path in filter(None, paths):
        path.stat()  # A mistyped name is reported before the files ahead of it are searched.
    with claiming(output, [*paths, *filter(None, [source])]):
        kind = kind or TableFormat.of(output)
        table = MatchTable(read_patterns(source) if source else {READY: PREDICATES})
        found = chain.from_iterable(_sentences(path, encoding) for path in paths)
        by_file = groupby(unless_empty(found, output, paths), itemgetter(0))
        rows = (row for file, pairs in by_file for row in table.rows(file, (g for _, g in pairs)))
        with writing(output) as out:
            write_table(out, kind, table.columns, rows)


def _sentences(path: Path | None, encoding: str | None) -> Iterator[tuple[str, Graph]]:
    from ..pipeline.doc.conversion import read_graphs

    name, unparsed = display_name(path), 0
    for graph in read_graphs(path, encoding):
        unparsed += not has_tree(graph)
        yield name, graph
    if unparsed:
        warn(f"Sentences with no tree in {name}: {unparsed:,}. Run `clbt parse` on it first.")
