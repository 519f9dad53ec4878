from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from ..workflow.staging import stage_assets
from .options import TargetLang


class Data(StrEnum):
    ud = "ud"
    sample = "sample"
    auto = "auto"


def fetch(
    lang: TargetLang,
    data: Annotated[
        Data, Option(help="Public data, the embedded sample, or the first that can be had.")
    ] = Data.ud,
    release: Annotated[str | None, Option(help="A UD release. Default: the newest.")] = None,
    assets: Annotated[Path, Option(help="Where the downloads and the sample are.")] = Path(
        "assets"
    ),
    output: Annotated[
        Path | None, Option("--output", "-o", help="Where to lay the files out. Default: --assets.")
    ] = None,
) -> None:
    """Fetch and verify the treebanks and the parallel text for English and a target language."""
    stage_assets(assets, output or assets, lang, data, release)
