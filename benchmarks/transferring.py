"""The steps of `clbt transfer` and `clbt evaluate`, with the parallel text encoded only once."""

from functools import cache
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_clbt import Graph
from spacy_clbt.evaluation.scoring import Comparison, percentages
from spacy_clbt.nn.feature_cache import FeatureCache
from spacy_clbt.pipeline import ENCODER
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.loading import load_stored, parse_gold_words
from spacy_clbt.pipeline.training.transferring import OwnEmbeddings, Transfer
from spacy_clbt.training.calibrating import same_arc
from spacy_clbt.transfer.maps.linking import Spaces
from spacy_clbt.transfer.self_training.estimate import Estimate
from spacy_clbt.ud import has_enhanced_graphs, universal

from .data import ntrex


def self_trained(source: str, lang: str) -> tuple[Language, Estimate]:
    nlp, vectors = _loaded(source)
    job = Transfer(nlp, blank_pipeline(lang), OwnEmbeddings())
    job.spaces = dict.fromkeys(job.spaces, Spaces(vectors.read, vectors.read))
    job.fit(ntrex(lang), None, None, keep=True)
    estimate, _ = job.self_train()
    assert estimate
    return job.target, estimate


def scores(nlp: Language, gold: list[Graph]) -> dict[str, Any]:
    """On gold words: the official figures, the F1 of extra arcs, and the judged basic arcs."""
    return scores_of(gold, list(parse_gold_words(nlp, gold)))


def scores_of(gold: list[Graph], system: list[Graph]) -> dict[str, Any]:
    figures: dict[str, Any] = percentages(Comparison(gold, system).scores())
    wanted, found = extra_arcs(gold), extra_arcs(system)
    figures["extra"] = 200 * len(wanted & found) / max(1, len(wanted) + len(found))
    if not has_enhanced_graphs(gold):
        del figures["ELAS"], figures["EULAS"], figures["extra"]
    return figures | {"arcs": judged_arcs(gold, system)}


def judged_arcs(gold: list[Graph], system: list[Graph]) -> list[tuple[float, bool]]:
    """Each basic arc's probability, and whether it is right."""
    words = ([word for graph in side for word in graph.words] for side in (gold, system))
    return [(own.head_probability or 0.0, same_arc(g, own)) for g, own in zip(*words, strict=True)]


def extra_arcs(graphs: list[Graph]) -> set[tuple[int, str, str, str]]:
    """The enhanced arcs between words whose head is not the dependent's basic head."""
    return {
        (number, word.id, dep.head, universal(dep.label))
        for number, graph in enumerate(graphs)
        for word in graph.words
        for dep in word.deps
        if dep.head != str(word.head) and "." not in dep.head
    }


@cache
def _loaded(source: str) -> tuple[Language, FeatureCache]:
    nlp = load_stored(f"pipelines/{source}")
    return nlp, nlp.get_pipe(ENCODER).encoder.cached_in(Path("cache"))  # type: ignore[attr-defined]
