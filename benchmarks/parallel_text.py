"""What NTREX-128's pairs give the shipped parser in the languages that it has no treebank for.

Each language goes through `transfer_pipeline`, and is scored on gold words before and after.
Settings are chosen with `--split dev`. The estimate's line is fitted on the development sets.
"""

import warnings
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from statistics import fmean, linear_regression
from time import perf_counter
from typing import Any

import typer
from spacy import Language

import spacy_clbt
from spacy_clbt import Graph
from spacy_clbt.core.base_model import encoder_knows
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pretrained.weights import shipped_weights
from spacy_clbt.ud import relation_of
from spacy_clbt.workflow.assets import parallel_file
from spacy_clbt.workflow.treebanks import Treebank

from .calibration import calibration_error
from .commands import kept
from .data import asset, by_language, gold_graphs, paragraphs, sample
from .segmentation import measure as segmentation
from .transferring import scores_of
from .validity import faults

_DEV_WORDS = 4000

Figures = dict[str, float]


def figures_of(nlp: Language, gold: list[Graph]) -> Figures:
    figures = scores_of(gold, parsed := list(parse_gold_words(nlp, gold)))
    figures["calibration error"] = calibration_error(figures["arcs"], None)
    figures["invalid"] = faults(gold, parsed, "ud", 3)["any"]
    if nlp.lang == "es":
        figures["objects with a"] = marked_objects(gold, parsed, "a")
    with nlp.select_pipes(enable="clbt_segmenter"):
        figures["Words"], figures["Sentences"] = segmentation(nlp, gold, paragraphs(gold))
    return {k: v for k, v in figures.items() if k not in ("arcs", "Tokens")}


def marked_objects(gold: list[Graph], parsed: list[Graph], marker: str) -> float:
    """The percentage of the objects with this adposition that are found as `obj`."""
    return 100 * fmean(
        relation_of(own.words[word.head - 1]) == "obj"
        for graph, own in zip(gold, parsed, strict=True)
        for word in graph.words
        if word.head and (word.deprel, word.form.lower()) == ("case", marker)
        if relation_of(graph.words[word.head - 1]) == "obj"
    )


def measure(banks: list[Treebank], _: Path) -> dict[str, Any]:
    lang, start = banks[0].lang, perf_counter()
    texts = (asset(parallel_file("en")), asset(parallel_file(lang)))
    after = spacy_clbt.transfer_pipeline("en", lang, texts)
    results = after.meta["transfer"] | {"minutes": (perf_counter() - start) / 60}
    dev = sample(gold_graphs(banks, "dev"), _DEV_WORDS, lambda graph: len(graph.words))
    before = spacy_clbt.load(lang)
    for split, gold in (("dev", dev), ("test", gold_graphs(banks, "test"))):
        results[split] = {"before": figures_of(before, gold), "after": figures_of(after, gold)}
    return dict(results)


def estimate_line(results: Iterable[dict[str, Any]]) -> tuple[float, float]:
    points = ((own["confidence"], own["dev"]["after"]["LAS"] / 100) for own in results)
    return linear_regression(*zip(*points, strict=True))


def print_estimate(results: dict[str, dict[str, Any]], split: str) -> None:
    errors = {}
    for lang, own in results.items():
        slope, intercept = estimate_line(other for other in results.values() if other is not own)
        guess = 100 * (slope * own["confidence"] + intercept)
        errors[lang] = round(abs(guess - own[split]["after"]["LAS"]), 1)
    print("The estimate's line: {:.2f}, {:.3f}".format(*estimate_line(results.values())))
    print(f"Its error on a language left out: {fmean(errors.values()):.1f}, from {errors}")


def main(languages: str = "", split: str = "test") -> None:
    warnings.simplefilter("ignore")
    results, digest = {}, shipped_weights().digest
    for lang, banks in by_language("test", languages).items():
        if not banks[0].learn:
            results[lang] = own = kept(f"parallel_text/{digest}/{lang}", partial(measure, banks))
            before, after = own[split]["before"], own[split]["after"]
            changes = (f"{name} {before[name]:.2f} to {after[name]:.2f}" for name in after)
            print(f"{lang}, {own['minutes']:.0f} minutes:", ", ".join(changes), flush=True)
    unseen = [own[split] for lang, own in results.items() if encoder_knows(lang)]
    if gains := [own["after"]["LAS"] - own["before"]["LAS"] for own in unseen]:
        print(f"Gain in {len(gains)} unseen languages: {fmean(gains):.2f}, least {min(gains):.2f}")
    if not languages:
        print_estimate(results, split)


if __name__ == "__main__":
    typer.run(main)
