"""The steps of `clbt transfer` and `clbt evaluate`, with the parallel text encoded only once."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_clbt import Graph
from spacy_clbt.evaluation.scoring import Comparison, percentages
from spacy_clbt.nn.feature_cache import FeatureCache
from spacy_clbt.pipeline import ENCODER
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.loading import load_stored, parse_gold_words, parser_of
from spacy_clbt.transfer.building import OwnEmbeddings, Transfer
from spacy_clbt.transfer.maps.linking import Spaces
from spacy_clbt.transfer.self_training.estimate import Estimate
from spacy_clbt.transfer.self_training.loop import SelfTraining
from spacy_clbt.ud import has_enhanced_graphs, relation_of, universal

from .data import ntrex


def mapped(source: str, lang: str) -> Transfer:
    """A transfer whose map is fitted, and which has yet to self-train."""
    nlp, vectors = _loaded(source)
    job = Transfer(nlp, blank_pipeline(lang), OwnEmbeddings())
    job.spaces = dict.fromkeys(job.spaces, Spaces(vectors.read, vectors.read))
    job.fit(ntrex(lang), None, None, keep=True)
    return job


@lru_cache(maxsize=1)
def self_trained(source: str, lang: str, recipe: SelfTraining) -> tuple[Language, Estimate]:
    """The pipeline gives raw probabilities, so that tables can show them before and after."""
    job = mapped(source, lang)
    estimate = job.self_train(recipe)
    assert estimate
    parser_of(job.target).calibration = None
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
    return [
        (own.head_probability or 0.0, (own.head, relation_of(own)) == (g.head, relation_of(g)))
        for g, own in zip(*words, strict=True)
    ]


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
    return nlp, FeatureCache(Path("cache"), nlp.get_pipe(ENCODER).encoder)  # type: ignore[attr-defined]
