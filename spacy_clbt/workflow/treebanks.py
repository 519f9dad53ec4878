"""The treebanks that train and measure the multilingual parser."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from ..errors import ClbtError, warn
from ..pipeline.doc.conversion import read_graphs
from ..pipeline.training.corpus import origin_of, treebank_paths
from ..ud import Graph, read_conllu
from .assets import download, download_if_there, treebank_files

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
    learn: Sequence[str] = ()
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
        if "dev" in self.learn and (whole := self._whole_training_file(assets)):
            return list(read_conllu(whole)), self.read("dev", assets)
        parts = (self.read(s, assets)[: self.first if s == "test" else None] for s in self.learn)
        learned = [graph for part in parts for graph in part]
        dev = [] if "dev" in self.learn else self.read("dev", assets)
        return (learned, dev) if dev else _held_out(learned)

    def for_testing(self, assets: Path) -> list[Graph]:
        return self.read("test", assets)[self.first :] if self.test else []

    def _whole_training_file(self, assets: Path) -> Path | None:
        """The development file stands in for it, where it cannot be had."""
        if "train" in self.learn:
            return None
        folder = f"UniversalDependencies/UD_{self.name}/r{self.release}"
        return download_if_there(f"{folder}/{self.code}-ud-train.conllu", assets / "downloads")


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


def own_sentences(own: Path | None) -> tuple[dict[str, list[Graph]], list[dict[str, str]]]:
    """Those of a file or folder with the user's treebanks, by language, and their credits."""
    paths = {path: _own_language(path) for path in treebank_paths(own)} if own else {}
    sentences: dict[str, list[Graph]] = {}
    for path, lang in paths.items():
        sentences.setdefault(lang, []).extend(read_graphs(path))
        warn(f"The licence of {path} is not known, and the parser's credits will say so.")
    return sentences, [{"name": path.name, "license": "unknown"} for path in paths]


def _own_language(path: Path) -> str:
    lang, _ = origin_of(path)
    if lang is None:
        raise ClbtError(
            f"The name of {path} does not tell its language. "
            "Name it as UD does, like ne_mine-ud-train.conllu."
        )
    return lang


def _held_out(graphs: list[Graph]) -> tuple[list[Graph], list[Graph]]:
    kept = [graph for number, graph in enumerate(graphs, 1) if number % _HOLD_OUT_EVERY]
    return kept, graphs[_HOLD_OUT_EVERY - 1 :: _HOLD_OUT_EVERY]
