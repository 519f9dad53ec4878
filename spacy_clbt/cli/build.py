import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from ..files import claiming
from .options import output_option


def build(
    lang: Annotated[str, Argument(help="A language code, such as gl.")],
    size: Annotated[str, Option(help="base, or small: faster and less accurate.")] = "base",
    output: Annotated[
        Path | None,
        output_option("The pipeline's folder. Default: LANG_clbt_dep, or that with _sm."),
    ] = None,
    install: Annotated[
        bool, Option("--install", help="Install it, so that spacy.load finds it by name.")
    ] = False,
) -> None:
    """Write a language's pipeline, from the weights in the package."""
    from ..pipeline.saving import check_destination, save_pipeline
    from ..pipeline.shipped.building import pipeline_name
    from ..pipeline.shipped.loading import checked_code, load, weights_named
    from ..workflow.wheels import build_wheel, install_wheel

    kind = pipeline_name(weights_named(lang, size))
    name = f"{checked_code(lang)}_{kind}"
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        folder = output or (scratch / name if install else Path(name))
        stack.enter_context(claiming(folder, folder=True))
        check_destination(folder)
        nlp = load(lang, size)
        save_pipeline(nlp, folder, nlp.meta["description"], name=kind, exported=True)
        if output or not install:
            print(f"Wrote {name} to {folder}")
        if install:
            print(f"Building the wheel of {name}", file=sys.stderr)
            install_wheel(build_wheel(folder, scratch / "wheel", None))
            print(f"Installed {name}")
