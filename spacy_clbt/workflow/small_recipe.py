"""Training the shipped small parser: the large one teaches it, on its treebanks and on NTREX."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spacy import Language
from thinc.api import fix_random_seed
from torch import nn
from tqdm import tqdm

from ..files import read_lines
from ..nn.parser import GraphParser
from ..nn.pruning import prune
from ..pipeline import ENCODER
from ..pipeline.architectures.networks import torch_shim
from ..pipeline.base_model import base_model, encoder_knows
from ..pipeline.blank import word_splitter
from ..pipeline.encoder_io import load_pretrained
from ..pipeline.loading import parser_of
from ..pipeline.meta import add_sources
from ..pipeline.saving import remake
from ..pretrained.building import build_pipeline
from ..pretrained.segmenting import learned_pipeline
from ..pretrained.weights import shipped_weights, write_weights
from ..segment.languages import MULTILINGUAL
from ..segment.truecasing import plain_forms
from ..training.student.examples import TeacherExample, ask_teacher, read_examples, write_examples
from ..training.student.learning import Pool, Student, StudentSettings, learn
from ..ud import Analysis, Graph
from .assets import download, facts, parallel_file
from .treebanks import source_sentences

# The words of NTREX that are read in English, in a language with a treebank, and in any other.
_ENGLISH_TEXT, _SOURCE_TEXT, _OTHER_TEXT = 50_000, 10_000, 3_000
# A pool is drawn by the square root of its size, times these for EWT and for plain text.
_ENGLISH, _TEXT = 5.5, 0.55
_BITS = 6


class SmallRecipe(NamedTuple):
    encoder: str = base_model()["small"]["name"]
    layers: int = 6
    units: int = 768  # that each feed-forward layer keeps
    parser: Mapping[str, int] = {"lstm_width": 128, "arc_width": 128, "label_width": 32}
    schedule: StudentSettings = StudentSettings(steps=6000)


def train_small(assets: Path, output: Path) -> None:
    """Write `small_weights`. Beside it lie the teacher's answers and the state of the run."""
    weights = shipped_weights()
    teacher, run = build_pipeline(MULTILINGUAL, weights), output / f"small-{weights.digest}"
    pools = list(_pools(teacher, assets, run / "examples"))
    add_sources(teacher.meta, [facts()["credits"]["parallel"], base_model()["small"]["credit"]])
    teach(teacher, pools, SmallRecipe(), run / "state.safetensors")
    write_weights(teacher, output / "small_weights", _BITS)


def teach(nlp: Language, pools: list[Pool], recipe: SmallRecipe, state: Path) -> None:
    """Train a student of `nlp`, and put it in the place of that pipeline's encoder and parser."""
    teacher, schedule = parser_of(nlp).network, recipe.schedule
    student = _new_student(teacher, pools, recipe)
    for _ in tqdm(learn(student, teacher, pools, schedule, state), "Training", schedule.steps):
        pass
    encoder = nlp.get_pipe_config(ENCODER)["model"] | {"name": recipe.encoder}
    encoder["layers"] = student.encoder.layers
    remake(nlp, nlp, ENCODER, model=encoder).set_encoder(student.encoder)
    parser = nlp.get_pipe_config("dep_graph").copy()["model"] | dict(recipe.parser)
    (listener,) = parser["tok2vec"]["sources"].values()
    listener["width"] = student.encoder.width
    torch_shim(remake(nlp, nlp, "dep_graph", model=parser).model).module = student.parser


def _new_student(teacher: GraphParser, pools: list[Pool], recipe: SmallRecipe) -> Student:
    fix_random_seed(0)
    drawn = (random.choices(pool.examples, k=round(pool.share / 20)) for pool in pools)
    sample = [example.words for examples in drawn for example in examples]
    encoder = load_pretrained(recipe.encoder, [recipe.layers])
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0  # It reads no sentence often enough to need that.
    prune(encoder, recipe.units, sample)
    shape = replace(teacher.shape, dropout=0.05, **recipe.parser)  # type: ignore[arg-type]
    parser = GraphParser(encoder.width, shape, teacher.labels).to(encoder.device)
    return Student(encoder, parser, teacher.shape.width)


def _pools(teacher: Language, assets: Path, folder: Path) -> Iterator[Pool]:
    """The teacher's answers are kept in `folder`, so that it is asked only once."""
    folder.mkdir(parents=True, exist_ok=True)
    treebanks = source_sentences(assets)
    for lang, treebank in treebanks.items():
        examples = _gold_examples(teacher, lang, treebank, folder / f"{lang}.treebank.safetensors")
        yield _pool(examples, _ENGLISH if lang == "en" else 1)
    sizes = dict.fromkeys(treebanks, _SOURCE_TEXT) | {"en": _ENGLISH_TEXT}
    for lang in _text_languages():
        words, path = sizes.get(lang, _OTHER_TEXT), folder / f"{lang}.text.safetensors"
        yield _pool(_text_examples(teacher, lang, words, assets, path), _TEXT)


def _pool(examples: list[TeacherExample], boost: float) -> Pool:
    return Pool(examples, boost * sum(len(example.words) for example in examples) ** 0.5)


def _text_languages() -> list[str]:
    return [code for code in facts()["ntrex"] if encoder_knows(code)]


def _gold_examples(
    teacher: Language, lang: str, treebank: list[Graph], path: Path
) -> list[TeacherExample]:
    examples = _kept_examples(teacher, [plain_forms(graph, lang) for graph in treebank], path)
    gold = map(parser_of(teacher).network.targets, map(Analysis.of, treebank))
    return [example._replace(gold=own) for example, own in zip(examples, gold, strict=True)]


def _text_examples(
    teacher: Language, lang: str, words: int, assets: Path, path: Path
) -> list[TeacherExample]:
    split, sentences = word_splitter(learned_pipeline(lang), tokenized=False), []
    lines = list(read_lines(download(parallel_file(lang), assets / "downloads")))
    random.Random(lang).shuffle(lines)  # Each language gets other news.
    for sentence in filter(None, map(split, lines)):
        sentences.append(sentence)
        if (words := words - len(sentence)) <= 0:
            break
    return _kept_examples(teacher, sentences, path)


def _kept_examples(
    teacher: Language, sentences: list[list[str]], path: Path
) -> list[TeacherExample]:
    if not path.exists() or [example.words for example in read_examples(path)] != sentences:
        write_examples(ask_teacher(teacher, sentences), path)
    return read_examples(path)
