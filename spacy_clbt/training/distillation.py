"""Giving a pipeline a smaller encoder, which learns from the pipeline's own."""

import random
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import NamedTuple

import torch
from spacy import Language
from thinc.api import fix_random_seed
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from tqdm import tqdm

from ..batching import batch_by_length, shuffled_batches
from ..errors import ClbtError, warn
from ..files import read_lines
from ..nn.encoder import WordEncoder
from ..nn.least_squares import Sums, fit_ridge
from ..nn.parser import GraphParser, Targets
from ..pipeline import ENCODER
from ..pipeline.architectures.networks import word_encoder
from ..pipeline.blank import facts_code, word_splitter
from ..pipeline.components.word_encoder import WordEncoderPipe
from ..pipeline.doc.conversion import graph_of_words, read_graphs
from ..pipeline.folders import find_encoder
from ..pipeline.loading import parse_encoded, parse_gold_words, parser_of
from ..pipeline.meta import record_scores
from ..pipeline.saving import inherit_credits
from ..segment.sentences import MAX_SENTENCE_LINE
from ..segment.truecasing import plain_forms
from ..ud import Analysis, Graph, has_tree
from .calibrating import THOROUGH, calibrate
from .corpus import is_treebank
from .swapping import check_swappable, encoded, parser_inputs, swap_encoder

_WORDS_PER_BATCH = 500
_ENCODER_RATE, _RATE = 4e-4, 1e-3
_MASKED = 0.1
# Of the distance between the two parsers' states, as a share of their variance, beside the arcs.
_STATE_WEIGHT = 4.0
_SENTENCES_AT_ONCE = 1024
_MAX_SENTENCE = 500
# Sentences on which the student is calibrated.
_ONE_HELD_OUT_IN, _MOST_HELD_OUT = 20, 200


class _Example(NamedTuple):
    words: list[str]
    targets: Targets
    states: Tensor  # what the teacher's scorers read, in half precision


def distill(
    nlp: Language, name: str, student: WordEncoder, data: list[Graph], epochs: float
) -> None:
    """Put `student`, which is the model `name`, in the place of all that the parser reads.

    A map from it into the space of those becomes part of the parser, which so starts as it is.
    Both then learn each sentence's gold graph, or else the pipeline's, and the parser's old states.
    """
    check_swappable(nlp, "be distilled")
    fix_random_seed(0)
    short = [graph for graph in data if len(graph.words) <= _MAX_SENTENCE]
    if skipped := len(data) - len(short):
        warn(f"Skipped {skipped:,} sentences of over {_MAX_SENTENCE} words.")
    random.shuffle(short)
    held_out = _with_trees(nlp, short[: min(len(short) // _ONE_HELD_OUT_IN, _MOST_HELD_OUT)])
    examples, weight = _ask_teacher(nlp, student, short[len(held_out) :])
    swap_encoder(nlp, name, student, weight)
    record_scores(nlp.meta, None)  # They were the teacher's.
    with student.tuning(max(student.layers), _MASKED):
        _train(student, parser_of(nlp).network, examples, epochs)
    calibrate(nlp, held_out, THOROUGH)


def _with_trees(nlp: Language, sentences: list[Graph]) -> list[Graph]:
    parses = parse_gold_words(nlp, sentences)
    return [own if has_tree(own) else parsed for own, parsed in zip(sentences, parses, strict=True)]


def student_from(nlp: Language, pipeline: str, layer: int | None) -> tuple[str, WordEncoder]:
    """A stored pipeline's encoder and the name of its base model. `nlp` gets its credits."""
    stored = find_encoder(pipeline, ENCODER)
    model = word_encoder(stored.base_name, [layer or max(stored.layers)])
    pipe = WordEncoderPipe(nlp.vocab, model, ENCODER, frozen=False)
    pipe.initialize(list, pipeline=pipeline)
    inherit_credits(nlp, stored.encoder.parent)
    return stored.base_name, pipe.encoder


@torch.no_grad()
def _ask_teacher(
    nlp: Language, student: WordEncoder, shuffled: list[Graph]
) -> tuple[list[_Example], Tensor]:
    """The examples, and a first map from the student's vectors to those that the parser reads."""
    parser, examples, weight = parser_of(nlp).network.eval(), [], None
    for start in tqdm(range(0, len(shuffled), _SENTENCES_AT_ONCE), "Asking the teacher"):
        graphs = shuffled[start : start + _SENTENCES_AT_ONCE]
        words = [plain_forms(graph, facts_code(nlp)) for graph in graphs]
        inputs = encoded(nlp, words)
        if bare := [i for i, graph in enumerate(graphs) if not has_tree(graph)]:
            for i, parsed in zip(bare, parse_encoded(nlp, (inputs[i] for i in bare)), strict=True):
                graphs[i] = parsed
        vectors = parser_inputs(nlp, inputs)
        if weight is None:
            weight = fit_ridge(Sums.of(torch.cat(student.predict(words)), torch.cat(vectors)))
        for batch in batch_by_length(list(map(len, words)), 4 * _WORDS_PER_BATCH):
            (states, is_word, _), _ = parser([vectors[i] for i in batch])
            for i, rows, kept in zip(batch, states.half(), is_word, strict=True):
                targets = parser.targets(Analysis.of(graphs[i]))
                examples.append(_Example(words[i], targets, rows[kept]))
    if weight is None:
        raise ClbtError("There is no sentence to learn from.")
    return examples, weight


def _train(student: WordEncoder, parser: GraphParser, data: list[_Example], epochs: float) -> None:
    groups = [
        {"params": [w for w in student.parameters() if w.requires_grad], "lr": _ENCODER_RATE},
        {"params": [w for w in parser.parameters() if w.requires_grad], "lr": _RATE},
    ]
    batches = []
    for _ in range(ceil(epochs)):
        shuffled = random.sample(data, len(data))
        batches += shuffled_batches(shuffled, [len(eg.words) for eg in shuffled], _WORDS_PER_BATCH)
    batches = batches[: ceil(len(batches) * epochs / ceil(epochs))]
    steps, adam = len(batches), torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    rates = LambdaLR(adam, lambda step: min(20 * (step + 1), steps - step) / steps)
    variance = torch.cat([eg.states for eg in data[:_SENTENCES_AT_ONCE]]).float().var()
    for batch in tqdm(batches, "Training", mininterval=2):
        words, targets, wanted = zip(*batch, strict=True)
        states, scores = parser.train()(student(words))
        loss, own = parser.loss(states, scores, targets), states.values[states.is_word].float()
        distance = (own - torch.cat(wanted)).square().mean(1).sum() / variance
        ((loss + _STATE_WEIGHT * distance) / len(own)).backward()
        for group in adam.param_groups:
            nn.utils.clip_grad_norm_(group["params"], 1.0)
        adam.step()
        adam.zero_grad(set_to_none=False)
        rates.step()
    adam.zero_grad()
    student.weights_changed()


def read_to_distill(nlp: Language, path: Path, encoding: str | None) -> Iterator[Graph]:
    """A treebank's graphs, or the words of each line that is short enough to be a sentence."""
    if is_treebank(path):
        return read_graphs(path, encoding)
    split = word_splitter(nlp, tokenized=False)
    lines = (" ".join(line.split()) for line in read_lines(path, encoding))
    return (graph_of_words(split(line)) for line in lines if 0 < len(line) <= MAX_SENTENCE_LINE)
