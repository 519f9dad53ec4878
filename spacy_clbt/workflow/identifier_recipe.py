"""Counting the language identifier's profiles, in the source treebanks and in NTREX."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import log
from pathlib import Path

import langcodes

from ..pretrained.identifier import SHIPPED_IDENTIFIER, write_identifier
from ..segment.identifier import Identifier, Profile
from ..ud import Graph
from .assets import facts, parallel_lines
from .treebanks import source_sentences

# NTREX's variants that are written in another script than their language's treebanks.
_APART = ("sr_cyrl", "zh_tw")
# A language's prior is its number of writers to this power, as most texts are in few languages.
_POWER, _FEWEST_WRITERS = 0.7, 10_000


def train_identifier(assets: Path, folder: Path) -> None:
    identifier = Identifier.of(list(_profiles(source_sentences(assets), assets)))
    folder.mkdir(exist_ok=True)
    write_identifier(identifier, folder / SHIPPED_IDENTIFIER.name)


def _profiles(treebanks: Mapping[str, list[Graph]], assets: Path) -> Iterator[Profile]:
    texts = defaultdict(list, {k: [graph.text for graph in own] for k, own in treebanks.items()})
    for code in sorted({*treebanks, *facts()["projected"], *_APART} & facts()["ntrex"].keys()):
        # A treebank in another spelling would only blur the language's usual one.
        is_apart = code in treebanks and code in facts()["projected"]
        texts[f"{code}_news" if is_apart else code] += parallel_lines(code, assets)
    for code, own in texts.items():
        writers = langcodes.get(lang := code.partition("_")[0]).writing_population()
        yield Profile(lang, own, _POWER * log(max(writers, _FEWEST_WRITERS)))
