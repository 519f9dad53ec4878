"""F1 of whole names on gold words: Universal NER, and MasakhaNER's Swahili and Xhosa zero-shot."""

import warnings
from pathlib import Path
from statistics import fmean

import typer

from spacy_clbt.evaluation.scoring import Score
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.shipped.building import build_pipeline
from spacy_clbt.pretrained.weights import SHIPPED, Weights
from spacy_clbt.ud import Analysis
from spacy_clbt.ud.name_tags import names_in
from spacy_clbt.workflow.names import sentences_with_names

from .data import DOWNLOADS, MASAKHANE, tagged_words


def f1(lang: str, gold: list[Analysis], weights: Weights) -> float:
    parsed = parse_gold_words(build_pipeline(lang, weights), (words.to_graph() for words in gold))
    wanted, found = (
        {(i, kind, *rows) for i, words in enumerate(side) for kind, rows in names_in(words.misc)}
        for side in (gold, [Analysis.of(graph).words for graph in parsed])
    )
    return round(100 * Score(len(wanted & found), len(wanted), len(found)).f1, 2)


def masakhane(lang: str, split: str) -> list[Analysis]:
    return [
        Analysis.of_words([form for form, _ in own], misc=[f"NE={tag}" for _, tag in own])
        for own in tagged_words(f"*/masakhane-ner/*/{MASAKHANE[lang]}/{split}.txt")
    ]


def main(weights: Path = SHIPPED, split: str = "test") -> None:
    warnings.simplefilter("ignore")
    african = {lang: masakhane(lang, split) for lang in ("sw", "xh")}
    for group in (sentences_with_names(DOWNLOADS.parent, split), african):
        scores = {lang: f1(lang, gold, Weights(weights)) for lang, gold in group.items()}
        print(f"Mean of {len(scores)}: {fmean(scores.values()):.2f}, from {scores}", flush=True)


if __name__ == "__main__":
    typer.run(main)
