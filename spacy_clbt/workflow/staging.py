"""Laying out a workflow's inputs under fixed names, whichever data they come from.

Later steps depend on these files alone. So they run again exactly when the data has changed, as
when the real treebank takes the place of the sample.
"""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import ClbtError
from ..files import replacing
from .catalogue import facts, newest_release, parallel_file, treebank_files
from .download import MIRROR_VARIABLE, HostUnreachableError, download

DEMONSTRATION = (
    "This is a DEMONSTRATION pipeline: it learned from a few hundred model-labelled sample "
    "sentences, so it parses poorly and its scores mean little. To build the real one, run `make` "
    f"again where the treebanks can be downloaded, or with {MIRROR_VARIABLE} set."
)
_SPLITS = ("train", "dev", "test")


@dataclass
class _Stage:
    """One language's inputs: for each name, the files that are joined under it."""

    files: dict[str, list[Path]]
    credit: dict[str, str]
    extra: dict[str, str] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        with replacing(folder) as scratch:
            scratch.mkdir()
            for name, parts in self.files.items():
                if parts:
                    (scratch / name).write_bytes(b"".join(map(Path.read_bytes, parts)))
            credits = json.dumps({"sources": [self.credit], **self.extra}, indent=1)
            (scratch / "credits.json").write_text(credits, encoding="utf-8")


def stage_assets(assets: Path, out: Path, lang: str, data: str, release: str | None) -> None:
    """Write `out/en` and `out/<lang>`. `data` is ud, sample, or auto for ud where it can be had."""
    if lang == "en":
        raise ClbtError("English is the source language. Name the language to transfer to.")
    try:
        stages = _sample(assets, lang) if data == "sample" else _public(assets, lang, release)
    except HostUnreachableError as error:
        if data != "auto" or lang != "es":
            raise
        print(f"{error}\nFalling back to the embedded sample.", file=sys.stderr)
        stages = _sample(assets, lang)
    for code, stage in zip(("en", lang), stages, strict=True):
        stage.write(out / code)
    if notice := stages[0].extra.get("notice"):
        print(notice, file=sys.stderr)


def _public(assets: Path, lang: str, release: str | None) -> tuple[_Stage, _Stage]:
    def fetch(paths: list[str]) -> list[Path]:
        return [download(path, assets / "downloads") for path in paths]

    def treebanks(code: str, release: str | None, splits: tuple[str, ...]) -> dict[str, list[Path]]:
        return {f"{s}.conllu": fetch(treebank_files(code, release or "", s)) for s in splits}

    parallel = {"source.txt": [parallel_file("en")], "target.txt": [parallel_file(lang)]}
    source_release = release or facts()["release"]
    if not treebank_files("en", source_release, "train"):
        raise ClbtError(f"The assets list no English treebank for UD {source_release}.")
    credit = facts()["credits"]["treebank"]
    credit = credit | {"name": f"{credit['name']} {source_release}"}
    source = _Stage(treebanks("en", source_release, _SPLITS), credit)
    # A zero-shot pipeline must not learn from its language's trees, so no training set is staged.
    files = treebanks(lang, release or newest_release(lang), ("dev", "test"))
    files |= {name: fetch(paths) for name, paths in parallel.items()}
    return source, _Stage(files, facts()["credits"]["parallel"])


def _sample(assets: Path, lang: str) -> tuple[_Stage, _Stage]:
    if lang != "es":
        raise ClbtError(f"The embedded sample has English and Spanish only, not {lang!r}.")
    sample, credit = assets / "sample", facts()["credits"]["sample"]
    source = {f"{split}.conllu": [sample / f"en-{split}.conllu"] for split in _SPLITS}
    target = {
        "test.conllu": [sample / "es-test.conllu"],
        "source.txt": [sample / "en.txt"],
        "target.txt": [sample / "es.txt"],
    }
    return _Stage(source, credit, {"notice": DEMONSTRATION}), _Stage(target, credit)
