"""A stage of the shipped parser's training: on gold trees, projected trees and names together.

It goes on from compressed weights and writes such weights, so a long run is several stages.
"""

from copy import deepcopy
from dataclasses import replace
from itertools import chain, filterfalse
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from thinc.api import fix_random_seed

from ..core.base_model import base_model, encoder_knows
from ..core.parser import Parser
from ..nn.parser import collect_labels
from ..nn.word_forming import LANGUAGES, FormingShape, add_forming, forming_of, set_languages
from ..pretrained.weights import Weights, write_weights
from ..training.batches import by_length
from ..training.checkpoint import Checkpoint, run_digest
from ..training.fit import Schedule, fit, ramp
from .assets import facts
from .projected import projected_trees
from .training_data import Shares, TrainingData
from .treebanks import listed_treebanks, own_sentences, source_sentences

# The multiples of the parser's rate for the encoder, the pieces' and the languages' shifts, and the
# maps beside those.
_ENCODER, _SHIFTS, _LANGUAGES, _FORMING = 0.08, 5.0, 2.5, 0.15
# Going back this part of the way costs the source languages nothing, and helps the projected ones.
_UNDONE = 1 / 3
_WARM_UP, _DECAY = 50, 0.7  # steps, and a share of them


class Stage(NamedTuple):
    steps: int = 6400
    words: int = 1000  # in a batch
    rate: float = 0.002
    masked: float = 0.05
    # For weights that do not form words yet. The layers below the shifts never learn.
    forming: FormingShape = FormingShape(rank=64, shifted=3, narrowed=3)
    shares: Shares = Shares()


_CLOSING = Stage(
    500,
    rate=0.0006,
    shares=Shares(0.47, 0.14, 0.07, 0.2, 0.05, 0.03, 0.025, 0.015),
)


def train_multilingual(weights: Weights, assets: Path, own: Path | None, output: Path) -> Weights:
    """`own` is a file or folder with the user's treebanks."""
    stage, (added, unknown) = Stage(), own_sentences(own)
    gold = source_sentences(assets)
    for lang, treebank in added.items():
        gold.setdefault(lang, []).extend(treebank)
    projected = projected_trees(weights, assets, output / f"projected-{weights.digest}")
    credits = [bank.credit for bank in listed_treebanks() if bank.learn] + unknown
    credits += [facts()["credits"]["parallel"], facts()["credits"]["names"], base_model()["credit"]]
    data = TrainingData.of(gold, projected, assets)
    long = output / f"long-{weights.digest}"
    if not (long / "weights").exists():
        run_stage(weights, data, credits, stage, long)
    return run_stage(Weights(long / "weights"), data, credits, _CLOSING, output, weights)


def run_stage(
    weights: Weights,
    data: TrainingData,
    credits: list[dict[str, str]],
    stage: Stage,
    output: Path,
    before: Weights | None = None,
) -> Weights:
    """Write `weights` into the folder, where an interrupted stage also keeps its state.

    The closing part is given the weights from `before` the long one.
    """
    fix_random_seed(0)
    output.mkdir(parents=True, exist_ok=True)
    parser, draw = weights.parser(), Random(weights.digest)  # Each stage reads other sentences.
    _relabel(parser, data)
    (encoder,) = parser.encoders.values()
    if not forming_of(encoder.transformer):
        add_forming(encoder.transformer, stage.forming)
    if before:
        _go_back(parser, before.parser())
        # Where the published encoder knows a language, its shift has mostly taken up the errors of
        # the projection, and so is dropped.
        shifted = {*data.gold, *filterfalse(encoder_knows, data.projected)}
        set_languages(encoder.transformer, sorted(shifted), data.contexts(parser))
    else:
        set_languages(encoder.transformer, sorted({*data.gold, *data.projected}))
    forming: Any = forming_of(encoder.transformer)

    examples = data.examples(parser, stage.shares, draw)
    batches = map(parser.batch, by_length(examples, stage.words, draw))
    rate = ramp(stage.rate, stage.steps, min(_WARM_UP, stage.steps / 10), _DECAY * stage.steps)
    scales = {
        forming.shifts: _SHIFTS,
        forming.languages: _LANGUAGES,
        forming: _FORMING,
        encoder: _ENCODER,
    }
    digest = run_digest([weights.digest, stage, data.digest])
    checkpoint = Checkpoint(output / "state.safetensors", digest)
    with encoder.tuning(max(encoder.layers) - forming.shape.shifted, stage.masked):
        forming.float().requires_grad_(True)
        fit(parser, batches, Schedule(stage.steps, rate, scales), checkpoint)

    manifest: Any = deepcopy(weights.manifest) | {
        "sources": credits,
        "projected": [*data.projected],
    }
    manifest["parser"]["heads"] = list(parser.network.heads)
    write_weights(parser, manifest, output / "weights")
    checkpoint.path.unlink(missing_ok=True)
    return Weights(output / "weights")


def _go_back(parser: Parser, earlier: Parser) -> None:
    """The average of two stages' weights (Wortsman et al. 2022). What is new since then stays."""
    then = dict(earlier.named_parameters())
    for name, weight in parser.named_parameters():
        is_learned = "word_embeddings" not in name and not name.endswith(LANGUAGES)
        if is_learned and name in then and then[name].shape == weight.shape:
            weight.data.lerp_(then[name].data, _UNDONE)


def _relabel(parser: Parser, data: TrainingData) -> None:
    """A language's conventions and words are those of today's treebanks alone."""
    network = parser.network
    labels = collect_labels(network.heads, chain(*data.gold.values()), multilingual=True)
    labels |= collect_labels(["names"], chain(*data.names.values()))
    network.extend(labels)
    for name, head in network.heads.items():
        head.labels = replace(head.labels, conventions=labels[name].conventions)
