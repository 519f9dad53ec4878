"""Giving a pipeline a smaller encoder, which learns from the pipeline's own."""

import random
import warnings
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from thinc.api import fix_random_seed
from torch import Tensor, nn
from tqdm import tqdm

from ..errors import ClbtError
from ..graph.types import Graph, has_tree
from ..models.architectures import torch_module, torch_shim, word_encoder
from ..models.batching import batch_by_length, shuffled_batches
from ..models.encoder import WordEncoder
from ..models.labels import Target
from ..models.parser import GraphParser
from ..pipeline.donors import find_donor
from ..pipeline.factories import ENCODER
from ..pipeline.projector import projectors_of
from ..pipeline.word_encoder import WordEncoderPipe, encoders_of
from ..training.assembly import full_name, inherit_credits, parser_of
from .lessons import Side, parse_sides
from .maps import Sums, fit_ridge

_WORDS_PER_BATCH = 500
_ENCODER_RATE, _RATE = 4e-4, 1e-3
_MASKED = 0.1
# Of the distance between the two parsers' states, as a share of their variance, beside the arcs.
_STATE_WEIGHT = 4.0
_SENTENCES_AT_ONCE = 1024
_MAX_SENTENCE = 500


class _Example(NamedTuple):
    words: list[str]
    target: Target
    states: Tensor  # what the teacher's scorers read, in half precision


def distill(
    nlp: Language, name: str, student: WordEncoder, sentences: Sequence[Graph], epochs: float
) -> None:
    """Put `student`, which is the model `name`, in the place of the pipeline's encoder.

    A map from it into the old encoder's space becomes part of the parser, which so starts as it is.
    Both then learn each sentence's gold graph, or else the pipeline's, and the parser's old states.
    """
    pipe = _only_encoder(nlp)
    fix_random_seed(0)
    examples, weight = _ask_teacher(nlp, pipe, student, sentences)
    _set_encoder(nlp, pipe, name, student)
    _absorb_map(nlp, weight)
    with student.tuning(max(student.layers), _MASKED):
        _train(student, torch_module(parser_of(nlp).model), examples, epochs)


def borrow_student(nlp: Language, pipeline: str, layer: int | None) -> tuple[str, WordEncoder]:
    """A stored pipeline's encoder and the name of its base model. `nlp` gets its credits."""
    donor = find_donor(pipeline, ENCODER)
    model = word_encoder(donor.base_name, [layer or max(donor.layers)])
    pipe = WordEncoderPipe(nlp.vocab, model, ENCODER, frozen=False)
    pipe.initialize(list, pipeline=pipeline)
    inherit_credits(nlp, donor.encoder.parent)
    return donor.base_name, pipe.encoder


def _only_encoder(nlp: Language) -> WordEncoderPipe:
    pipes = encoders_of(nlp)
    layers = [layer.name for layer in parser_of(nlp).embedder.walk()]
    if len(pipes) != 1 or layers != ["ace_embedder", "encoder_listener"]:
        raise ClbtError(f"{full_name(nlp)} cannot be distilled: it must read one encoder alone.")
    for name, pipe in nlp.components:
        inner = pipe.model.walk() if isinstance(pipe, TrainablePipe) else ()
        if pipe is not parser_of(nlp) and any(layer.name == "encoder_listener" for layer in inner):
            raise ClbtError(
                f"{full_name(nlp)} cannot be distilled: {name} reads its encoder too. "
                "Remove that component, and train it again on the small pipeline."
            )
    return pipes[0]


def _set_encoder(nlp: Language, pipe: WordEncoderPipe, name: str, student: WordEncoder) -> None:
    torch_shim(pipe.model).module, pipe.frozen = student, False
    config = nlp.get_pipe_config(pipe.name)
    config["frozen"] = False
    for settings in (config["model"], pipe.model.attrs):
        settings.update(name=name, layers=student.layers)


def _absorb_map(nlp: Language, weight: Tensor) -> None:
    """Let the parser read the vectors from which `weight` maps, with no projector between."""
    for projector in projectors_of(nlp):
        nlp.remove_pipe(projector.name)
    parser, width = parser_of(nlp), weight.shape[1]
    (source,) = nlp.get_pipe_config(parser.name)["model"]["tok2vec"]["sources"].values()
    source["width"] = width
    for layer in parser.embedder.walk():
        layer.set_dim("nO", width, force=True)
    parser.take_over(parser, lambda reader: reader @ weight.to(reader.device))


@torch.no_grad()
def _ask_teacher(
    nlp: Language, pipe: WordEncoderPipe, student: WordEncoder, sentences: Sequence[Graph]
) -> tuple[list[_Example], Tensor]:
    """The examples, and a first map from the student's vectors to those that the parser reads."""
    parser, examples, weight = parser_of(nlp), [], None
    shuffled = [graph for graph in sentences if len(graph.words) <= _MAX_SENTENCE]
    if skipped := len(sentences) - len(shuffled):
        warnings.warn(f"Skipped {skipped:,} sentences of over {_MAX_SENTENCE} words.", stacklevel=2)
    random.shuffle(shuffled)
    for start in tqdm(range(0, len(shuffled), _SENTENCES_AT_ONCE), "Asking the teacher"):
        graphs = shuffled[start : start + _SENTENCES_AT_ONCE]
        words = [[word.form for word in graph.words] for graph in graphs]
        vectors = pipe.encoder.predict(words)
        if bare := [i for i, graph in enumerate(graphs) if not has_tree(graph)]:
            sides = [Side(words[i], {pipe.name: vectors[i]}) for i in bare]
            for i, parsed in zip(bare, parse_sides(nlp, sides), strict=True):
                graphs[i] = parsed
        for projector in projectors_of(nlp):
            vectors = list(map(projector.apply, vectors))
        if weight is None:
            weight = fit_ridge(Sums.of(torch.cat(student.predict(words)), torch.cat(vectors)))
        for batch in batch_by_length(list(map(len, words)), 4 * _WORDS_PER_BATCH):
            states = torch_module(parser.model).eval().word_states([vectors[i] for i in batch])
            for i, rows in zip(batch, states, strict=True):
                examples.append(_Example(words[i], parser.label_set.target(graphs[i]), rows.half()))
    if weight is None:
        raise ClbtError("There is no sentence to learn from.")
    return examples, weight


def _train(
    student: WordEncoder, parser: GraphParser, examples: list[_Example], epochs: float
) -> None:
    groups = [
        {"params": [w for w in student.parameters() if w.requires_grad], "lr": _ENCODER_RATE},
        {"params": [w for w in parser.parameters() if w.requires_grad], "lr": _RATE},
    ]
    batches = []
    for _ in range(ceil(epochs)):
        shuffled = random.sample(examples, len(examples))
        batches += shuffled_batches(shuffled, [len(eg.words) for eg in shuffled], _WORDS_PER_BATCH)
    batches = batches[: ceil(len(batches) * epochs / ceil(epochs))]
    steps, adam = len(batches), torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    rates = torch.optim.lr_scheduler.LambdaLR(
        adam, lambda step: min(20 * (step + 1), steps - step) / steps
    )
    variance = torch.cat([eg.states for eg in examples[:_SENTENCES_AT_ONCE]]).float().var()
    for batch in tqdm(batches, "Training", mininterval=2):
        words, targets, states = zip(*batch, strict=True)
        loss, own = parser.train().loss_and_states(student(words), targets)
        distance = (own - torch.cat(states)).square().mean(1).sum() / variance
        ((loss + _STATE_WEIGHT * distance) / len(own)).backward()
        for group in adam.param_groups:
            nn.utils.clip_grad_norm_(group["params"], 1.0)
        adam.step()
        adam.zero_grad(set_to_none=False)
        rates.step()
    adam.zero_grad()
    student.weights_changed()
