import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..files import claiming, display_name, unless_empty, writing
from ..ud.contradictions import tree_only
from ..ud.numbering import format_valid_conllu
from .options import Encoding, Output
from .parsed_input import read_parsed


def select(
    file: Annotated[
        Path | None, Argument(help="Parsed with --probabilities. Default: stdin.")
    ] = None,
    number: Annotated[int, Option("--number", "-n", min=1, help="How many sentences.")] = 50,
    exclude: Annotated[
        list[Path] | None, Option(help="A file or folder of corrected sentences. May be repeated.")
    ] = None,
    deps: Annotated[bool, Option(help="Keep DEPS and empty nodes.")] = True,
    output: Output = None,
    encoding: Encoding = None,
) -> None:
    """Pick the sentences that are most worth correcting: unsure, varied and not merely long."""
    from ..pipeline.doc.conversion import read_graphs
    from ..pipeline.training.corpus import treebank_paths
    from ..training.selection import for_correction, select_sentences

    file = None if file == Path("-") else file
    excluded = [path for given in exclude or () for path in treebank_paths(given)]
    with claiming(output, [file, *excluded]):
        corrected = [graph for path in excluded for graph in read_graphs(path, encoding)]
        pool = unless_empty(read_parsed(file, encoding, None), output, [file])
        chosen = select_sentences(pool, number, corrected)
        if corrected and not chosen:
            raise ClbtError(f"{display_name(file)} has no sentence that is not corrected already.")
        if not deps:
            chosen = [sentence._replace(graph=tree_only(sentence.graph)) for sentence in chosen]
        with writing(output) as out:
            out.writelines(format_valid_conllu(for_correction(chosen, corrected)))
        words = sum(len(sentence.graph.words) for sentence in chosen)
        rest = " There are no other new ones." * (len(chosen) < number)
        print(f"Selected {len(chosen):,} sentences with {words:,} words.{rest}", file=sys.stderr)
