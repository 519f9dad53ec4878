"""What the fast path costs in accuracy, and how often a parse depends on the rest of its batch."""

import os
import random

import typer

from spacy_clbt import Graph
from spacy_clbt.evaluation.scoring import Comparison, percentages
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.shipped.loading import load_pipeline

from .data import treebank


def decisions(graph: Graph) -> list[object]:
    return [(n.upos, n.head, n.deprel, [dep[:2] for dep in n.deps]) for n in graph.nodes]


def main(pipeline: str = "en", precisions: str = "fp32,auto") -> None:
    nlp = load_pipeline(pipeline)
    gold = treebank(nlp.meta["lang"], "2.16", "test")
    for precision in precisions.split(","):
        os.environ["CLBT_PRECISION"] = precision
        parses = list(parse_gold_words(nlp, gold))
        print(precision, percentages(Comparison(gold, parses).scores()), flush=True)
    order, nlp.batch_size = random.Random(0).sample(range(len(gold)), len(gold)), 50
    again = zip(order, parse_gold_words(nlp, (gold[i] for i in order)), strict=True)
    changed = sum(decisions(parses[i]) != decisions(graph) for i, graph in again)
    print(f"Shuffled, in batches of 50: {changed} of {len(gold):,} sentences differ")


if __name__ == "__main__":
    typer.run(main)
