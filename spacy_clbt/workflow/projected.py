"""Trees for the languages that have no treebank, from NTREX's translations into several others."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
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


def projected_trees(weights: Weights, assets: Path, folder: Path) -> dict[str, list[Graph]]:
    """By language. The folder keeps them as CoNLL-U, for a run that resumes and for reading."""
    projection = _Projection(weights, assets)
    # A language may have a second translation, such as es_mx.
    codes = [code for code in facts()["ntrex"] if _language(code) in facts()["projected"]]
    folder.mkdir(parents=True, exist_ok=True)
    found: dict[str, list[Graph]] = {}
    for code in tqdm(codes, "Projecting"):
        if not (path := folder / f"{code}.conllu").exists():
            text = "".join(map(format_conllu, projection.trees(code)))
            with replacing(path) as scratch:
                scratch.write_text(text, encoding="utf-8")
        found.setdefault(_language(code), []).extend(read_conllu(path))
    return found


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

    def trees(self, code: str) -> Iterator[Graph]:
        """A word has only the columns that are likely to be right."""
        lang = _language(code)
        voters, lines = list(map(self._voter, voters_of(lang))), self._words(code)
        usable = {
            i: words
            for i, words in enumerate(lines)
            if i % HELD_OUT_EVERY
            and words
            and max(len(words), *(len(v.vectors[i]) for v in voters)) <= MAX_SENTENCE
        }
        sentences = self._encoded(lang, usable.values())
        linked = [_linked(voter, usable, sentences) for voter in voters]
        votes = zip(*(text.projected() for text in linked), strict=True)
        agreed = list(map(voted, votes, graphs_of(self.parser, sentences)))
        is_known = any(text.is_known for text in linked)
        if not (is_known or lang in self.weights.manifest.get("projected", ())):
            yield from agreed  # The parser's scores say nothing yet.
            return
        hints = (hints_from(tree, in_full=True) for tree in agreed)
        hinted = [s._replace(words=hint) for s, hint in zip(sentences, hints, strict=True)]
        parses = graphs_of(self.parser, hinted, TRUST)
        for parse, tree in zip(parses, agreed, strict=True):
            yield with_features(_where_sure(parse, parse if is_known else tree), tree)

    def _words(self, code: str) -> list[list[str]]:
        lines = parallel_lines(code, self.assets)
        return list(map(word_splitter(learned_pipeline(_language(code)), False), lines))

    def _encoded(self, lang: str, sentences: Iterable[list[str]]) -> list[Encoded]:
        """From now on the parser keeps to this language's conventions."""
        self.parser.decoding = self.weights.decoding(lang)._replace(calibration=None)
        return self.parser.encode(map(Analysis.of_words, sentences))

    def _read_voter(self, lang: str) -> _Voter:
        sentences = self._encoded(lang, [words or ["."] for words in self._words(lang)])
        return _Voter(
            graphs_of(self.parser, sentences), [_vectors(own).half() for own in sentences]
        )


def _language(code: str) -> str:
    return code.partition("_")[0]


def _linked(voter: _Voter, lines: dict[int, list[str]], sentences: list[Encoded]) -> LinkedText:
    sources = [voter.parses[i] for i in lines]
    words = [Pair([word.form for word in voter.parses[i].words], own) for i, own in lines.items()]
    links = [
        align_vectors(voter.vectors[i].float(), _vectors(own))
        for i, own in zip(lines, sentences, strict=True)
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
