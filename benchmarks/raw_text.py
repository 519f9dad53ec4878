"""What raw text costs the source languages: the LAS lost against gold words, and the time.

The first sentences of each test set are parsed both ways, and scored by `udeval`.
"""

import gc
import io
import warnings
from functools import partial
from pathlib import Path
from statistics import fmean
from time import perf_counter

import typer
from udtools import udeval

import spacy_clbt
from spacy_clbt import Graph, format_conllu
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pretrained.weights import shipped_weights
from spacy_clbt.ud.contradictions import tree_only
from spacy_clbt.workflow.treebanks import Treebank

from .commands import kept
from .data import by_language, gold_graphs, paragraphs


def las(gold: list[Graph], parsed: list[Graph]) -> float:
    texts = ("".join(format_conllu(tree_only(g)) for g in graphs) for graphs in (gold, parsed))
    scores = udeval.evaluate(*(udeval.load_conllu(io.StringIO(t), "text", {}) for t in texts))
    return 100 * scores["LAS"].f1


def measure(banks: list[Treebank], sentences: int, _: Path) -> dict[str, float]:
    nlp, gold = spacy_clbt.load(banks[0].lang), gold_graphs(banks, "test")[:sentences]
    given = las(gold, list(parse_gold_words(nlp, gold)))  # It also warms the encoder up.
    gc.collect()  # Reading the treebank leaves a full collection due.
    start = perf_counter()
    with nlp.select_pipes(enable="clbt_segmenter"):
        docs = list(nlp.pipe(paragraphs(gold)))
    middle = perf_counter()
    docs = list(nlp.pipe(docs, disable=["clbt_segmenter"]))
    seconds = perf_counter() - start
    return {
        "gold words": given,
        "raw text": las(gold, [graph for doc in docs for graph in load_graphs(doc)]),
        "segmenter's share": 100 * (middle - start) / seconds,
        "words a second": sum(len(graph.words) for graph in gold) / seconds,
    }


def main(languages: str = "", sentences: int = 150) -> None:
    warnings.simplefilter("ignore")
    losses = []
    for lang, banks in by_language("test", languages).items():
        if banks[0].learn or languages:
            name = f"raw_text/{shipped_weights().digest}/{lang}-{sentences}"
            figures = kept(name, partial(measure, banks, sentences))
            print(lang, *(f"{key}: {value:.2f}" for key, value in figures.items()), flush=True)
            losses.append(figures["gold words"] - figures["raw text"])
    print(f"Mean LAS lost in {len(losses)} languages: {fmean(losses):.2f}")


if __name__ == "__main__":
    typer.run(main)
