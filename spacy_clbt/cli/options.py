"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..transfer.kinds import Aligner

Pipeline = Annotated[str, Argument(help="An installed pipeline's name, or a folder.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Write here and not to standard output.")
]
OutputFolder = Annotated[Path, Option("--output", "-o", help="The pipeline's folder.")]
Encoding = Annotated[
    str | None, Option(help="The input's encoding, if it is not UTF-8 or UTF-16 with a BOM.")
]
GpuId = Annotated[int, Option(help="The GPU to use, or -1 for the CPU.")]
Credits = Annotated[
    Path | None, Option(help="A JSON file with the data's `sources`, for the pipeline's meta.json.")
]
TargetLang = Annotated[str, Option(help="The target language's code.")]
Tokenized = Annotated[
    bool, Option("--tokenized", help="The words are separated by spaces. Keep them as they are.")
]
TokenizerName = Annotated[
    str | None, Option(help="A registered spaCy tokenizer for the target language.")
]
Words = Annotated[
    Path | None, Option(help="A TOML file with more of the target's contractions and clitics.")
]
AlignerOption = Annotated[
    Aligner, Option(help="By the encoder's vectors, or the CLBT paper's way, which needs eflomal.")
]
