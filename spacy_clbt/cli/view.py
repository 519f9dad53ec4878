import re
import sys
from collections.abc import Iterable
from enum import StrEnum
from math import inf
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..files import check_format_name, check_replaceable, claiming, replacing, unless_empty, writing
from ..render.drawing import Style
from ..render.page import INDEX, Numbered, as_files, as_one_file, paginate
from ..ud.probabilities import confidence
from .options import Encoding, names_folder, output_option
from .parsed_input import read_parsed

# Characters. A browser takes many seconds to open a larger file.
_LARGE = 20_000_000


class Order(StrEnum):
    file = "file"
    confidence = "confidence"


def view(
    file: Annotated[Path | None, Argument(help="CoNLL-U or .spacy. Default: stdin.")] = None,
    output: Annotated[str | None, output_option("A file, or FOLDER/ for a file a page.")] = None,
    sort: Annotated[Order, Option(help="As in the file, or the least sure first.")] = Order.file,
    page_size: Annotated[int, Option(min=1, help="Sentences on a page.")] = 100,
    features: Annotated[bool, Option(help="Show FEATS under each word.")] = True,
    unsure_below: Annotated[
        float | None,
        Option(min=0, max=1, help="Mark every arc under this. Default: the least sure fifth."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Draw the graphs as HTML."""
    file, path = None if file == Path("-") else file, Path(output) if output else None
    folder = path if names_folder(output) else None
    title, style = file.name if file else "Graphs", Style(unsure_below, features)
    with claiming(path, [file], folder=bool(folder)):
        check_format_name(None if folder else path, "HTML", ".html", ".htm")
        without = "no arc is marked as unsure" if sort == Order.file else None
        graphs = unless_empty(read_parsed(file, encoding, without), path, [file])
        sentences: Iterable[Numbered] = enumerate(graphs, 1)
        if folder:
            _check_folder(folder)
        if sort == Order.confidence:
            sentences = sorted(sentences, key=_least_sure_first)
        pages = paginate(sentences, page_size)
        if folder:
            _write_folder(folder, as_files(pages, title, style))
        else:
            _write_file(path, as_one_file(pages, title, style))


def _least_sure_first(sentence: Numbered) -> float:
    return inf if (mean := confidence(sentence[1])) is None else mean


def _write_file(path: Path | None, parts: Iterable[str]) -> None:
    with writing(path) as out:
        size = sum(map(out.write, parts))
    if size > _LARGE:
        print("A browser will be slow on this. -o FOLDER/ writes a file a page.", file=sys.stderr)


def _write_folder(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    with replacing(folder) as scratch:
        scratch.mkdir()
        for name, html in files:
            (scratch / name).write_text(html, encoding="utf-8", newline="\n")


def _check_folder(folder: Path) -> None:
    names = [path.name for path in folder.glob("*")]
    pages = {name for name in names if re.fullmatch(r"page-\d+\.html", name)}
    # An index with no pages beside it is someone else's.
    check_replaceable(folder, names, pages and pages | {INDEX})
