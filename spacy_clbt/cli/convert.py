import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..files import replacing, writing
from ..graph.conllu import format_conllu, read_conllu
from .options import Encoding


def convert(
    source: Annotated[
        Path, Argument(help="A CoNLL-U or .spacy file, or a folder of .conllu files.")
    ],
    target: Annotated[Path, Argument(help="The .spacy file, CoNLL-U file or folder to write.")],
    lang: Annotated[str, Option(help="The language's code.")] = "xx",
    encoding: Encoding = None,
) -> None:
    """Convert CoNLL-U to a DocBin with nothing lost, or back."""
    from ..pipeline.languages import vocab_for
    from ..training.corpus import read_docbin, write_docbin

    def to_docbin(conllu: Path, docbin: Path) -> None:
        count = write_docbin(read_conllu(conllu, encoding), vocab_for(lang), docbin)
        print(f"{conllu}: {count:,} sentences", file=sys.stderr)

    if source.is_dir():
        if target.exists() and any(path.suffix != ".spacy" for path in target.iterdir()):
            raise ClbtError(f"{target} would be replaced, but it holds more than .spacy files.")
        with replacing(target) as scratch:
            scratch.mkdir()
            for path in sorted(source.glob("*.conllu")):
                to_docbin(path, scratch / f"{path.stem}.spacy")
    elif (source.suffix == ".spacy") == (target.suffix == ".spacy"):
        raise ClbtError(f"One of {source} and {target} must end in .spacy, and the other must not.")
    elif source.suffix == ".spacy":
        with writing(target) as out:
            out.writelines(map(format_conllu, read_docbin(source)))
    else:
        to_docbin(source, target)
