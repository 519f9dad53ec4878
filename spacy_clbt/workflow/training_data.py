"""What the shipped parsers learn from, and how much of each kind."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from ..core.parser import Parser, TrainingExample
from ..training.batches import mixture
from ..training.checkpoint import run_digest
from ..training.respelling import can_be_romanized, respelled, romanized
from ..training.shortening import has_negative_verb, short_sentences, with_homographs
from ..training.typical_text import typical_text
from ..ud import Analysis, Graph
from .names import sentences_with_names

_ByLanguage = Mapping[str, Sequence[Analysis]]
_Treebanks = Mapping[str, Sequence[Graph]]

# So many times as often as by their size: the workflow's source and its target.
_GOLD_BOOSTS, _PROJECTED_BOOSTS, _SHORT_BOOSTS = {"en": 6}, {"es": 3}, {"en": 4, "es": 6}
_HOMOGRAPH_BOOSTS = {"en": 30}  # In most other treebanks they are mainly slips.
_NEGATED_TIMES = 5  # that a sentence with a negative verb is cut
# The share of sentences whose language is not told, so that any other language still parses.
_UNTOLD = 0.15
_LARGE_TREEBANK = 150_000  # words
_MOST_RESPELLED = 300  # sentences of a language


class Shares(NamedTuple):
    """Of the words. Within each, a language is drawn by the square root of its size."""

    gold: float = 0.51
    projected: float = 0.24
    names: float = 0.065
    short: float = 0.115
    negated: float = 0.02  # short sentences with a negative verb
    homographs: float = 0  # those with a verb of two lemmas
    respelled: float = 0.032
    romanized: float = 0.018


class TrainingData(NamedTuple):
    gold: _ByLanguage
    projected: _ByLanguage
    names: _ByLanguage

    @classmethod
    def of(cls, gold: _Treebanks, projected: _Treebanks, assets: Path) -> "TrainingData":
        # Where there is no training file, the development file stands in.
        names = sentences_with_names(assets, "dev") | sentences_with_names(assets, "train")
        return cls(_analyses(gold), _analyses(projected), names)

    @property
    def digest(self) -> str:
        return run_digest(run_digest(own) for by_language in self for own in by_language.values())

    def contexts(self, parser: Parser) -> dict[str, list[str]]:
        """A language with a large treebank would gain little from one, and be slower."""
        texts = {**self.gold, **self.projected}
        return {
            lang: typical_text(parser.plain(words).form for words in own)
            for lang, own in sorted(texts.items())
            if sum(map(len, self.gold.get(lang, ()))) < _LARGE_TREEBANK
        }

    def examples(self, parser: Parser, shares: Shares, draw: Random) -> Iterator[TrainingExample]:
        """Without end."""
        pools, sizes = zip(*_pools(parser, self, shares, draw), strict=True)
        return (
            eg.untold() if draw.random() < _UNTOLD else eg for eg in mixture(pools, sizes, draw)
        )


def _analyses(treebanks: _Treebanks) -> _ByLanguage:
    return {k: [Analysis.of(graph).but(lang=k) for graph in own] for k, own in treebanks.items()}


def _pools(
    parser: Parser, data: TrainingData, shares: Shares, draw: Random
) -> Iterator[tuple[list[TrainingExample], float]]:
    def example(words: Analysis) -> TrainingExample:
        """Nothing is known of the features and the name of a word that projection left untagged."""
        is_tagged = list(map(bool, words.words.upos))
        weights = {"features": is_tagged, "names": is_tagged} if any(is_tagged) else {}
        return parser.example(words, **weights)

    def varied(respell: Callable[[Analysis], Sequence[str]], treebanks: _ByLanguage) -> _ByLanguage:
        """They stand for the languages that it has not seen, and so are in none."""
        drawn = {k: draw.sample(v, min(len(v), _MOST_RESPELLED)) for k, v in treebanks.items()}
        return {k: [own.but(form=respell(own), lang=None) for own in v] for k, v in drawn.items()}

    def negated(treebank: Sequence[Analysis]) -> list[Analysis]:
        long = [*filter(has_negative_verb, treebank)] * _NEGATED_TIMES
        return list(filter(has_negative_verb, short_sentences(long, draw)))

    whole = {**data.projected, **data.gold}
    cyrillic = {k: [own for own in v if can_be_romanized(own.form)] for k, v in whole.items()}
    short = {
        k: list(short_sentences([*v] * _SHORT_BOOSTS.get(k, 1), draw)) for k, v in whole.items()
    }
    # The larger pools are drawn more often already.
    halfway = {lang: boost**0.5 for lang, boost in _SHORT_BOOSTS.items()}
    kinds: list[tuple[_ByLanguage, Mapping[str, float]]] = [
        (data.gold, _GOLD_BOOSTS),
        (data.projected, _PROJECTED_BOOSTS),
        (data.names, {}),
        (short, halfway),
        ({lang: negated(own) for lang, own in whole.items()}, {}),
        ({lang: with_homographs(own) for lang, own in short.items()}, _HOMOGRAPH_BOOSTS),
        (varied(lambda own: respelled(own.form, draw), whole), {}),
        (varied(lambda own: respelled(romanized(own.form), draw), cyrillic), {}),
    ]
    for (by_language, boosts), share in zip(kinds, shares, strict=True):
        sizes = {k: boosts.get(k, 1) * sum(map(len, v)) ** 0.5 for k, v in by_language.items() if v}
        for lang, size in sizes.items():
            yield list(map(example, by_language[lang])), share * size / sum(sizes.values())
