"""What the official validator (the `dev` extra) finds in the shipped parser's output.

Level 3 is promised. `--level 4` also holds a source language to its registered labels.
"""

import io
import warnings
from collections import Counter
from dataclasses import replace

import typer
from udtools.incident import Error
from udtools.validator import Validator

from spacy_clbt import Graph, format_conllu
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.shipped.building import build_pipeline
from spacy_clbt.pretrained.weights import shipped_weights

from .data import by_language, gold_graphs


def faults(gold: list[Graph], parsed: list[Graph], lang: str, level: int) -> dict[str, float]:
    """The percentage of sentences that have each kind of error, and under `any` any."""
    texts = (f"# text = {graph.metadata['text']}" for graph in gold)
    named = (
        replace(graph, comments=(f"# sent_id = {i}", text))
        for i, (graph, text) in enumerate(zip(parsed, texts, strict=True))
    )
    validator = Validator(lang if level > 3 else "ud", level, output=None)
    state = validator.validate_file_handle(io.StringIO("".join(map(format_conllu, named))))
    errors = {(it.sentid, it.testid) for it in state.error_tracker if isinstance(it, Error)}
    counts = Counter(kind for _, kind in errors) + Counter(any=len({i for i, _ in errors}))
    return {"any": 0.0} | {kind: round(100 * n / len(gold), 2) for kind, n in counts.most_common()}


def main(languages: str = "", split: str = "test", sentences: int = 100, level: int = 3) -> None:
    warnings.simplefilter("ignore")
    weights = shipped_weights()
    for lang, banks in by_language(split, languages).items():
        gold = gold_graphs(banks, split)[:sentences]
        parsed = list(parse_gold_words(build_pipeline(lang, weights), gold))
        ours, theirs = (faults(gold, graphs, lang, level) for graphs in (parsed, gold))
        print(f"{lang}: {ours}. Its treebank: {theirs}", flush=True)


if __name__ == "__main__":
    typer.run(main)
