"""Training the shipped small parser: the large one teaches it, on its treebanks and on NTREX."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from itertools import chain, cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from thinc.api import fix_random_seed
from torch import nn

from ..core.base_model import base_model, encoder_credit
from ..core.encoder_io import load_pretrained
from ..core.parser import Parser
from ..nn.encoder import WordEncoder
from ..nn.parser import ParserNetwork
from ..nn.pieces import Words
from ..nn.pruning import prune
from ..nn.word_forming import FormingShape, WordForming, add_forming, forming_of, set_languages
from ..pipeline.blank import word_splitter
from ..pipeline.meta import add_sources
from ..pipeline.shipped.segmenting import learned_pipeline
from ..pretrained.weights import SHIPPED, Weights, shipped_weights, write_weights
from ..training.batches import by_length
from ..training.checkpoint import Checkpoint, run_digest
from ..training.distillation import StudentSettings, Teacher, distill
from ..ud import Graph
from ..ud.analysis import graph_of_words
from .assets import facts, parallel_lines
from .projected import HELD_OUT_EVERY
from .training_data import Shares, TrainingData
from .treebanks import source_sentences

_LINES = 800  # of each language's plain text
# Of a language with no treebank, so many lines are parsed, to cut short sentences out of them.
_PARSED = 300
_SAMPLE = 10  # batches, by which the units are chosen
_BITS = 6  # Four cost about half a point of LAS.


class SmallRecipe(NamedTuple):
    encoder: str = base_model()["small"]["name"]
    layers: int = 6
    units: int = 768  # that each feed-forward layer keeps
    parser: Mapping[str, int] = {"lstm_width": 128, "arc_width": 128, "label_width": 32}
    settings: StudentSettings = StudentSettings(steps=5000)
    forming: FormingShape = FormingShape(rank=32, shifted=0, narrowed=2)
    # In the place of projected trees it has plain text, in the languages with a treebank too.
    shares: Shares = Shares(0.44, 0.36, 0.05, 0.1, 0.015, 0.005, 0.02, 0.01)
    taught: int = 3000  # batches. Then they come again, which spares the teacher.


def train_small(assets: Path, output: Path) -> None:
    weights = shipped_weights()
    languages = (lang for lang in weights.languages if lang in facts()["ntrex"])
    large = weights.parser()
    texts = {lang: _text(lang, assets) for lang in languages}
    for lang in weights.manifest["projected"]:
        large.decoding = weights.decoding(lang)
        texts[lang][:_PARSED] = large.parse(texts[lang][:_PARSED])
    data = TrainingData.of(source_sentences(assets), texts, assets)
    write_small(weights, data, SmallRecipe(), output, shipped_weights("small"))


def write_small(
    weights: Weights, data: TrainingData, recipe: SmallRecipe, output: Path, start: Weights | None
) -> None:
    """Write `small_weights`. Beside it lie the teacher's answers and the state of the run.

    It goes on from the weights `start`, if there are any.
    """
    large, run = weights.parser(), output / f"small-{weights.digest}"
    settings, draw = recipe.settings, Random(start.digest if start else 0)
    examples = data.examples(large, recipe.shares, draw)
    batches = list(
        islice(by_length(examples, settings.words, draw), min(settings.steps, recipe.taught))
    )
    teacher = Teacher(large, list(chain.from_iterable(batches)), run)
    sample = [example.sentence.words.form for batch in batches[:_SAMPLE] for example in batch]
    student = _student(large, start, sample, recipe)
    digest = run_digest([recipe, data.digest, start and start.digest])
    checkpoint = Checkpoint(run / "state.safetensors", digest)
    distill(student, teacher, cycle(batches), settings, checkpoint)

    manifest = deepcopy(weights.manifest)
    manifest["shares_labels"] = weights.folder == SHIPPED
    manifest["encoder"] |= {"name": recipe.encoder, "layers": [recipe.layers]}
    manifest["parser"] |= recipe.parser
    (listener,) = manifest["parser"]["tok2vec"]["sources"].values()
    listener["width"] = student.network.n_in
    credits = facts()["credits"]["parallel"], base_model()["credit"], encoder_credit(recipe.encoder)
    add_sources(manifest, credits)
    write_weights(student, manifest, output / "small_weights", _BITS)


def _text(lang: str, assets: Path) -> list[Graph]:
    lines = [line for i, line in enumerate(parallel_lines(lang, assets)) if i % HELD_OUT_EVERY]
    Random(lang).shuffle(lines)  # Each language gets other news first.
    sentences = map(word_splitter(learned_pipeline(lang), False), lines[:_LINES])
    return [graph_of_words(words) for words in sentences if words]


def _student(
    teacher: Parser, start: Weights | None, sample: list[Words], recipe: SmallRecipe
) -> Parser:
    fix_random_seed(0)
    encoder = start.encoder() if start else load_pretrained(recipe.encoder, [recipe.layers])
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0  # It reads no sentence often enough to need that.
    if not start:
        prune(encoder, recipe.units, sample)
    (large,) = teacher.encoders.values()
    if taught := forming_of(large.transformer):
        if not forming_of(encoder.transformer):
            _add_forming_like(taught, encoder, recipe.forming)
        set_languages(encoder.transformer, taught.shape.languages)
    shape = replace(teacher.network.shape, dropout=0.05, **recipe.parser)  # type: ignore[arg-type]
    network = ParserNetwork(encoder.width, shape, teacher.network.labels).to(encoder.device)
    if start:  # A layer for another number of labels begins afresh.
        own, old = network.state_dict(), start.network().state_dict()
        network.load_state_dict(own | {k: v for k, v in old.items() if v.shape == own[k].shape})
    return Parser.of(encoder, network, teacher.decoding)


@torch.no_grad()
def _add_forming_like(taught: WordForming, encoder: WordEncoder, shape: FormingShape) -> None:
    """The shifts start as the main components of the teacher's, and as yet move nothing."""
    add_forming(encoder.transformer, shape)
    shifts, forming = taught.shifts.weight.float(), encoder.transformer.forming
    axes = torch.linalg.eigh(shifts.T @ shifts).eigenvectors[:, -shape.rank :]
    forming.shifts.weight[: len(shifts)] = shifts @ axes  # MiniLM's table has spare rows.
    forming.lift.weight.zero_()
