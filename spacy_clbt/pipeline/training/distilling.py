"""Giving a pipeline a smaller encoder, which learns from the pipeline's own."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from spacy import Language
from thinc.api import fix_random_seed

from ...errors import ClbtError, warn
from ...files import read_lines
from ...nn.encoder import WordEncoder
from ...segment.sentences import MAX_SENTENCE_LINE
from ...training.batches import count_batches, epochs
from ...training.calibrating import THOROUGH, calibrated
from ...training.distillation import StudentSettings, Teacher, distill
from ...training.fit import ADAM
from ...ud import Analysis, Graph, has_tree
from ...ud.analysis import graph_of_words
from .. import ENCODER
from ..architectures.networks import word_encoder
from ..blank import word_splitter
from ..components.word_encoder import WordEncoderPipe
from ..doc.conversion import read_graphs
from ..folders import find_encoder
from ..loading import core_of, parser_of
from ..meta import record_scores
from ..saving import inherit_credits
from .corpus import is_treebank
from .swapping import check_swappable, swap_encoder

# Its parser starts as the teacher's. It has little to learn, so SOAP would only double the time.
_SETTINGS = StudentSettings(0, 500, encoder_rate=4e-4, parser_rate=1e-3, masked=0.1, optimizer=ADAM)
_MAX_SENTENCE = 500
# Sentences on which the student is calibrated.
_ONE_HELD_OUT_IN, _MOST_HELD_OUT = 20, 200


def distill_pipeline(
    nlp: Language, name: str, encoder: WordEncoder, data: list[Graph], passes: float
) -> None:
    """Put `encoder`, which is the model `name`, in the place of all that the parser reads."""
    check_swappable(nlp, "be distilled")
    fix_random_seed(0)
    if not (short := [graph for graph in data if len(graph.words) <= _MAX_SENTENCE]):
        raise ClbtError("There is no sentence to learn from.")
    if skipped := len(data) - len(short):
        warn(f"Skipped {skipped:,} sentences of over {_MAX_SENTENCE} words.")
    (draw := Random(0)).shuffle(short)
    large, count = core_of(nlp), min(len(short) // _ONE_HELD_OUT_IN, _MOST_HELD_OUT)
    pairs = zip(short, large.parse(short[:count]), strict=False)
    held_out = [own if has_tree(own) else parsed for own, parsed in pairs]
    examples = [large.example(Analysis.of(graph)) for graph in short[count:]]
    steps = ceil(passes * count_batches(map(len, examples), _SETTINGS.words))
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        teacher = Teacher(large, examples, Path(folder))
        swap_encoder(nlp, name, encoder, short)
        student, settings = core_of(nlp), _SETTINGS._replace(steps=steps)
        distill(student, teacher, epochs(examples, settings.words, draw), settings)
    record_scores(nlp.meta, None)  # They were the teacher's.
    parser_of(nlp).calibration = calibrated(student, held_out, THOROUGH)


def student_from(nlp: Language, pipeline: str, layer: int | None) -> tuple[str, WordEncoder]:
    """A stored pipeline's encoder and the name of its base model. `nlp` gets its credits."""
    stored = find_encoder(pipeline, ENCODER)
    model = word_encoder(stored.base_name, [layer or max(stored.layers)])
    pipe = WordEncoderPipe(nlp.vocab, model, ENCODER, frozen=False)
    pipe.initialize(list, pipeline=pipeline)
    inherit_credits(nlp, stored.encoder.parent)
    return stored.base_name, pipe.encoder


def read_to_distill(nlp: Language, path: Path, encoding: str | None) -> Iterator[Graph]:
    """A treebank's graphs, or the words of each line that is short enough to be a sentence."""
    if is_treebank(path):
        return read_graphs(path, encoding)
    split = word_splitter(nlp, tokenized=False)
    lines = (" ".join(line.split()) for line in read_lines(path, encoding))
    return (graph_of_words(split(line)) for line in lines if 0 < len(line) <= MAX_SENTENCE_LINE)
