import os
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any
from uuid import uuid4

from typer import Argument, Option

from ..bulk.documents import Input, InputKind
from ..errors import ClbtError
from ..files import check_encoding
from .options import Encoding, GpuId, Pipeline, output_option


def parse(
    pipeline: Pipeline,
    files: Annotated[list[Path] | None, Argument(help="Default: standard input.")] = None,
    kind: Annotated[
        InputKind | None,
        Option(
            "--input",
            help="Running text, one sentence a line, the same with words between spaces, CoNLL-U, "
            "or JSON Lines with `text` and `id`. Default: by the file's name, and otherwise text.",
        ),
    ] = None,
    output: Annotated[str | None, output_option("A file, or FOLDER/ for parts.")] = None,
    probabilities: Annotated[bool, Option("--probabilities", help="Put them in MISC.")] = False,
    workers: Annotated[int | None, Option(min=1, help="Start a local Dask cluster.")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a running Dask cluster.")] = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Parse text and write CoNLL-U."""
    inputs = [Input.of(None if file == Path("-") else file, kind) for file in files or [Path("-")]]
    # A mistyped argument is reported before the slow load, and is no fault of a document.
    check_encoding(encoding)
    for file in filter(None, (file for file, _ in inputs)):
        if not file.exists() or file.is_file() or file.is_dir():  # A pipe opens only once.
            file.open("rb").close()
    runner = _runner(workers, scheduler)
    from ..bulk.parsing import Job
    from ..bulk.run import Run
    from ..pipeline.folders import pipeline_folder

    if not scheduler:
        pipeline_folder(pipeline)
    path = Path(output) if output else None
    in_parts = bool(output and path and (output.endswith(("/", os.sep)) or path.is_dir()))
    is_corpus = in_parts or workers or scheduler or len(inputs) > 1 or inputs[0].kind == "jsonl"
    # What is left out of a file that is parsed in place would be gone.
    in_place = path and path.exists() and any(file and file.samefile(path) for file, _ in inputs)
    if scheduler and Path(pipeline).exists():
        pipeline = str(Path(pipeline).resolve())
    job = Job(pipeline, probabilities, gpu_id, uuid4().hex)
    run = Run(job, runner, inputs, encoding, strict=bool(in_place or not is_corpus))
    if path and in_parts:
        run.to_folder(path)
    elif path and (path.is_file() or not path.exists()):
        run.to_file(path)
    else:
        run.to_stream(path)
    if run.faults:
        raise ClbtError(f"Documents left out: {run.faults:,}. All others were written.")


def _runner(workers: int | None, scheduler: str | None) -> Callable[..., Any]:
    if workers and scheduler:
        raise ClbtError("--workers starts a cluster and --scheduler uses one. Give one of them.")
    if not workers and not scheduler:
        from ..bulk.parsing import parse_here

        return parse_here
    if not find_spec("distributed"):
        raise ClbtError("--workers and --scheduler need Dask: pip install 'spacy-clbt[dask]'")
    from ..bulk.cluster import parse_on_cluster

    return partial(parse_on_cluster, workers=workers, scheduler=scheduler)
