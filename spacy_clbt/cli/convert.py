import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError
from ..files import check_format_name, claiming, uncompressed, unless_empty, writing
from ..files.folders import files_in
from ..ud.conllu import format_treebank, is_conllu
from .options import Encoding


def convert(
    source: Annotated[Path, Argument(help="A CoNLL-U or .spacy file, or a folder of either.")],
    target: Annotated[Path, Argument(help="The .spacy file, CoNLL-U file or folder to write.")],
    lang: Annotated[str, Option(help="The language's code.")] = "xx",
    encoding: Encoding = None,
) -> None:
    """Convert CoNLL-U to a DocBin with nothing lost, or back."""
    from ..pipeline.doc.conversion import is_docbin

    if not source.is_dir():
        if is_docbin(source) == is_docbin(target):
            raise ClbtError(
                f"One of {source} and {target} must end in .spacy, and the other must not."
            )
        check_format_name(target, "CoNLL-U", ".conllu", ".tsv")
        _convert_file(source, target, lang, encoding)
        return
    # Files are added to the folder, so it may be the source, or hold it.
    with claiming(target, folder=True):
        sources = _sources_by_name(source)
        target.resolve().mkdir(exist_ok=True)
        for name, path in sources.items():
            _convert_file(path, target / name, lang, encoding)
        if not sources:
            print(f"{source} has no treebank to convert.", file=sys.stderr)


def _sources_by_name(folder: Path) -> dict[str, Path]:
    """The folder's CoNLL-U files or, if it has none, its DocBins, under their results' names."""
    from ..pipeline.doc.conversion import is_docbin

    is_source = is_conllu if any(map(is_conllu, folder.glob("[!.]*"))) else is_docbin
    sources: dict[str, Path] = {}
    for path in files_in(folder, is_source, is_entered=lambda _: False):
        name = uncompressed(path).stem + (".conllu" if is_docbin(path) else ".spacy")
        if (other := sources.setdefault(name, path)) != path:
            raise ClbtError(f"{other} and {path} would both become {name}. Rename or move one.")
    return sources


def _convert_file(source: Path, target: Path, lang: str, encoding: str | None) -> None:
    from ..pipeline.doc.conversion import is_docbin, read_graphs, write_docbin
    from ..segment.languages import usual_code, vocab_for

    with claiming(target, [source], docbin=True):
        graphs = unless_empty(read_graphs(source, encoding), target, [source])
        if is_docbin(target):
            count = write_docbin(graphs, vocab_for(usual_code(lang)), target)
            print(f"{source}: {count:,} sentences", file=sys.stderr)
        else:
            with writing(target) as out:
                out.writelines(format_treebank(graphs))
