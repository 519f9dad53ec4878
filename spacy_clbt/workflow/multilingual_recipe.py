"""A stage of the shipped parser's training: on gold trees, projected trees and names together.

It goes on from compressed weights and writes such weights, so a long run is several stages.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from thinc.api import fix_random_seed

from ..core.base_model import base_model
from ..core.parser import Parser, TrainingExample
from ..nn.parser import collect_labels
from ..nn.word_forming import FormingShape, add_forming, add_languages, forming_of
from ..pretrained.weights import Weights, write_weights
from ..training.batches import by_length, mixture
from ..training.checkpoint import Checkpoint, run_digest
from ..training.fit import Schedule, fit, ramp
from ..training.respelling import can_be_romanized, respelled, romanized
from ..training.shortening import has_negative_verb, short_sentences
from ..ud import Analysis, Graph
from .assets import facts
from .names import sentences_with_names
from .projected import projected_trees
from .treebanks import listed_treebanks, own_sentences, source_sentences

_ByLanguage = Mapping[str, Sequence[Analysis]]

# So many times as often as by their size: the workflow's source and its target.
_GOLD_BOOSTS, _PROJECTED_BOOSTS, _SHORT_BOOSTS = {"en": 6}, {"es": 3}, {"en": 4, "es": 6}
_NEGATED_TIMES = 5  # that a sentence with a negative verb is cut
# The share of sentences whose language is not told, so that any other language still parses.
_UNTOLD = 0.15
_MOST_RESPELLED = 300  # sentences of a language
# The multiples of the parser's rate for the encoder, the pieces' and the languages' shifts, and the
# maps beside those.
_ENCODER, _SHIFTS, _LANGUAGES, _FORMING = 0.08, 5.0, 2.5, 0.15
_WARM_UP, _DECAY = 50, 0.7  # steps, and a share of them


class Shares(NamedTuple):
    """Of the words. Within each, a language is drawn by the square root of its size."""

    gold: float = 0.51
    projected: float = 0.24
    names: float = 0.065
    short: float = 0.115
    negated: float = 0.02  # short sentences with a negative verb
    respelled: float = 0.032
    romanized: float = 0.018


class Stage(NamedTuple):
    steps: int = 6400
    words: int = 1000  # in a batch
    rate: float = 0.002
    masked: float = 0.05
    # For weights that do not form words yet. The layers below the shifts never learn.
    forming: FormingShape = FormingShape(rank=64, shifted=3, narrowed=3)
    shares: Shares = Shares()


class TrainingData(NamedTuple):
    gold: _ByLanguage
    projected: _ByLanguage
    names: _ByLanguage
    credits: list[dict[str, str]]


def train_multilingual(weights: Weights, assets: Path, own: Path | None, output: Path) -> Weights:
    """`own` is a file or folder with the user's treebanks."""
    stage, (added, unknown) = Stage(), own_sentences(own)
    gold = source_sentences(assets)
    for lang, treebank in added.items():
        gold.setdefault(lang, []).extend(treebank)
    projected = projected_trees(weights, assets, output / f"projected-{weights.digest}")
    # Where there is no training file, the development file stands in.
    names = sentences_with_names(assets, "dev") | sentences_with_names(assets, "train")
    credits = [bank.credit for bank in listed_treebanks() if bank.learn] + unknown
    credits += [facts()["credits"]["parallel"], facts()["credits"]["names"], base_model()["credit"]]
    data = TrainingData(_analyses(gold), _analyses(projected), names, credits)
    return run_stage(weights, data, stage, output)


def run_stage(weights: Weights, data: TrainingData, stage: Stage, output: Path) -> Weights:
    """Write `weights` into the folder, where an interrupted stage also keeps its state."""
    fix_random_seed(0)
    output.mkdir(parents=True, exist_ok=True)
    parser, draw = weights.parser(), Random(weights.digest)  # Each stage reads other sentences.
    _relabel(parser, data)
    (encoder,) = parser.encoders.values()
    if not forming_of(encoder.transformer):
        add_forming(encoder.transformer, stage.forming)
    add_languages(encoder.transformer, sorted({*data.gold, *data.projected}))
    forming: Any = forming_of(encoder.transformer)

    pools, shares = zip(*_pools(parser, data, stage.shares, draw), strict=True)
    stream = (eg.untold() if draw.random() < _UNTOLD else eg for eg in mixture(pools, shares, draw))
    batches = map(parser.batch, by_length(stream, stage.words, draw))
    rate = ramp(stage.rate, stage.steps, min(_WARM_UP, stage.steps / 10), _DECAY * stage.steps)
    scales = {
        forming.shifts: _SHIFTS,
        forming.languages: _LANGUAGES,
        forming: _FORMING,
        encoder: _ENCODER,
    }
    texts = (run_digest(own) for by_language in data[:3] for own in by_language.values())
    checkpoint = Checkpoint(
        output / "state.safetensors", run_digest([weights.digest, stage, *texts])
    )
    with encoder.tuning(max(encoder.layers) - forming.shape.shifted, stage.masked):
        forming.float().requires_grad_(True)
        fit(parser, batches, Schedule(stage.steps, rate, scales), checkpoint)

    manifest: Any = deepcopy(weights.manifest) | {
        "sources": data.credits,
        "projected": [*data.projected],
    }
    manifest["parser"]["heads"] = list(parser.network.heads)
    write_weights(parser, manifest, output / "weights")
    checkpoint.path.unlink(missing_ok=True)
    return Weights(output / "weights")


def _analyses(treebanks: Mapping[str, list[Graph]]) -> _ByLanguage:
    return {k: [Analysis.of(graph).but(lang=k) for graph in own] for k, own in treebanks.items()}


def _relabel(parser: Parser, data: TrainingData) -> None:
    """A language's conventions and words are those of today's treebanks alone."""
    network = parser.network
    labels = collect_labels(network.heads, chain(*data.gold.values()), multilingual=True)
    labels |= collect_labels(["names"], chain(*data.names.values()))
    network.extend(labels)
    for name, head in network.heads.items():
        head.labels = replace(head.labels, conventions=labels[name].conventions)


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
    short = {lang: list(short_sentences(own, draw)) for lang, own in whole.items()}
    kinds = [
        (data.gold, _GOLD_BOOSTS),
        (data.projected, _PROJECTED_BOOSTS),
        (data.names, {}),
        (short, _SHORT_BOOSTS),
        ({lang: negated(own) for lang, own in whole.items()}, {}),
        (varied(lambda own: respelled(own.form, draw), whole), {}),
        (varied(lambda own: respelled(romanized(own.form), draw), cyrillic), {}),
    ]
    for (by_language, boosts), share in zip(kinds, shares, strict=True):
        sizes = {k: boosts.get(k, 1) * sum(map(len, v)) ** 0.5 for k, v in by_language.items() if v}
        for lang, size in sizes.items():
            yield list(map(example, by_language[lang])), share * size / sum(sizes.values())
