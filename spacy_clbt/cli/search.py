import configparser
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from ..errors import ClbtError
from ..files import check_not_input, claiming
from .options import GpuId, output_option


def search(
    context: Context,
    config: Annotated[Path, Argument(help="A config with [search].", exists=True, dir_okay=False)],
    output: Annotated[Path, output_option("The folder for the state, reports and model-best.")],
    code: Annotated[Path | None, Option(help="Python that registers sources.", exists=True)] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Search for the best concatenation of embeddings. Override the config as in `spacy train`."""
    from spacy.util import import_file, load_config
    from thinc.api import ConfigValidationError
    from weasel.util import parse_config_overrides

    from ..pipeline import loading, saving
    from ..search.loop import Search

    overrides = parse_config_overrides(context.args, "SPACY_CONFIG_OVERRIDES")
    if code:
        import_file("python_code", code)
    result = output / "model-best"
    # The folder is added to, so it may hold the config and the data. Only the result is replaced.
    check_not_input(result, [config, code])
    with claiming(output, folder=True):
        saving.check_destination(result)
        loading.use_gpu(gpu_id)
        try:
            job = Search(load_config(config, overrides), output, gpu_id)
        except (ConfigValidationError, configparser.Error) as error:
            raise ClbtError(f"{config}: {str(error).strip()}") from None
        job.run()
        nlp, summary = job.finish()
        saving.save_pipeline(nlp, result, "A Universal Dependencies parser, from an ACE search.")
        print(f"Best: {summary}\nWrote {result}")
