"""Arguments that several commands take."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..errors import ClbtError
from ..transfer import Aligner

ParallelFile = Annotated[
    Path | None, Option(help="Both sides in one file: TSV, TMX or `source ||| target`.")
]


def output_option(help: str) -> Any:
    return Option("--output", "-o", help=help)


def names_folder(output: str | None) -> bool:
    """It is a string, since a `Path` would lose the slash of a folder that is yet to be made."""
    return bool(output and (output.endswith(("/", os.sep)) or Path(output).is_dir()))


Pipeline = Annotated[str, Argument(help="A folder, an installed name or a language code.")]
Output = Annotated[Path | None, output_option("Write here and not to standard output.")]
OutputFolder = Annotated[Path, output_option("The pipeline's folder.")]
Encoding = Annotated[str | None, Option(help="The input's, if not UTF-8 or UTF-16 with a BOM.")]
GpuId = Annotated[int, Option(help="The GPU to use, or -1 for the CPU.")]
Credits = Annotated[Path | None, Option(help="JSON with the data's `sources`, for meta.json.")]
TargetLang = Annotated[str, Option(help="The target language's code.")]
Tokenized = Annotated[bool, Option("--tokenized", help="Keep the words between spaces as given.")]
TokenizerName = Annotated[str | None, Option(help="A registered tokenizer for the target.")]
WordsFile = Annotated[Path | None, Option(help="TOML with more of the target's contractions.")]
AlignerOption = Annotated[Aligner, Option(help="By vectors, or as the CLBT paper (eflomal).")]


def given_text(
    parallel: Path | None, source: Path | None, target: Path | None
) -> Path | tuple[Path, Path] | None:
    if parallel and (source or target):
        raise ClbtError("Give the parallel text either as --parallel or as two files, not as both.")
    if source and target:
        return source, target
    if alone := source or target:
        raise ClbtError(
            f"Give the parallel text's other file too, or --parallel {alone} if it has both sides."
        )
    return parallel
