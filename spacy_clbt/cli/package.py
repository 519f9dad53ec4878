import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..files import claiming, replacing, scratch_for
from .options import output_option


def package(
    pipeline: Annotated[Path, Argument(help="A pipeline's folder.", exists=True, file_okay=False)],
    output: Annotated[Path, output_option("The folder for the wheel.")],
    version: Annotated[str | None, Option(help="Default: the one in meta.json.")] = None,
    scores: Annotated[
        Path | None, Option(help="What `clbt evaluate` wrote, for meta.json.")
    ] = None,
) -> None:
    """Build a pipeline's wheel, and print its path."""
    from ..workflow.wheels import build_wheel

    if output.resolve().is_relative_to(pipeline.resolve()):
        raise ClbtError(f"The output {output} would be part of {pipeline}. Name another folder.")
    with claiming(output, folder=True), scratch_for(output / "wheel") as scratch:
        print(f"Building the wheel of {pipeline}", file=sys.stderr)
        wheel = build_wheel(pipeline, scratch, version, scores)
        with replacing(output / wheel.name) as new:
            wheel.replace(new)
    print(output / wheel.name)


def install(wheels: Annotated[list[Path], Argument(help="Pipelines' wheels.")]) -> None:
    """Install each wheel, unless that very file is installed already."""
    from ..workflow.wheels import install_wheel

    for wheel in wheels:
        outcome = "Installed" if install_wheel(wheel) else "Already installed:"
        print(f"{outcome} {wheel.name}", file=sys.stderr)
