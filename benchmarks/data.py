"""The public data that the benchmarks read, fetched and verified as the workflows do it."""

import random
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, groupby
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from spacy_clbt import Graph, read_conllu
from spacy_clbt.files import read_lines
from spacy_clbt.pipeline.blank import blank_pipeline, word_splitter
from spacy_clbt.transfer.parallel import ParallelText
from spacy_clbt.workflow.assets import download, facts, find_assets, parallel_file, treebank_files
from spacy_clbt.workflow.treebanks import Treebank, listed_treebanks

_Item = TypeVar("_Item")

DOWNLOADS = Path("assets/downloads")
# The source languages that are reported together. The other 53 mostly have less data.
_CORE = """af ar cs cy da de el en fa fi fr ga gd he hi hr hy id is it ja ka ko ky lt lv nb nl pt ro
ru sk sl sr sv th tr ug uk vi zh"""
MASAKHANE = {"ig": "ibo", "sn": "sna", "sw": "swa", "xh": "xho"}


def asset(pattern: str) -> Path:
    (path,) = find_assets(pattern)
    return download(path, DOWNLOADS)


def treebank(lang: str, release: str, split: str, name: str = "") -> list[Graph]:
    """All of a language's treebanks in a release, joined, or only the one of this name."""
    assets = (asset for asset in treebank_files(lang, release, split) if name in asset)
    paths = (download(path, DOWNLOADS) for path in assets)
    return [graph for path in paths for graph in read_conllu(path)]


def sample(items: list[_Item], total: int, size: Callable[[_Item], int]) -> list[_Item]:
    """A seeded choice of items whose sizes add up to at most `total`."""
    random.Random(0).shuffle(items := list(items))
    sums = accumulate(map(size, items))
    return [item for item, so_far in zip(items, sums, strict=True) if so_far <= total]


def paragraphs(sentences: list[Graph]) -> list[str]:
    """A treebank as raw text: each `# text`, ten to a paragraph."""
    texts = [str(graph.metadata["text"]) for graph in sentences]
    return [" ".join(texts[i : i + 10]) for i in range(0, len(texts), 10)]


def own_paragraphs(sentences: list[Graph]) -> list[str]:
    """A treebank as raw text, broken where it has `newpar` or `newdoc`."""
    texts: list[list[str]] = []
    for graph in sentences:
        if not texts or any(key.startswith(("newpar", "newdoc")) for key in graph.metadata):
            texts.append([])
        texts[-1].append(str(graph.metadata["text"]))
    return list(map(" ".join, texts))


def by_language(split: str, languages: str) -> dict[str, list[Treebank]]:
    """The listed treebanks that have the split. `languages` is like `es,pl`, or empty."""
    found: dict[str, list[Treebank]] = {}
    for bank in listed_treebanks():
        if (bank.test or split != "test") and (not languages or bank.lang in languages.split(",")):
            found.setdefault(bank.lang, []).append(bank)
    return found


def group_of(lang: str) -> str:
    if any(bank.learn for bank in listed_treebanks() if bank.lang == lang):
        return "Core" if lang in _CORE.split() else "Further"
    if lang in MASAKHANE or lang == "te":
        return "Telugu" if lang == "te" else "African"
    return "Projected" if lang in facts()["projected"] else "Unseen"


def print_means(results: Mapping[str, Mapping[str, Any]], metrics: Iterable[str]) -> None:
    for group in sorted(set(map(group_of, results))):
        members = [own for lang, own in results.items() if group_of(lang) == group]
        columns = {name: [own[name] for own in members if name in own] for name in metrics}
        means = (f"{name} {fmean(own):.2f} ({len(own)})" for name, own in columns.items() if own)
        print(f"{group}:", ", ".join(means))


def tagged_words(pattern: str) -> list[list[tuple[str, str]]]:
    """The sentences of a Masakhane file, which has a word and its tag on each line."""
    rows = (line.split() for line in read_lines(asset(pattern)))
    groups = (list(own) for is_word, own in groupby(rows, bool) if is_word)
    return [[(row[0], row[-1]) for row in own] for own in groups]


def gold_graphs(banks: list[Treebank], split: str) -> list[Graph]:
    assets = DOWNLOADS.parent
    by_bank = (
        b.for_testing(assets) if split == "test" else b.for_training(assets)[1] for b in banks
    )
    return [graph for graphs in by_bank for graph in graphs]


def ntrex(lang: str) -> ParallelText:
    source, target = (word_splitter(blank_pipeline(code), False) for code in ("en", lang))
    return ParallelText((asset(parallel_file("en")), asset(parallel_file(lang))), (source, target))
