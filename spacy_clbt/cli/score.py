import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..evaluation.enhancements import format_kinds, score_kinds
from ..evaluation.scoring import Comparison, format_scores, percentages
from ..files import check_not_input, display_name
from ..ud import Graph, transformed
from ..ud.collapsing import collapse_empty_nodes
from .options import Encoding


def score(
    gold: Annotated[Path, Argument(help="The gold CoNLL-U file.")],
    system: Annotated[Path, Argument(help="A parser's CoNLL-U for the same text.")],
    as_json: Annotated[bool, Option("--json", help="Print each metric's F1 as JSON.")] = False,
    collapse_empty: Annotated[
        bool, Option("--collapse-empty", help="Score paths through empty nodes, as IWPT did.")
    ] = False,
    kinds: Annotated[bool, Option("--kinds", help="Score each kind of enhancement.")] = False,
    encoding: Encoding = None,
) -> None:
    """Score CoNLL-U with the official UD metrics."""
    from ..pipeline.doc.conversion import read_graphs

    def read(path: Path) -> list[Graph]:
        if not (graphs := list(read_graphs(path, encoding))):
            raise ClbtError(f"{display_name(path)} has no sentences.")
        return [transformed(g, collapse_empty_nodes) for g in graphs] if collapse_empty else graphs

    check_not_input(None, [gold, system])
    graphs = read(gold), read(system)
    try:
        scores = Comparison(*graphs).scores()
    except ClbtError as error:
        raise ClbtError(f"{gold} and {system}: {error}") from None
    by_kind = score_kinds(*graphs) if kinds else {}
    if as_json:
        details = {"kinds": {kind: row._asdict() for kind, row in by_kind.items()}} if kinds else {}
        print(json.dumps({**percentages(scores), **details}, indent=1))
    else:
        print(format_scores(scores) + (f"\n\n{format_kinds(by_kind)}" if kinds else ""))
