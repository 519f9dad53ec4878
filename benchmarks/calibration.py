"""Calibrating the shipped parser's probabilities on development sets.

It writes `calibration.json` into the weights' folder, with one line for each kind of language. Each
language is judged by the line that the others of its kind give.
"""

import json
import warnings
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import typer

from spacy_clbt.decode.calibration import Calibration
from spacy_clbt.pipeline.loading import parse_gold_words, parser_of
from spacy_clbt.pipeline.shipped.building import build_pipeline
from spacy_clbt.pretrained.weights import SHIPPED, Weights
from spacy_clbt.workflow.treebanks import Treebank

from .commands import kept
from .data import by_language, gold_graphs, sample
from .transferring import judged_arcs

_WORDS = {"source": 600, "unseen": 3000, "unknown": 3000}

Arcs = list[tuple[float, bool]]


def measure(banks: list[Treebank], weights: Weights, words: int, _: Path) -> Arcs:
    nlp = build_pipeline(banks[0].lang, weights)
    parser_of(nlp).calibration = None
    gold = sample(gold_graphs(banks, "dev"), words, lambda graph: len(graph.words))
    return judged_arcs(gold, list(parse_gold_words(nlp, gold)))


def fit(by_language: list[Arcs]) -> Calibration:
    return Calibration(0.5, 0.0).fitted(*np.concatenate(by_language).T)


def calibration_error(arcs: Arcs, line: Calibration | None) -> float:
    """The gap between probability and accuracy, as a percentage, over ten bins."""
    sure, right = np.array(arcs).T
    sure = line(sure) if line else sure
    gaps = np.bincount((10 * sure).astype(int).clip(max=9), sure - right)
    return float(100 * abs(gaps).sum() / len(sure))


def main(weights: Path = SHIPPED) -> None:
    warnings.simplefilter("ignore")
    loaded, by_kind, lines = Weights(weights), dict[str, list[Arcs]](), {}
    for lang, banks in by_language("dev", "").items():
        arcs = partial(measure, banks, loaded, _WORDS[kind := loaded.calibrated_as(lang)])
        if judged := kept(f"calibration/{loaded.digest}/{lang}", arcs):
            by_kind.setdefault(kind, []).append(judged)
    for kind, languages in by_kind.items():
        lines[kind] = fit(languages)._asdict()
        others = (fit([a for a in languages if a is not own]) for own in languages)
        after = fmean(map(calibration_error, languages, others))
        before = fmean(calibration_error(own, None) for own in languages)
        print(f"{len(languages)} {kind} languages: error {before:.1f} raw, {after:.1f} calibrated")
    text = json.dumps({"weights": loaded.digest, "kinds": lines}, indent=1)
    (weights / "calibration.json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
