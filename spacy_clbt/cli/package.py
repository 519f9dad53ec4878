import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import output_option


def package(
    pipeline: Annotated[Path, Argument(help="A pipeline's folder.", exists=True, file_okay=False)],
    output: Annotated[Path, output_option("The folder for the wheel.")],
    version: Annotated[str | None, Option(help="Default: the one in meta.json.")] = None,
) -> None:
    """Build a pipeline's wheel, and print its path."""
    from ..workflow.wheels import build_wheel

    print(f"Building the wheel of {pipeline}", file=sys.stderr)
    print(build_wheel(pipeline, output, version))


def install(wheels: Annotated[list[Path], Argument(help="Pipelines' wheels.")]) -> None:
    """Install each wheel, unless that very file is installed already."""
    from ..workflow.wheels import install_wheel

    for wheel in wheels:
        outcome = "Installed" if install_wheel(wheel) else "Already installed:"
        print(f"{outcome} {wheel.name}", file=sys.stderr)
