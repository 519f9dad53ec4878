"""What a student learns from: sentences, each with the states that the teacher's heads read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save_file
from spacy import Language
from torch import Tensor

from ...batching import batch_by_length
from ...files import replacing
from ...nn.parser import BUDGET, Targets
from ...pipeline.components.word_encoder import encoders_of
from ...pipeline.loading import parser_of

_SENTENCES_AT_ONCE = 1024


class TeacherExample(NamedTuple):
    words: list[str]
    states: Tensor  # [1 + word, feature], in half precision. The root comes first.
    gold: Targets | None = None


@torch.no_grad()
def ask_teacher(nlp: Language, sentences: Sequence[list[str]]) -> list[TeacherExample]:
    (pipe,), parser, states = encoders_of(nlp), parser_of(nlp).network.eval(), {}
    for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
        vectors = pipe.encoder.predict(sentences[start : start + _SENTENCES_AT_ONCE])
        for batch in batch_by_length(list(map(len, vectors)), BUDGET):
            found = parser.states([vectors[i] for i in batch]).values.half().cpu()
            for i, rows in zip(batch, found, strict=True):
                states[start + i] = rows[: len(vectors[i]) + 1]
    return [TeacherExample(words, states[i]) for i, words in enumerate(sentences)]


def write_examples(examples: Sequence[TeacherExample], path: Path) -> None:
    words = bytearray(json.dumps([example.words for example in examples]).encode())
    states = torch.cat([example.states for example in examples])
    with replacing(path) as scratch:
        save_file({"words": torch.frombuffer(words, dtype=torch.uint8), "states": states}, scratch)


def read_examples(path: Path) -> list[TeacherExample]:
    stored = load_file(path)
    sentences = json.loads(stored["words"].numpy().tobytes())
    states = stored["states"].split([len(words) + 1 for words in sentences])
    return list(map(TeacherExample, sentences, states))
