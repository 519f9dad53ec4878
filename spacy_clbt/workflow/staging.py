"""Laying out a workflow's inputs under fixed names, whichever data they come from.

Later steps depend on these files alone. So they run again exactly when the data has changed, as
when the real treebank takes the place of the sample, or the package has.
"""

import hashlib
import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..errors import ClbtError
from ..files import check_replaceable, replacing, sha256
from ..pipeline.training.corpus import treebank_paths
from ..ud import format_conllu, read_conllu
from . import MULTILINGUAL, PRETRAINED
from .assets import (
    MIRROR_VARIABLE,
    HostUnreachableError,
    download,
    facts,
    newest_release,
    parallel_file,
    treebank_files,
)
from .treebanks import listed_treebanks

DEMONSTRATION = (
    "This is a DEMONSTRATION pipeline: it learned from a few hundred model-labelled sample "
    "sentences, so it parses poorly and its scores mean little. To build the real one, run `make` "
    f"again where the treebanks can be downloaded, or with {MIRROR_VARIABLE} set."
)
_SPLITS = ("train", "dev", "test")
_NAMES = (*(f"{split}.conllu" for split in _SPLITS), "source.txt", "target.txt", "credits.json")
_HOLD_OUT_EVERY = 10
_PACKAGE = Path(__file__).parent.parent

_Files = dict[str, list[bytes]]


class _Stage(NamedTuple):
    """One language's inputs: for each name, the contents that are joined under it."""

    files: _Files
    credit: dict[str, str] | None
    notice: str | None = None

    def write(self, folder: Path, digest: str) -> None:
        staged = _NAMES if (folder / "credits.json").is_file() else ()
        check_replaceable(folder, (path.name for path in folder.glob("*")), staged)
        with replacing(folder) as scratch:
            scratch.mkdir()
            for name, parts in self.files.items():
                if parts:
                    (scratch / name).write_bytes(b"".join(parts))
            notice = {"notice": self.notice} if self.notice else {}
            credits = {"sources": [self.credit] * bool(self.credit), **notice, "digest": digest}
            (scratch / "credits.json").write_text(json.dumps(credits, indent=1), encoding="utf-8")


def stage_assets(
    assets: Path,
    out: Path,
    lang: str,
    data: str,
    release: str | None,
    recipe: str = "finetuned",
    treebanks: Path | None = None,
) -> None:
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
    notice = stages[0].notice
    if notice and recipe in (PRETRAINED, MULTILINGUAL):
        # That parser is a real one, and the sample's own trees could not judge it.
        notice = "The sample has only 300 pairs to transfer with, and no treebank to score on."
        for stage in stages:
            del stage.files["test.conllu"]
    digest = _digest(treebanks)
    for code, stage in zip(("en", lang), stages, strict=True):
        stage.write(out / code, digest)
    if notice:
        print(notice, file=sys.stderr)


def stage_treebank(assets: Path, folder: Path, lang: str, own: Mapping[str, Path]) -> None:
    """Write a treebank to learn from. `own` holds the user's files, by split.

    With a training set of their own, no public file is used, as it might overlap with theirs.
    """
    files: _Files = {}
    for split, path in own.items():
        files[f"{split}.conllu"] = [format_conllu(graph).encode() for graph in read_conllu(path)]
        if not files[f"{split}.conllu"]:
            raise ClbtError(f"{path} has no sentences.")
        if path.resolve().is_relative_to(folder.resolve()):
            raise ClbtError(f"{path} lies in {folder}, which is replaced. Keep it elsewhere.")
    credit = None
    if "train" not in own:
        release = facts()["supervised_release"]
        if not treebank_files(lang, release, "train"):
            known = " and ".join(facts()["credits"]["treebank"])
            raise ClbtError(
                f"The assets list a training set only for {known}. "
                "Give your own with --train, or to the workflow with --vars.train."
            )
        files, credit = _treebank(assets, lang, release, _SPLITS) | files, _credit(lang, release)
    elif "dev" not in own:
        train = files["train.conllu"]
        if len(train) < 2:
            raise ClbtError(f"{own['train']} has one sentence, so none can be held out.")
        files["dev.conllu"] = train[::_HOLD_OUT_EVERY]
        del train[::_HOLD_OUT_EVERY]
        print("Every tenth sentence is held out as the development set.", file=sys.stderr)
    _Stage(files, credit).write(folder, _digest())


def _digest(treebanks: Path | None = None) -> str:
    """Of what else the later steps read: this package with its weights, and a user's treebanks."""
    own = sorted(_PACKAGE.rglob("*.*"))
    files = [path for path in own if path.is_file() and "__pycache__" not in path.parts]
    files += treebank_paths(treebanks) if treebanks else []
    return hashlib.sha256(" ".join(map(sha256, files)).encode()).hexdigest()[:24]


def _public(assets: Path, lang: str, release: str | None) -> tuple[_Stage, _Stage]:
    parallel = {"source.txt": [parallel_file("en")], "target.txt": [parallel_file(lang)]}
    source_release = release or facts()["release"]
    if not treebank_files("en", source_release, "train"):
        raise ClbtError(f"The assets list no English treebank for UD {source_release}.")
    source = _Stage(_treebank(assets, "en", source_release, _SPLITS), _credit("en", source_release))
    # A zero-shot pipeline must not learn from its language's trees, so no training set is staged.
    files = _treebank(assets, lang, release or newest_release(lang) or "", ("dev", "test"))
    for bank in listed_treebanks():
        # The shipped parser has learned from the start of this file, and must not be scored on it.
        if bank.lang == lang and bank.first and release in (None, bank.release):
            files["test.conllu"] = [format_conllu(g).encode() for g in bank.for_testing(assets)]
    files |= {name: _fetch(assets, paths) for name, paths in parallel.items()}
    return source, _Stage(files, facts()["credits"]["parallel"])


def _treebank(assets: Path, lang: str, release: str, splits: Iterable[str]) -> _Files:
    return {f"{s}.conllu": _fetch(assets, treebank_files(lang, release, s)) for s in splits}


def _fetch(assets: Path, paths: list[str]) -> list[bytes]:
    return [download(path, assets / "downloads").read_bytes() for path in paths]


def _credit(lang: str, release: str) -> dict[str, str]:
    credit = facts()["credits"]["treebank"][lang]
    return credit | {"name": f"{credit['name']} {release}"}


def _sample(assets: Path, lang: str) -> tuple[_Stage, _Stage]:
    if lang != "es":
        raise ClbtError(f"The embedded sample has English and Spanish only, not {lang!r}.")
    sample, credit = assets / "sample", facts()["credits"]["sample"]
    source = {f"{s}.conllu": [(sample / f"en-{s}.conllu").read_bytes()] for s in _SPLITS}
    names = {"test.conllu": "es-test.conllu", "source.txt": "en.txt", "target.txt": "es.txt"}
    target = {staged: [(sample / name).read_bytes()] for staged, name in names.items()}
    return _Stage(source, credit, DEMONSTRATION), _Stage(target, credit)
