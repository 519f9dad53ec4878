import sys
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from ..files import claiming
from .options import TargetLang, output_option

Assets = Annotated[Path, Option(help="Where the downloads and the sample are.")]
# A string, as a workflow passes an unset variable as an empty one.
OwnFile = Annotated[str, Option(help="A CoNLL-U file of your own.")]


class Data(StrEnum):
    ud = "ud"
    sample = "sample"
    auto = "auto"


def fetch(
    lang: TargetLang,
    data: Annotated[Data, Option(help="Public, the sample, or public if reachable.")] = Data.ud,
    release: Annotated[str | None, Option(help="A UD release. Default: the newest.")] = None,
    assets: Assets = Path("assets"),
    output: Annotated[Path | None, output_option("Where to put them. Default: --assets.")] = None,
    recipe: Annotated[str, Option(help="The workflow's recipe.")] = "finetuned",
    treebanks: Annotated[str, Option(help="Those of your own that the recipe reads.")] = "",
) -> None:
    """Fetch and verify the treebanks and the parallel text for English and a target language."""
    from ..segment.languages import usual_code
    from ..workflow.staging import stage_assets

    output, given = output or assets, lang
    if (lang := usual_code(given)) != given:
        print(f"The usual code of {given} is {lang}, so it is in {output / lang}.", file=sys.stderr)
    with ExitStack() as claims:
        for code in sorted({"en", lang}):
            claims.enter_context(claiming(output / code, [assets], folder=True))
        stage_assets(
            assets, output, lang, data, release, recipe, Path(treebanks) if treebanks else None
        )


def fetch_treebank(
    lang: Annotated[str, Option(help="The treebank's language.")],
    output: Annotated[Path, output_option("Where to lay the files out.")],
    train: OwnFile = "",
    dev: OwnFile = "",
    test: OwnFile = "",
    assets: Assets = Path("assets"),
) -> None:
    """Fetch and verify a treebank to train on, or check and take your own files."""
    from ..segment.languages import usual_code
    from ..workflow.staging import stage_treebank

    named = {"train": train, "dev": dev, "test": test}
    own = {split: Path(path) for split, path in named.items() if path}
    with claiming(output, [assets], folder=True):
        stage_treebank(assets, output, usual_code(lang), own)
