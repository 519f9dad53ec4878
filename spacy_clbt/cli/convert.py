import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..outputs import writing
from ..ud import format_conllu, read_conllu
from .options import Encoding


def convert(
    source: Annotated[Path, Argument(help="A CoNLL-U or .spacy file, or a folder of either.")],
    target: Annotated[Path, Argument(help="The .spacy file, CoNLL-U file or folder to write.")],
    lang: Annotated[str, Option(help="The language's code.")] = "xx",
    encoding: Encoding = None,
) -> None:
    """Convert CoNLL-U to a DocBin with nothing lost, or back."""
    from ..pipeline.doc.conversion import read_docbin, write_docbin
    from ..pipeline.languages import vocab_for

    def convert_file(source: Path, target: Path) -> None:
        if source.suffix == ".spacy":
            with writing(target) as out:
                out.writelines(map(format_conllu, read_docbin(source)))
        else:
            count = write_docbin(read_conllu(source, encoding), vocab_for(lang), target)
            print(f"{source}: {count:,} sentences", file=sys.stderr)

    if source.is_dir():
        paths = sorted(source.glob("*.conllu")) or sorted(source.glob("*.spacy"))
        target.mkdir(parents=True, exist_ok=True)
        for path in paths:
            suffix = ".conllu" if path.suffix == ".spacy" else ".spacy"
            convert_file(path, target / f"{path.stem}{suffix}")
        if not paths:
            print(f"{source} has no treebank to convert.", file=sys.stderr)
    elif (source.suffix == ".spacy") == (target.suffix == ".spacy"):
        raise ClbtError(f"One of {source} and {target} must end in .spacy, and the other must not.")
    else:
        convert_file(source, target)
