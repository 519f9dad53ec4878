import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from ..outputs import claiming
from .options import output_option


def build(
    lang: Annotated[str, Argument(help="A language code, such as gl.")],
    output: Annotated[
        Path | None, output_option("The pipeline's folder. Default: LANG_clbt_dep.")
    ] = None,
    install: Annotated[
        bool, Option("--install", help="Install it, so that spacy.load finds it by name.")
    ] = False,
) -> None:
    """Write a language's pipeline, from the weights in the package."""
    from ..pipeline.saving import check_destination, save_pipeline
    from ..pretrained.loading import checked_code, load
    from ..workflow.wheels import build_wheel, install_wheel

    name = f"{checked_code(lang)}_clbt_dep"
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        folder = output or (scratch / name if install else Path(name))
        stack.enter_context(claiming(folder, folder=True))
        check_destination(folder)
        nlp = load(lang)
        save_pipeline(nlp, folder, nlp.meta["description"], name="clbt_dep")
        if output or not install:
            print(f"Wrote {name} to {folder}")
        if install:
            print(f"Building the wheel of {name}", file=sys.stderr)
            install_wheel(build_wheel(folder, scratch / "wheel", None))
            print(f"Installed {name}")
