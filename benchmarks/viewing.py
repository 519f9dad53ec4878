"""The processor time of `clbt view` on some input and on ten times as much, without start-up."""

import random
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import typer

from spacy_clbt import Graph, format_conllu
from spacy_clbt.cli.view import Order, view
from spacy_clbt.ud.probabilities import probabilities_to_misc

from .data import sample, treebank


def with_random_probabilities(graph: Graph) -> Graph:
    nodes = (replace(node, head_probability=random.random()) for node in graph.nodes)
    return probabilities_to_misc(replace(graph, nodes=tuple(nodes)))


def seconds(file: Path, sort: Order) -> float:
    start = process_time()
    view(file, str(file.with_suffix(".html")), sort)
    return process_time() - start


def main(words: int = 5000, repeats: int = 3) -> None:
    random.seed(0)
    graphs = sample(treebank("en", "2.16", "dev"), words, lambda graph: len(graph.words))
    conllu = "".join(format_conllu(with_random_probabilities(graph)) for graph in graphs)
    with TemporaryDirectory() as scratch:
        files = Path(scratch, "once.conllu"), Path(scratch, "tenfold.conllu")
        for file, times in zip(files, (1, 10), strict=True):
            file.write_text(conllu * times, encoding="utf-8")
        for sort in Order:
            once, tenfold = (min(seconds(file, sort) for _ in range(repeats)) for file in files)
            print(f"--sort {sort}: {once:.2f} s and {tenfold:.2f} s, {tenfold / once:.1f} times")


if __name__ == "__main__":
    typer.run(main)
