"""Training a finished pipeline further on a small treebank."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy import Language
from thinc.api import fix_random_seed

from ..pipeline.components.segmenter import Segmenter, segmenter_of
from ..pipeline.components.word_encoder import frozen_encoders
from ..pipeline.languages import blank_pipeline, facts_code
from ..pipeline.loading import parser_of
from ..pipeline.saving import inherit_settings, remake
from ..ud import Graph
from .corpus import count_batches, make_example
from .loop import fine_tune

_WORDS_PER_BATCH = 250
_EPOCHS, _MIN_UPDATES = 10, 80
_RATE = 0.002


def adapt(nlp: Language, treebank: Sequence[Graph], epochs: float | None, seed: int = 0) -> None:
    """Add the treebank's new labels to the parser, and train all that is not frozen."""
    fix_random_seed(seed)
    old = parser_of(nlp)
    # A treebank is the authority on its language. Tamil's conjuncts, for one, point left.
    parser = remake(nlp, nlp, old.name, ud_rules=False).from_bytes(old.to_bytes())
    parser.add_labels(treebank)
    if segmenter := segmenter_of(nlp):
        segmenter.splitter.learn(treebank)
        if not segmenter.tagger:
            segmenter.learn_sentences((graph.text for graph in treebank), nlp)
    examples = [make_example(nlp, graph, parser.reads_upos) for graph in treebank]
    batches = count_batches(treebank, _WORDS_PER_BATCH)
    steps = ceil(epochs * batches) if epochs else max(_MIN_UPDATES, _EPOCHS * batches)
    with TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        for encoder in frozen_encoders(nlp):
            encoder.fill_cache(Path(cache), examples)
        fine_tune(nlp, examples, steps, _WORDS_PER_BATCH, _RATE)
        for encoder in frozen_encoders(nlp):
            encoder.cache = None


def in_language(nlp: Language, code: str) -> Language:
    """A copy of a pipeline that segments and lemmatises another language."""
    copy = blank_pipeline(code)
    copy.vocab.vectors = nlp.vocab.vectors
    inherit_settings(copy, nlp)
    for name, component in nlp.pipeline:
        if isinstance(component, Segmenter):
            continue
        changes = {"lang": facts_code(copy)} if component is parser_of(nlp) else {}
        twin = remake(copy, nlp, name, **changes)
        if hasattr(component, "to_bytes") and hasattr(twin, "from_bytes"):
            twin.from_bytes(component.to_bytes(exclude=["vocab"]), exclude=["vocab"])
    parser_of(copy).forget_language()
    return copy


def adapt_pipeline() -> None:
    """Not yet written."""
