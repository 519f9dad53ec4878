import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..files import display_name
from ..outputs import writing
from ..render.drawing import UNSURE_BELOW
from ..render.page import page_html
from ..ud import Graph
from ..ud.probabilities import probabilities_from_misc
from .options import Encoding, Output


def view(
    file: Annotated[Path | None, Argument(help="CoNLL-U or .spacy. Default: stdin.")] = None,
    output: Output = None,
    unsure_below: Annotated[
        float, Option(min=0, max=1, help="Mark the arcs whose probability is lower.")
    ] = UNSURE_BELOW,
    encoding: Encoding = None,
) -> None:
    """Draw the graphs on one HTML page."""
    from ..pipeline.doc.conversion import read_graphs

    file = None if file == Path("-") else file
    if file and output and output.exists() and output.samefile(file):
        raise ClbtError(f"The page would replace {file}. Name another file.")

    def graphs() -> Iterator[Graph]:
        count, has_probabilities = 0, False
        for graph in read_graphs(file, encoding):
            graph = probabilities_from_misc(graph)
            count += 1
            has_probabilities |= graph.words[0].head_probability is not None
            yield graph
        if not count:
            raise ClbtError(f"{display_name(file)} has no sentences.")
        if not has_probabilities:
            print(
                f"{display_name(file)} has no probabilities, so no arc is marked as unsure. "
                "`clbt parse --probabilities` writes them.",
                file=sys.stderr,
            )

    with writing(output) as out:
        out.writelines(page_html(graphs(), file.name if file else "Graphs", unsure_below))
