"""Trees for the languages that have no treebank, from NTREX's translations into several others."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple

from torch import Tensor
from tqdm import tqdm

from ..core.parser import Parser
from ..core.sources import Encoded
from ..files import replacing
from ..pipeline.blank import word_splitter
from ..pipeline.shipped.segmenting import learned_pipeline
from ..pretrained.weights import Weights
from ..transfer.align.by_vectors import align_vectors
from ..transfer.parallel import Pair
from ..transfer.self_training.linked import LinkedText
from ..transfer.self_training.projection import hints_from
from ..transfer.self_training.rounds import TRUST, graphs_of, sure_arcs
from ..transfer.self_training.sample import MAX_SENTENCE
from ..transfer.self_training.voting import voted, with_features
from ..ud import Analysis, Graph, Node, format_conllu, read_conllu
from .assets import facts, parallel_lines

# These lines are never learned, so they can show how sure the parser is of new text.
HELD_OUT_EVERY = 15


class _Voter(NamedTuple):
    """A language's translation, by line."""

    parses: list[Graph]
    vectors: list[Tensor]


def projected_trees(
    weights: Weights, assets: Path, lines: int, folder: Path
) -> dict[str, list[Graph]]:
    """By language. The folder keeps them as CoNLL-U, for a run that resumes and for reading."""
    projection = _Projection(weights, assets)
    paths = {lang: folder / f"{lang}.conllu" for lang in facts()["projected"]}
    folder.mkdir(parents=True, exist_ok=True)
    for lang, path in tqdm(paths.items(), "Projecting"):
        if not path.exists():
            trees = projection.trees(lang, lines, Random(weights.digest + lang))
            with replacing(path) as scratch:
                scratch.write_text("".join(map(format_conllu, trees)), encoding="utf-8")
    return {lang: list(read_conllu(path)) for lang, path in paths.items()}


def voters_of(lang: str) -> list[str]:
    """Its relatives or the languages that are built most like it, and then English."""
    return [*facts()["projected"][lang].split(), "en"]


class _Projection:
    """It parses each voter's translation once, whatever the number of languages that ask."""

    def __init__(self, weights: Weights, assets: Path) -> None:
        self.weights, self.assets = weights, assets
        self._voter = cache(self._read_voter)

    @cached_property
    def parser(self) -> Parser:
        return self.weights.parser()

    def trees(self, lang: str, count: int, draw: Random) -> Iterator[Graph]:
        """Those of `count` lines. A word has only the columns that are likely to be right."""
        voters, lines = list(map(self._voter, voters_of(lang))), self._words(lang)
        usable = [
            i
            for i, words in enumerate(lines)
            if words and max(len(words), *(len(v.vectors[i]) for v in voters)) <= MAX_SENTENCE
        ]
        learned = [i for i in usable if i % HELD_OUT_EVERY]
        drawn = draw.sample(learned, min(count, len(learned)))
        chosen = dict(zip(drawn, self._encoded(lang, [lines[i] for i in drawn]), strict=True))
        linked = [_linked(voter, lines, usable, chosen) for voter in voters]
        by_line = dict(
            zip(usable, zip(*(text.projected() for text in linked), strict=True), strict=True)
        )
        own = graphs_of(self.parser, list(chosen.values()))
        agreed = list(map(voted, map(by_line.__getitem__, drawn), own))
        is_known = any(text.is_known for text in linked)
        if not (is_known or lang in self.weights.manifest.get("projected", ())):
            yield from agreed  # The parser's scores say nothing yet.
            return
        hints = (hints_from(tree, in_full=True) for tree in agreed)
        hinted = [s._replace(words=hint) for s, hint in zip(chosen.values(), hints, strict=True)]
        parses = graphs_of(self.parser, hinted, TRUST)
        for parse, tree in zip(parses, agreed, strict=True):
            yield with_features(_where_sure(parse, parse if is_known else tree), tree)

    def _words(self, lang: str) -> list[list[str]]:
        lines = parallel_lines(lang, self.assets)
        return list(map(word_splitter(learned_pipeline(lang), False), lines))

    def _encoded(self, lang: str, sentences: Sequence[list[str]]) -> list[Encoded]:
        """From now on the parser keeps to this language's conventions."""
        self.parser.decoding = self.weights.decoding(lang)._replace(calibration=None)
        return self.parser.encode(map(Analysis.of_words, sentences))

    def _read_voter(self, lang: str) -> _Voter:
        sentences = self._encoded(lang, [words or ["."] for words in self._words(lang)])
        return _Voter(
            graphs_of(self.parser, sentences), [_vectors(own).half() for own in sentences]
        )


def _linked(
    voter: _Voter, lines: list[list[str]], usable: list[int], chosen: dict[int, Encoded]
) -> LinkedText:
    """The statistics count all lines, and only the chosen ones have vectors."""
    sources = [voter.parses[i] for i in usable]
    words = [Pair([word.form for word in voter.parses[i].words], lines[i]) for i in usable]
    links = [
        align_vectors(voter.vectors[i].float(), _vectors(chosen[i])) if i in chosen else []
        for i in usable
    ]
    return LinkedText.of(sources, words, links, links)


def _vectors(sentence: Encoded) -> Tensor:
    (vectors,) = sentence.vectors.values()
    return vectors


def _where_sure(parse: Graph, otherwise: Graph) -> Graph:
    """A word whose arc is not sure has none, and gets its tag from the other analysis."""

    def kept(word: Node, other: Node, is_sure: bool) -> Node:
        tag = word.upos if is_sure else other.upos
        feats, head = word.feats if tag == word.upos else None, word.head if is_sure else None
        return Node(word.id, word.form, upos=tag, feats=feats, head=head, deprel=word.deprel)

    return Graph(tuple(map(kept, parse.words, otherwise.words, sure_arcs(parse))))
