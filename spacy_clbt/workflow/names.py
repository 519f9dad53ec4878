"""Universal NER: the names in the sentences of ten treebanks."""

from collections.abc import Iterator
from pathlib import Path

from ..files import read_lines
from ..ud import Analysis
from ..ud.conllu import sentence_blocks
from .assets import download, find_assets

_CODES = {"nob": "nb", "nno": "nn"}


def sentences_with_names(assets: Path, split: str) -> dict[str, list[Analysis]]:
    """By language. They have only their words, and `NE=` on each."""
    found = {}
    for asset in find_assets(f"UniversalNER/*-ud-{split}.iob2"):
        code = Path(asset).name.partition("_")[0]
        lang = _CODES.get(code, code)
        found[lang] = list(_read(download(asset, assets / "downloads"), lang))
    return found


def _read(path: Path, lang: str) -> Iterator[Analysis]:
    for block in sentence_blocks(read_lines(path)):
        rows = [line.split("\t") for _, line in block if not line.startswith("#")]
        if words := [row for row in rows if row[0].isdecimal()]:
            tags = [f"NE={row[2]}" for row in words]
            yield Analysis.of_words([row[1] for row in words], misc=tags, lang=lang)
