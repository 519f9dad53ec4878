from enum import StrEnum
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Argument, Option

from ..files import writing
from ..graph.conllu import format_valid_conllu, read_sentence_ids
from ..graph.probabilities import probabilities_to_misc, without_probabilities
from .options import Encoding, GpuId, Output, Pipeline, use_gpu


class InputKind(StrEnum):
    text = "text"
    lines = "lines"
    tokens = "tokens"
    conllu = "conllu"


def parse(
    pipeline: Pipeline,
    file: Annotated[Path | None, Argument(help="The input. Default: standard input.")] = None,
    kind: Annotated[
        InputKind | None,
        Option(
            "--input",
            help="Running text, one sentence a line, the same with words between spaces, or "
            "CoNLL-U. Default: conllu for a .conllu file, and otherwise text.",
        ),
    ] = None,
    output: Output = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Write each arc's probability to MISC.")
    ] = False,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Parse text and write CoNLL-U."""
    from ..pipeline.streams import parse_file
    from ..training.assembly import load_pipeline

    file = None if file == Path("-") else file
    if file:
        file.stat()  # A mistyped name is reported before the slow load.
    if kind is None:
        kind = InputKind.conllu if file and file.suffix.lower() == ".conllu" else InputKind.text
    rereadable = file if kind == InputKind.conllu and file and file.is_file() else None
    taken = read_sentence_ids(rereadable, encoding) if rereadable else set()
    use_gpu(gpu_id)
    with writing(output) as out:
        graphs = parse_file(load_pipeline(pipeline), file, kind, encoding)
        graphs = map(probabilities_to_misc if probabilities else without_probabilities, graphs)
        progress = tqdm(graphs, unit=" sentences", disable=out.isatty() or None)
        out.writelines(format_valid_conllu(progress, taken))
