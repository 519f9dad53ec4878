"""How often `xx` finds the language: of five sentences, and of one that has eight words or more."""

from collections import Counter
from pathlib import Path
from statistics import fmean

import typer

from spacy_clbt.pretrained.identifier import SHIPPED_IDENTIFIER, read_identifier

from .data import by_language, gold_graphs

_TEXTS = 200


def main(identifier: Path = SHIPPED_IDENTIFIER, split: str = "test") -> None:
    model, shares = read_identifier(identifier), []
    for lang, banks in by_language(split, "").items():
        gold = gold_graphs(banks, split)
        texts = [str(graph.metadata["text"]) for graph in gold]
        fives = [" ".join(texts[i : i + 5]) for i in range(0, len(texts) - 4, 5)]
        ones = [text for text, graph in zip(texts, gold, strict=True) if len(graph.words) >= 8]
        found = [
            Counter(map(model.language_of, own[:: len(own) // _TEXTS + 1])) for own in (fives, ones)
        ]
        if lang in model.languages and fives and ones:
            shares.append([100 * own[lang] / own.total() for own in found])
        warned = sum(bool(model.other_language(text, lang)) for text in fives)
        print(lang, *(own.most_common(3) for own in found), f"warnings: {warned} of {len(fives)}")
    five, one = map(fmean, zip(*shares, strict=True))
    print(f"Mean of {len(shares)} languages: {five:.2f} on five sentences, {one:.2f} on one")


if __name__ == "__main__":
    typer.run(main)
