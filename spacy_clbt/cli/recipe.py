from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..files import claiming
from .options import GpuId, output_option


def recipe(
    name: Annotated[str, Argument(help="pretrained, a config, or one in the model card.")],
    output: Annotated[Path, output_option("The folder for model-last and its credits.")],
    corpus: Annotated[Path, Option(help="The English DocBins.")] = Path("corpus/en"),
    assets: Annotated[Path, Option(help="What `clbt fetch` wrote.")] = Path("assets"),
    configs: Annotated[Path, Option(help="Where the configs are.")] = Path("configs"),
    # A string, as a workflow passes an unset variable as an empty one.
    treebanks: Annotated[str, Option(help="More treebanks for the multilingual recipe.")] = "",
    gpu_id: GpuId = -1,
) -> None:
    """Get the workflow's English parser: from the shipped weights, or by training."""
    from ..workflow.recipes import Folders, run_recipe

    own = Path(treebanks) if treebanks else None
    with claiming(output, [corpus, assets, configs, own], folder=True):
        run_recipe(name, Folders(configs, assets, corpus, output), own, gpu_id)
