"""Estimating the LAS of the languages that have no test set. Run `multilingual` first.

It is a line through the parser's own confidence on NTREX, fitted on the languages that have both.
One with no treebank lies lower, as the parser cannot know its conventions. The estimates go into
`scores.json`.
"""

import json
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import typer

from spacy_clbt.files import read_lines
from spacy_clbt.pipeline.loading import parser_of
from spacy_clbt.pipeline.shipped.building import build_pipeline
from spacy_clbt.pretrained.weights import SHIPPED, Weights
from spacy_clbt.workflow.assets import facts, parallel_file
from spacy_clbt.workflow.projected import HELD_OUT_EVERY

from .commands import kept
from .data import asset

_LOWEST = 10


def confidence(lang: str, weights: Weights, _: Path) -> float:
    nlp, lines = build_pipeline(lang, weights), list(read_lines(asset(parallel_file(lang))))
    parser_of(nlp).calibration = None
    return float(nlp("\n\n".join(lines[::HELD_OUT_EVERY]))._.confidence)


def main(weights: Path = SHIPPED) -> None:
    warnings.simplefilter("ignore")
    loaded, rows = Weights(weights), {}
    for lang in (lang for lang in loaded.languages if lang in facts()["ntrex"]):
        sure = kept(f"estimates/{loaded.digest}/{lang}", partial(confidence, lang, loaded))
        rows[lang] = [sure, loaded.kind_of(lang) != "source", 1]
    scores = {lang: dict(own) for lang, own in loaded.scores.items()}
    # A treebank that is not like news would not show what the confidence is worth.
    both = {*loaded.manifest["languages"]} & {*loaded.manifest["projected"]}
    known = [lang for lang in rows if "LAS" in scores.get(lang, ()) and lang not in both]

    def estimate(lang: str) -> float:
        others = [other for other in known if other != lang]
        line = np.linalg.lstsq([rows[k] for k in others], [scores[k]["LAS"] for k in others])[0]
        return max(round(float(line @ rows[lang]), 1), _LOWEST)

    errors = {lang: round(estimate(lang) - scores[lang]["LAS"], 1) for lang in known}
    print(f"Error on a language left out: {np.abs([*errors.values()]).mean():.1f}, from {errors}")
    for lang in (lang for lang in rows if "LAS" not in scores.get(lang, ())):
        scores.setdefault(lang, {})["estimated LAS"] = estimate(lang)
    text = json.dumps({"weights": loaded.digest, "languages": scores}, indent=1)
    (weights / "scores.json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
