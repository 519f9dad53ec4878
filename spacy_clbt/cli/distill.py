from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from .options import Credits, Encoding, GpuId, OutputFolder, Pipeline

_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LAYER = 6


def distill(
    pipeline: Pipeline,
    files: Annotated[
        list[Path], Argument(help="Treebanks (.conllu, .spacy), or text with one sentence a line.")
    ],
    output: OutputFolder,
    encoder: Annotated[
        str, Option(help="The small encoder: a Hugging Face model, or a pipeline that has it.")
    ] = _MINILM,
    layer: Annotated[
        int | None, Option(min=1, help=f"Its last layer. Default: {_LAYER}, or the pipeline's.")
    ] = None,
    epochs: Annotated[float, Option(min=0.001, help="Passes over the files.")] = 6,
    credits: Credits = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Make a faster pipeline, with a small encoder that learns from this pipeline."""
    from ..models.encoder_io import load_pretrained
    from ..pipeline.donors import is_pipeline
    from ..training.assembly import (
        add_credits,
        check_destination,
        full_name,
        load_pipeline,
        save_pipeline,
        use_gpu,
    )
    from ..transfer import distillation
    from ..transfer.texts import read_sentences

    for file in files:
        file.stat()  # A mistyped name is reported before the slow load.
    check_destination(output, source=pipeline)
    use_gpu(gpu_id)
    nlp = load_pipeline(pipeline)
    description = f"A fast Universal Dependencies parser, distilled from {full_name(nlp)}."
    if credits:
        add_credits(nlp, credits)
    sentences = [graph for file in files for graph in read_sentences(nlp, file, encoding)]
    if not sentences:
        raise ClbtError(f"There is no sentence in {', '.join(map(str, files))}.")
    if is_pipeline(encoder):
        check_destination(output, source=encoder)
        name, student = distillation.borrow_student(nlp, encoder, layer)
    else:
        name, student = encoder, load_pretrained(encoder, [layer or _LAYER])
    distillation.distill(nlp, name, student, sentences, epochs)
    save_pipeline(nlp, output, description)
    print(f"Wrote {full_name(nlp)} to {output}")
