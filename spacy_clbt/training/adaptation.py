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
from thinc.api import fix_random_seed

from ..errors import ClbtError, warn
from ..evaluation.scoring import Comparison, annotated_metrics, has_own_features, percentages
from ..files import claiming
from ..pipeline.blank import facts_code
from ..pipeline.components.segmenter import Segmenter, segmenter_of
from ..pipeline.components.word_encoder import encoders_of, frozen_encoders
from ..pipeline.loading import full_name, parse_gold_words, parser_of
from ..pipeline.meta import record_scores
from ..pipeline.saving import copy_pipeline, inherit_settings, remake
from ..pretrained.loading import load_pipeline
from ..pretrained.scripts import able_to_read
from ..pretrained.segmenting import pipeline_like
from ..segment.languages import usual_code
from ..ud import Graph, format_conllu, has_enhanced_graphs, has_tree
from ..ud.contradictions import tree_only
from .calibrating import THOROUGH, calibrate, expected_line
from .checkpoint import Checkpoint
from .corpus import count_batches, make_example
from .corrections import Corrections, TreebankLike
from .credits import credit_data
from .loop import fine_tune
from .selection import spelling

_WORDS_PER_BATCH = 250
_EPOCHS, _MIN_UPDATES = 10, 80
# At the whole rate a few sentences make a good parser forget: English falls from 92 LAS to 86 on
# 50 of its own. So it is lowered as far as there is little to learn, and little to learn from.
_RATE, _LOWEST_SHARE, _ENOUGH_WORDS = 0.002, 0.05, 20_000
_SAMPLE = 200  # sentences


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
        given_credits = Path(credits) if credits else None
        credit_data(nlp, given_credits, corrections.files, corrections.other_sources)
        record = nlp.meta["adaptation"] = {"sentences": len(graphs)}
        if held_out:
            record["before"] = _scores(nlp, held_out)
        adapt(nlp, graphs, epochs, seed, state)
    nlp.meta["zero_shot"] = False
    if held_out:
        record["after"] = _scores(nlp, held_out)
        calibrate(nlp, held_out, parser_of(nlp).calibration or THOROUGH)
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
    old, novelty = parser_of(nlp), _novelty(nlp, treebank)
    # A treebank is the authority on its language. Tamil's conjuncts, for one, point left.
    parser = remake(nlp, nlp, old.name, ud_rules=False).from_bytes(old.to_bytes())
    parser.add_labels(treebank)
    if segmenter := segmenter_of(nlp):
        segmenter.adapt(treebank, nlp)
    examples = [make_example(nlp, graph, parser.reads_upos) for graph in treebank]
    batches = count_batches(treebank, _WORDS_PER_BATCH)
    steps = ceil(epochs * batches) if epochs else max(_MIN_UPDATES, _EPOCHS * batches)
    words = sum(len(graph.words) for graph in treebank)
    rate = _RATE * min(max(novelty**2, words / _ENOUGH_WORDS, _LOWEST_SHARE), 1)
    checkpoint = Checkpoint(state, _identify_run(nlp, treebank, steps, seed)) if state else None
    with TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        for encoder in frozen_encoders(nlp):
            encoder.fill_cache(Path(cache), examples)
        fine_tune(nlp, examples, steps, _WORDS_PER_BATCH, rate, checkpoint)
        for pipe in encoders_of(nlp):
            pipe.encoder.zero_grad()
            pipe.set_encoder(pipe.encoder)  # This drops the cache and the optimiser's state.
    parser.calibration = expected_line(
        old.calibration, treebank, novelty, min(steps / _MIN_UPDATES, 1)
    )


def _novelty(nlp: Language, treebank: Sequence[Graph]) -> float:
    """From 0 for trees that the parser already gives, to 1 where it gets half of the arcs wrong."""
    trees = list(filter(has_tree, treebank))
    sample = trees[:: len(trees) // _SAMPLE + 1]
    las = Comparison(sample, parse_gold_words(nlp, sample)).scores()["LAS"].f1
    return float(min(2 * (1 - las), 1) ** 0.75)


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
    if lang and (lang := usual_code(lang)) != usual_code(source.meta["lang"]):
        nlp = in_language(able_to_read(source, lang), lang)
    elif source is pipeline:
        nlp = copy_pipeline(source)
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
    comparison, names = Comparison(gold, parse_gold_words(nlp, gold)), annotated_metrics(gold)
    scores = comparison.scores() | {"AllFeats": comparison.all_features()}
    if has_own_features(gold):
        names.insert(names.index("UFeats") + 1, "AllFeats")
    return percentages({name: scores[name] for name in names})


def _identify_run(nlp: Language, treebank: Sequence[Graph], steps: int, seed: int) -> str:
    settings = [nlp.config.to_str(), steps, seed, *map(format_conllu, treebank)]
    digest = hashlib.sha256(repr(settings).encode())
    for _, component in nlp.pipeline:
        if hasattr(component, "model") and hasattr(component, "to_bytes"):
            digest.update(component.to_bytes(exclude=["vocab"]))
    return digest.hexdigest()
