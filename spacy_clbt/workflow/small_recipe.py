"""Training the shipped small parser: the large one teaches it, on its treebanks and on NTREX."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from itertools import chain, islice
from math import ceil
from pathlib import Path
from random import Random
from typing import NamedTuple

from thinc.api import fix_random_seed
from torch import nn

from ..batching import bounded_batches
from ..core.base_model import base_model, encoder_credit, encoder_knows
from ..core.encoder_io import load_pretrained
from ..core.parser import Parser
from ..nn.parser import ParserNetwork
from ..nn.pieces import Words
from ..nn.pruning import prune
from ..pipeline.blank import word_splitter
from ..pipeline.meta import add_sources
from ..pipeline.shipped.segmenting import learned_pipeline
from ..pretrained.weights import Weights, shipped_weights, write_weights
from ..training.batches import by_length, mixture
from ..training.checkpoint import Checkpoint, run_digest
from ..training.distillation import StudentSettings, Teacher, distill
from ..ud import Analysis
from .assets import facts, parallel_lines
from .treebanks import source_sentences

# The words of NTREX that are read in English, in a language with a treebank, and in any other.
_ENGLISH_TEXT, _SOURCE_TEXT, _OTHER_TEXT = 50_000, 10_000, 3_000
# A pool is drawn by the square root of its size, times these for EWT and for plain text.
_ENGLISH, _TEXT = 5.5, 0.55
_BITS = 6

Pool = tuple[list[Analysis], float]  # sentences, and how much more often they are drawn


class SmallRecipe(NamedTuple):
    encoder: str = base_model()["small"]["name"]
    layers: int = 6
    units: int = 768  # that each feed-forward layer keeps
    parser: Mapping[str, int] = {"lstm_width": 128, "arc_width": 128, "label_width": 32}
    settings: StudentSettings = StudentSettings(steps=6000)


def train_small(assets: Path, output: Path) -> None:
    write_small(shipped_weights(), list(_pools(assets)), SmallRecipe(), output)


def write_small(weights: Weights, pools: list[Pool], recipe: SmallRecipe, output: Path) -> None:
    """Write `small_weights`. Beside it lie the teacher's answers and the state of the run."""
    large, run = weights.parser(), output / f"small-{weights.digest}"
    examples = [list(map(large.example, sentences)) for sentences, _ in pools]
    shares = [boost * sum(map(len, sentences)) ** 0.5 for sentences, boost in pools]
    teacher = Teacher(large, list(chain.from_iterable(examples)), run)
    stream = mixture(examples, shares, Random(0))
    sample = [eg.sentence.words.form for eg in islice(stream, ceil(sum(shares) / 20))]
    student = _new_student(large, sample, recipe)
    batches = by_length(stream, recipe.settings.words, Random(0))
    checkpoint = Checkpoint(run / "state.safetensors", run_digest([recipe, *pools]))
    distill(student, teacher, batches, recipe.settings, checkpoint)

    manifest = deepcopy(weights.manifest)
    manifest["encoder"] |= {"name": recipe.encoder, "layers": [recipe.layers]}
    manifest["parser"] |= recipe.parser
    (listener,) = manifest["parser"]["tok2vec"]["sources"].values()
    listener["width"] = student.network.n_in
    credits = facts()["credits"]["parallel"], base_model()["credit"], encoder_credit(recipe.encoder)
    add_sources(manifest, credits)
    write_weights(student, manifest, output / "small_weights", _BITS)


def _new_student(teacher: Parser, sample: list[Words], recipe: SmallRecipe) -> Parser:
    fix_random_seed(0)
    encoder = load_pretrained(recipe.encoder, [recipe.layers])
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0  # It reads no sentence often enough to need that.
    prune(encoder, recipe.units, sample)
    shape = replace(teacher.network.shape, dropout=0.05, **recipe.parser)  # type: ignore[arg-type]
    network = ParserNetwork(encoder.width, shape, teacher.network.labels).to(encoder.device)
    return Parser.of(encoder, network, teacher.decoding)


def _pools(assets: Path) -> Iterator[Pool]:
    treebanks = source_sentences(assets)
    for lang, treebank in treebanks.items():
        gold = [Analysis.of(graph).but(lang=lang) for graph in treebank]
        yield gold, _ENGLISH if lang == "en" else 1
    sizes = dict.fromkeys(treebanks, _SOURCE_TEXT) | {"en": _ENGLISH_TEXT}
    for lang in filter(encoder_knows, facts()["ntrex"]):
        lines = parallel_lines(lang, assets)
        Random(lang).shuffle(lines)  # Each language gets other news.
        sentences = filter(None, map(word_splitter(learned_pipeline(lang), False), lines))
        first = next(bounded_batches(sentences, len(lines), sizes.get(lang, _OTHER_TEXT), len))
        yield list(map(Analysis.of_words, first)), _TEXT
