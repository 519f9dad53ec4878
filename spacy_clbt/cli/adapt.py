from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..files import claiming
from .options import Credits, Encoding, GpuId, OutputFolder, Pipeline


def adapt(
    pipeline: Pipeline,
    treebank: Annotated[
        list[Path], Argument(help="Correct parses: CoNLL-U, .spacy or folders of them.")
    ],
    output: OutputFolder,
    lang: Annotated[str | None, Option(help="The treebank's, if not the pipeline's.")] = None,
    dev: Annotated[Path | None, Option(help="Print scores on this, before and after.")] = None,
    epochs: Annotated[float | None, Option(min=0.01, help="Default: 10, or 80 updates.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    credits: Credits = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
) -> None:
    """Train a pipeline further on a small treebank. Run it again to resume."""
    from ..pipeline import loading, saving
    from ..pipeline.folders import pipeline_files
    from ..pipeline.training.adapting import adapt_pipeline

    saving.check_destination(output, source=pipeline)
    inputs = [*treebank, *filter(None, [dev, credits]), *pipeline_files(pipeline)]
    with claiming(output, inputs, folder=True):
        loading.use_gpu(gpu_id)
        checkpoint = Path(f"{output.resolve()}.checkpoint")
        nlp = adapt_pipeline(
            pipeline,
            treebank,
            lang=lang,
            dev=dev,
            epochs=epochs,
            seed=seed,
            credits=credits,
            encoding=encoding,
            checkpoint=checkpoint,
        )
        saving.save_pipeline(nlp, output, nlp.meta["description"])
        checkpoint.unlink(missing_ok=True)
    if dev:
        before, after = (nlp.meta["adaptation"][when] for when in ("before", "after"))
        print(f"On {dev}, given gold words" + " and UPOS" * loading.parser_of(nlp).reads_upos)
        print(f"{'Metric':<10}{'Before':>10}{'After':>10}{'Change':>10}")
        for name, score in after.items():
            print(f"{name:<10}{before[name]:10.2f}{score:10.2f}{score - before[name]:+10.2f}")
    print(f"Wrote {loading.full_name(nlp)} to {output}")
