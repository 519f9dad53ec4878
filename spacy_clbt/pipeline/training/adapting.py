"""Training a finished pipeline further on a small treebank."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from math import inf
from pathlib import Path

from spacy import Language

from ...errors import ClbtError, warn
from ...evaluation.scoring import Comparison, annotated_metrics, has_own_features, percentages
from ...files import claiming
from ...segment.languages import usual_code
from ...training.adaptation import adapt
from ...training.calibrating import calibrated
from ...training.selection import spelling
from ...ud import Graph, has_enhanced_graphs, has_tree
from ...ud.contradictions import tree_only
from ..blank import facts_code
from ..components.segmenter import Segmenter, segmenter_of
from ..loading import core_of, full_name, parse_gold_words, parser_of
from ..meta import record_scores
from ..saving import copy_pipeline, inherit_settings, remake
from ..shipped.loading import load_pipeline
from ..shipped.scripts import able_to_read
from ..shipped.segmenting import pipeline_like
from .corrections import Corrections, TreebankLike
from .credits import credit_data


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
    corrections = Corrections(treebank, "the treebank", encoding)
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
        if segmenter := segmenter_of(nlp):
            segmenter.adapt(graphs, nlp)
        calibration, old = adapt(core_of(nlp), graphs, epochs, seed, state), parser_of(nlp)
    # A treebank is the authority on its language. Tamil's conjuncts, for one, point left.
    model = nlp.get_pipe_config(old.name)["model"] | {"heads": list(old.network.heads)}
    parser = remake(nlp, nlp, old.name, ud_rules=False, model=model).from_bytes(old.to_bytes())
    nlp.meta["zero_shot"] = False
    if held_out:
        record["after"] = _scores(nlp, held_out)
        calibration = calibrated(core_of(nlp), held_out, calibration)
    parser.calibration = calibration
    given = {"treebank": "the development set of its adaptation", "given": "gold words"}
    record_scores(nlp.meta, given | record.get("after", {}))
    return nlp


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
    corrections = Corrections(dev, "the development set", encoding)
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
