"""The input of the commands that work on a parser's output and its probabilities."""

import sys
from collections.abc import Iterator
from pathlib import Path

from ..errors import ClbtError
from ..files import display_name
from ..ud import Graph
from ..ud.probabilities import confidence, probabilities_from_misc


def read_parsed(file: Path | None, encoding: str | None, without: str | None) -> Iterator[Graph]:
    """Stream a file's sentences. It needs probabilities, unless `without` says what is lost."""
    from ..pipeline.doc.conversion import read_graphs

    count, has_probabilities = 0, False
    for graph in map(probabilities_from_misc, read_graphs(file, encoding)):
        count += 1
        has_probabilities = has_probabilities or confidence(graph) is not None
        yield graph
    if count and not has_probabilities:
        command = f"clbt parse PIPELINE {file or '--input conllu'} --probabilities"
        fact = f"{display_name(file)} has no probabilities" + (f", so {without}" if without else "")
        message = f"{fact}. `{command}` writes them."
        if without is None:
            raise ClbtError(message)
        print(message, file=sys.stderr)
