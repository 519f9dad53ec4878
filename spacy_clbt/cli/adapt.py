from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..graph.types import has_tree
from .options import Credits, Encoding, GpuId, OutputFolder, Pipeline


def adapt(
    pipeline: Pipeline,
    treebank: Annotated[Path, Argument(help="Correct parses, as CoNLL-U or .spacy.")],
    output: OutputFolder,
    lang: Annotated[
        str | None, Option(help="The treebank's language, if it is not the pipeline's.")
    ] = None,
    epochs: Annotated[
        float | None, Option(min=0.01, help="Default: 10, or as many as make 80 updates.")
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    credits: Credits = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Train a pipeline further on a small treebank, whose new labels it learns too."""
    from ..training import adaptation
    from ..training.assembly import (
        add_credits,
        check_destination,
        full_name,
        load_pipeline,
        save_pipeline,
        use_gpu,
    )
    from ..training.corpus import read_graphs

    check_destination(output, source=pipeline)
    graphs = list(read_graphs(treebank, encoding))
    if not any(map(has_tree, graphs)):
        raise ClbtError(f"{treebank} has no sentence with a dependency tree.")
    use_gpu(gpu_id)
    nlp = load_pipeline(pipeline)
    description = f"A Universal Dependencies parser, adapted from {full_name(nlp)}."
    if lang and lang != nlp.meta["lang"]:
        nlp = adaptation.in_language(nlp, lang)
    if credits:
        add_credits(nlp, credits)
    adaptation.adapt(nlp, graphs, epochs, seed)
    save_pipeline(nlp, output, description)
    print(f"Wrote {full_name(nlp)} to {output}")
