"""Training a finished pipeline further on a small treebank."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from math import ceil, inf
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy import Language
from spacy.util import load_model_from_config
from thinc.api import fix_random_seed

from ..errors import ClbtError, warn
from ..evaluation.scoring import Comparison, annotated_metrics, percentages
from ..outputs import claiming
from ..pipeline.components.segmenter import Segmenter, segmenter_of
from ..pipeline.components.word_encoder import encoders_of, frozen_encoders
from ..pipeline.languages import facts_code
from ..pipeline.loading import full_name, parse_gold_words, parser_of
from ..pipeline.meta import record_scores
from ..pipeline.saving import add_credits, inherit_settings, remake
from ..pretrained.loading import load_pipeline
from ..pretrained.segmenting import pipeline_like
from ..ud import Graph, format_conllu, has_enhanced_graphs, has_tree
from ..ud.contradictions import tree_only
from .corpus import count_batches, make_example
from .corrections import Corrections, TreebankLike
from .credits import credit_treebank
from .loop import fine_tune
from .selection import spelling
from .state import Checkpoint

_WORDS_PER_BATCH = 250
_EPOCHS, _MIN_UPDATES = 10, 80
_RATE = 0.002


def adapt_pipeline(
    pipeline: str | os.PathLike[str] | Language,
    treebank: TreebankLike,
    *,
    lang: str | None = None,
    dev: TreebankLike | None = None,
    epochs: float | None = None,
    seed: int = 0,
    credits: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Language:
    """Return a copy of `pipeline` that has trained further on `treebank`.

    `treebank` and `dev` are each a file, a folder, a `Graph`, a `Doc` or a `DocBin`, or several.
    The scores on `dev` are in the result's `meta["adaptation"]`, as `before` and `after`.
    Training saves its state in the file `checkpoint` now and then, and resumes from there.
    The other arguments are the options of `clbt adapt`.
    """
    if epochs is not None and not 0 < epochs < inf:
        raise ClbtError(f"The number of epochs must be above 0, and not {epochs}.")
    corrections = Corrections.read(treebank, "the treebank", encoding)
    graphs = corrections.without_stale_graphs("only the tree is learned there")
    held_out = [] if dev is None else _read_dev(dev, encoding, graphs)
    state = Path(checkpoint) if checkpoint else None
    with claiming(state, corrections.files) if state else nullcontext():
        nlp = _starting_point(pipeline, lang)
        if credits:
            add_credits(nlp, Path(credits))
        else:
            credit_treebank(nlp, corrections)
        record = nlp.meta["adaptation"] = {"sentences": len(graphs)}
        if held_out:
            record["before"] = _scores(nlp, held_out)
        adapt(nlp, graphs, epochs, seed, state)
    nlp.meta["zero_shot"] = False
    if held_out:
        record["after"] = _scores(nlp, held_out)
    given = {"treebank": "the development set of its adaptation", "given": "gold words"}
    record_scores(nlp.meta, given | record.get("after", {}))
    return nlp


def adapt(
    nlp: Language,
    treebank: Sequence[Graph],
    epochs: float | None,
    seed: int = 0,
    state: Path | None = None,
) -> None:
    """Add the treebank's new labels to the parser, and train all that is not frozen."""
    fix_random_seed(seed)
    old = parser_of(nlp)
    # A treebank is the authority on its language. Tamil's conjuncts, for one, point left.
    parser = remake(nlp, nlp, old.name, ud_rules=False).from_bytes(old.to_bytes())
    parser.add_labels(treebank)
    if segmenter := segmenter_of(nlp):
        segmenter.adapt(treebank, nlp)
    examples = [make_example(nlp, graph, parser.reads_upos) for graph in treebank]
    batches = count_batches(treebank, _WORDS_PER_BATCH)
    steps = ceil(epochs * batches) if epochs else max(_MIN_UPDATES, _EPOCHS * batches)
    checkpoint = Checkpoint(state, _identify_run(nlp, treebank, steps, seed)) if state else None
    with TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        for encoder in frozen_encoders(nlp):
            encoder.fill_cache(Path(cache), examples)
        fine_tune(nlp, examples, steps, _WORDS_PER_BATCH, _RATE, checkpoint)
        for pipe in encoders_of(nlp):
            pipe.encoder.zero_grad()
            pipe.set_encoder(pipe.encoder)  # This drops the cache and the optimiser's state.


def in_language(nlp: Language, code: str) -> Language:
    """A copy of a pipeline that segments and lemmatises another language."""
    copy = pipeline_like(nlp, code)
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


def _starting_point(pipeline: str | os.PathLike[str] | Language, lang: str | None) -> Language:
    """A pipeline in the treebank's language that no one else holds."""
    nlp = source = pipeline if isinstance(pipeline, Language) else load_pipeline(str(pipeline))
    parser_of(source)
    if lang and lang != source.meta["lang"]:
        nlp = in_language(source, lang)
    elif source is pipeline:
        nlp = load_model_from_config(source.config.copy()).from_bytes(source.to_bytes())
        nlp.batch_size = source.batch_size
    nlp.meta = deepcopy(nlp.meta)
    nlp.meta["description"] = f"A Universal Dependencies parser, adapted from {full_name(source)}."
    return nlp


def _read_dev(dev: TreebankLike, encoding: str | None, learned: Sequence[Graph]) -> list[Graph]:
    corrections = Corrections.read(dev, "the development set", encoding)
    graphs = corrections.graphs
    if not has_enhanced_graphs(corrections.without_stale_graphs("ELAS cannot be trusted there")):
        graphs = list(map(tree_only, graphs))
    graphs = list(filter(has_tree, graphs))
    known = set(map(spelling, learned))
    if shared := sum(spelling(graph) in known for graph in graphs):
        warn(
            f"The treebank also has {shared:,} of the {len(graphs):,} development sentences, "
            "so the scores after training are too high."
        )
    return graphs


def _scores(nlp: Language, gold: Sequence[Graph]) -> dict[str, float]:
    scores = percentages(Comparison(gold, parse_gold_words(nlp, gold)).scores())
    return {name: scores[name] for name in annotated_metrics(gold)}


def _identify_run(nlp: Language, treebank: Sequence[Graph], steps: int, seed: int) -> str:
    settings = [nlp.config.to_str(), steps, seed, *map(format_conllu, treebank)]
    digest = hashlib.sha256(repr(settings).encode())
    for _, component in nlp.pipeline:
        if hasattr(component, "model") and hasattr(component, "to_bytes"):
            digest.update(component.to_bytes(exclude=["vocab"]))
    return digest.hexdigest()
