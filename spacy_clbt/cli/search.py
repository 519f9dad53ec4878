from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from .options import GpuId


def search(
    context: Context,
    config: Annotated[
        Path, Argument(help="A training config with [search].", exists=True, dir_okay=False)
    ],
    output: Annotated[
        Path, Option("--output", "-o", help="The folder for the state, the reports and model-best.")
    ],
    code: Annotated[
        Path | None, Option(help="A Python file that registers sources of your own.")
    ] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Search for the best concatenation of embeddings. Override the config as in `spacy train`."""
    from spacy.cli._util import import_code, parse_config_overrides, show_validation_error
    from spacy.util import load_config

    from ..search.loop import Search
    from ..training.assembly import check_destination, save_pipeline, use_gpu

    overrides = parse_config_overrides(context.args)
    import_code(code)
    result = output / "model-best"
    check_destination(result)
    use_gpu(gpu_id)
    with show_validation_error(config, hint_fill=False):
        job = Search(load_config(config, overrides), output, gpu_id)
    job.run()
    nlp, summary = job.finish()
    save_pipeline(nlp, result, "A Universal Dependencies parser, with embeddings that ACE chose.")
    print(f"Best: {summary}\nWrote {result}")
