"""The treebanks that train and measure the multilingual parser, and laying them out."""

import json
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from ..errors import ClbtError, warn
from ..files import check_replaceable, replacing
from ..pipeline.training.corpus import origin_of, treebank_paths
from ..ud import Graph, format_conllu, read_conllu
from .assets import download, treebank_files

_HOLD_OUT_EVERY = 20


@dataclass(frozen=True)
class Treebank:
    """A section of treebanks.toml."""

    code: str
    lang: str
    name: str
    license: str
    author: str
    release: str = "2.16"
    learn: str | None = None
    first: int | None = None
    test: bool = True

    @property
    def credit(self) -> dict[str, str]:
        name = f"UD {self.name.replace('-', ' ').replace('_', ' ')} {self.release}"
        url = f"https://github.com/UniversalDependencies/UD_{self.name}"
        return {"name": name, "url": url, "author": self.author, "license": self.license}

    def read(self, split: str, assets: Path) -> list[Graph]:
        """The sentences of one of its files, or none if the assets lack that file."""
        paths = treebank_files("*", self.release, split)
        own = (path for path in paths if path.endswith(f"/{self.code}-ud-{split}.conllu"))
        return [g for path in own for g in read_conllu(download(path, assets / "downloads"))]

    def for_training(self, assets: Path) -> tuple[list[Graph], list[Graph]]:
        """The sentences to learn from, and those to choose settings on."""
        learned = self.read(self.learn, assets)[: self.first] if self.learn else []
        dev = self.read("dev", assets) if self.learn != "dev" else []
        return (learned, dev) if dev else _held_out(learned)

    def for_testing(self, assets: Path) -> list[Graph]:
        return self.read("test", assets)[self.first :] if self.test else []


@cache
def listed_treebanks() -> list[Treebank]:
    sections = tomllib.loads((files(__package__) / "treebanks.toml").read_text(encoding="utf-8"))
    return [Treebank(code, **{"lang": code.split("_")[0]} | s) for code, s in sections.items()]


def source_sentences(assets: Path) -> dict[str, list[Graph]]:
    """What there is to learn from, by language."""
    sentences: dict[str, list[Graph]] = {}
    for bank in listed_treebanks():
        if bank.learn:
            sentences.setdefault(bank.lang, []).extend(bank.for_training(assets)[0])
    return sentences


def stage_sources(
    assets: Path, folder: Path, treebanks: Iterable[Treebank], own: Path | None
) -> None:
    """Write `train`, `dev` and the credits. `own` is a file or folder with the user's treebanks."""
    staged = ("train", "dev", "credits.json") if (folder / "credits.json").is_file() else ()
    check_replaceable(folder, (path.name for path in folder.glob("*")), staged)
    if own and own.resolve().is_relative_to(folder.resolve()):
        raise ClbtError(f"{own} lies in {folder}, which is replaced. Keep it elsewhere.")
    added = {path: _own_code(path) for path in treebank_paths(own)} if own else {}
    sources = [treebank for treebank in treebanks if treebank.learn]
    with replacing(folder) as scratch:
        for path, code in added.items():
            _write(scratch, code, _held_out(list(read_conllu(path))))
            warn(f"The licence of {path} is not known, and the parser's credits will say so.")
        for treebank in sources:
            code = f"{treebank.lang}_{treebank.code.partition('_')[2]}"
            _write(scratch, code, treebank.for_training(assets))
        unknown = [{"name": path.name, "license": "unknown"} for path in added]
        credits = json.dumps({"sources": [bank.credit for bank in sources] + unknown}, indent=1)
        (scratch / "credits.json").write_text(credits, encoding="utf-8")


def _own_code(path: Path) -> str:
    lang, code = origin_of(path)
    if lang is None:
        raise ClbtError(
            f"The name of {path} does not tell its language. "
            "Name it as UD does, like ne_mine-ud-train.conllu."
        )
    return code


def _held_out(graphs: list[Graph]) -> tuple[list[Graph], list[Graph]]:
    kept = [graph for number, graph in enumerate(graphs, 1) if number % _HOLD_OUT_EVERY]
    return kept, graphs[_HOLD_OUT_EVERY - 1 :: _HOLD_OUT_EVERY]


def _write(folder: Path, code: str, splits: Sequence[list[Graph]]) -> None:
    """Several files of one treebank are joined."""
    for split, graphs in zip(("train", "dev"), splits, strict=True):
        (folder / split).mkdir(parents=True, exist_ok=True)
        if graphs:
            with (folder / split / f"{code}-ud-{split}.conllu").open("ab") as file:
                file.writelines(format_conllu(graph).encode() for graph in graphs)
