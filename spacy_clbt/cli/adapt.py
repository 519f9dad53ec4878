from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..ud import has_tree
from .options import Credits, Encoding, GpuId, OutputFolder, Pipeline


def adapt(
    pipeline: Pipeline,
    treebank: Annotated[Path, Argument(help="Correct parses, as CoNLL-U or .spacy.")],
    output: OutputFolder,
    lang: Annotated[str | None, Option(help="The treebank's, if not the pipeline's.")] = None,
    epochs: Annotated[float | None, Option(min=0.01, help="Default: 10, or 80 updates.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    credits: Credits = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Train a pipeline further on a small treebank, whose new labels it learns too."""
    from ..pipeline import loading, saving
    from ..pipeline.doc.conversion import read_graphs
    from ..training import adaptation

    saving.check_destination(output, source=pipeline)
    graphs = list(read_graphs(treebank, encoding))
    if not any(map(has_tree, graphs)):
        raise ClbtError(f"{treebank} has no sentence with a dependency tree.")
    nlp = loading.load_pipeline(pipeline, gpu_id)
    description = f"A Universal Dependencies parser, adapted from {loading.full_name(nlp)}."
    if lang and lang != nlp.meta["lang"]:
        nlp = adaptation.in_language(nlp, lang)
    saving.add_credits(nlp, credits)
    adaptation.adapt(nlp, graphs, epochs, seed)
    saving.save_pipeline(nlp, output, description)
    print(f"Wrote {loading.full_name(nlp)} to {output}")
