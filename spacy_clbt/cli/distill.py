from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..files import claiming
from .options import Credits, Encoding, GpuId, OutputFolder, Pipeline

_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LAYER = 6


def distill(
    pipeline: Pipeline,
    files: Annotated[list[Path], Argument(help="Treebanks, or text with one sentence a line.")],
    output: OutputFolder,
    encoder: Annotated[str, Option(help="A Hugging Face model, or a pipeline.")] = _MINILM,
    layer: Annotated[
        int | None, Option(min=1, help=f"Its last layer. Default: {_LAYER}, or the pipeline's.")
    ] = None,
    epochs: Annotated[float, Option(min=0.001, help="Passes over the files.")] = 6,
    credits: Credits = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Make a faster pipeline, with a small encoder that learns from this pipeline."""
    from ..core.encoder_io import load_pretrained
    from ..pipeline import loading, saving
    from ..pipeline.folders import is_pipeline, pipeline_files
    from ..pipeline.shipped.loading import load_pipeline
    from ..pipeline.training import distilling
    from ..pipeline.training.credits import credit_data

    for file in files:
        file.stat()  # A mistyped name is reported before the slow load.
    inputs = [*files, credits, *pipeline_files(pipeline), *pipeline_files(encoder)]
    with claiming(output, inputs, folder=True):
        saving.check_destination(output)
        nlp = load_pipeline(pipeline, gpu_id)
        description = (
            f"A fast Universal Dependencies parser, distilled from {loading.full_name(nlp)}."
        )
        credit_data(nlp, credits, files)
        sentences = [g for file in files for g in distilling.read_to_distill(nlp, file, encoding)]
        if not sentences:
            raise ClbtError(f"There is no sentence in {', '.join(map(str, files))}.")
        if is_pipeline(encoder):
            name, student = distilling.student_from(nlp, encoder, layer)
        else:
            name, student = encoder, load_pretrained(encoder, [layer or _LAYER])
        distilling.distill_pipeline(nlp, name, student, sentences, epochs)
        saving.save_pipeline(nlp, output, description)
        print(f"Wrote {loading.full_name(nlp)} to {output}")
