from enum import StrEnum
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated
from uuid import uuid4

from typer import Argument, Option

from ..bulk.finished_parts import is_part
from ..bulk.inputs import Input, InputKind, Reading, find_inputs, kind_by_name
from ..bulk.sniffing import check_running_text
from ..errors import ClbtError
from ..files import check_encoding, check_format_name, claiming, is_stream
from .options import Encoding, GpuId, Pipeline, names_folder, output_option


class Format(StrEnum):
    conllu = "conllu"
    jsonl = "jsonl"


def parse(
    pipeline: Pipeline,
    files: Annotated[
        list[Path] | None, Argument(help="Files or folders. Default: standard input.")
    ] = None,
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
    form: Annotated[
        Format | None,
        Option(
            "--format",
            help="CoNLL-U, or one JSON object a document. Default: jsonl for -o FILE.jsonl, and "
            "otherwise conllu.",
        ),
    ] = None,
    offsets: Annotated[bool, Option("--offsets", help="Put TokenRange in MISC.")] = False,
) -> None:
    """Parse text, and write CoNLL-U or JSON Lines."""
    path, files = Path(output) if output else None, files or [Path("-")]
    in_parts = names_folder(output)
    as_json = (form or (path and not in_parts and kind_by_name(path))) == "jsonl"
    if not (form or in_parts):
        check_format_name(path, "CoNLL-U or JSON Lines", ".conllu", ".jsonl", ".tsv")
    inputs = find_inputs(files, kind, skip=path)
    _check_inputs(inputs, encoding)
    in_place = not as_json and _is_in_place(files, inputs, path)
    at_risk = [file for file, *_ in inputs if not in_parts or (file and is_part(file))]
    at_risk += [file for file in files if file.is_dir()]
    with claiming(path, [] if in_place else at_risk, folder=in_parts):
        _check_cluster(workers, scheduler)
        from ..bulk.identity import identity_of
        from ..bulk.parsing import Job, parse_here
        from ..bulk.run import Run, Runner
        from ..pipeline.shipped.loading import language_of

        runner: Runner = parse_here
        if workers or scheduler:
            from ..bulk.cluster import identity_on_cluster, parse_on_cluster

            runner = partial(parse_on_cluster, workers=workers, scheduler=scheduler)
        if scheduler:
            pipeline = str(Path(pipeline).resolve()) if Path(pipeline).exists() else pipeline
            identity = identity_on_cluster(pipeline, gpu_id, scheduler)
        else:
            language_of(pipeline)  # A mistyped name is refused here.
            identity = identity_of(pipeline, gpu_id)
        is_corpus = in_parts or workers or scheduler or len(inputs) > 1 or inputs[0].kind == "jsonl"
        digest = identity.pipeline if workers or scheduler else None
        job = Job(pipeline, probabilities, gpu_id, uuid4().hex, offsets, as_json, digest)
        reading = Reading(encoding, offsets or as_json)
        # What is left out of a file that is parsed in place would be gone.
        run = Run(job, identity, runner, inputs, reading, strict=in_place or not is_corpus)
        if not path or is_stream(path):
            run.to_stream(path)
        elif in_parts:
            run.to_folder(path)
        else:
            run.to_file(path)
        if run.faults:
            lost = "".join(f", and all after the fault in {name}" for name in reading.broken[:1])
            raise ClbtError(f"Documents left out: {run.faults:,}{lost}. The rest was written.")


def _check_inputs(inputs: list[Input], encoding: str | None) -> None:
    """A mistyped argument is reported before the slow load, and is no fault of a document."""
    check_encoding(encoding)
    for given in inputs:
        if given.path and (given.path.is_file() or not given.path.exists()):
            given.path.open("rb").close()  # Not a pipe, which opens only once.
        check_running_text(given, encoding)


def _is_in_place(files: list[Path], inputs: list[Input], output: Path | None) -> bool:
    """Only CoNLL-U is all there again in its parse."""
    if len(inputs) > 1 or inputs[0].kind != "conllu" or inputs[0].is_pipe or is_stream(output):
        return False
    return bool(output and output.is_file() and output.samefile(files[0]))


def _check_cluster(workers: int | None, scheduler: str | None) -> None:
    if workers and scheduler:
        raise ClbtError("--workers starts a cluster and --scheduler uses one. Give one of them.")
    needed = ["distributed", "cryptography"] if workers else ["distributed"]
    if (workers or scheduler) and not all(map(find_spec, needed)):
        raise ClbtError("--workers and --scheduler need Dask: pip install 'spacy-clbt[dask]'")
