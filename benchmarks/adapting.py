"""`clbt adapt` on a few sentences: the LAS and the calibration on 120 other development ones."""

import random
import warnings

import numpy as np
import typer

import spacy_clbt
from spacy_clbt.pipeline.loading import parse_gold_words

from .calibration import calibration_error
from .data import treebank
from .transferring import judged_arcs

_HELD_OUT = 120


def main(languages: str = "en,es,eu,mt,wo", sentences: int = 50) -> None:
    warnings.simplefilter("ignore")
    for lang in languages.split(","):
        random.Random(0).shuffle(graphs := treebank(lang, "2.16", "dev"))
        gold, nlp = graphs[:_HELD_OUT], spacy_clbt.load(lang)
        adapted = spacy_clbt.adapt_pipeline(nlp, graphs[_HELD_OUT:][:sentences])
        for name, pipeline in (("before", nlp), ("after", adapted)):
            arcs = judged_arcs(gold, list(parse_gold_words(pipeline, gold)))
            (sure, las), error = 100 * np.mean(arcs, 0), calibration_error(arcs, None)
            print(f"{lang} {name}: LAS {las:.1f}, mean probability {sure:.1f}, error {error:.1f}")


if __name__ == "__main__":
    typer.run(main)
