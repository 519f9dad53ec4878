"""The multilingual parser in each language: gold words, by the official scorer (the `dev` extra).

On the test sets it writes `scores.json` into the weights' folder, for `clbt languages` and for each
pipeline's meta.json. Settings are chosen with `--split dev`.
"""

import io
import json
import warnings
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import typer
from spacy import Language
from udtools import udeval

from spacy_clbt import Graph, format_conllu
from spacy_clbt.core.base_model import encoder_knows
from spacy_clbt.evaluation.scoring import annotated_metrics
from spacy_clbt.nn.encoder import WordEncoder
from spacy_clbt.pipeline.components.word_encoder import encoders_of
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.shipped.building import build_pipeline
from spacy_clbt.pretrained.weights import SHIPPED, Weights
from spacy_clbt.workflow.treebanks import Treebank

from .commands import kept
from .data import by_language, gold_graphs

_OPEN_CLASSES = ("NOUN", "VERB", "ADJ", "AUX")


def official_scores(gold: list[Graph], parsed: list[Graph]) -> dict[str, float]:
    """udeval's figures, and two of our own that say more about an unseen language."""
    with_text = (replace(own, comments=g.comments) for g, own in zip(gold, parsed, strict=True))
    texts = ("".join(map(format_conllu, graphs)) for graphs in (gold, with_text))
    scores = udeval.evaluate(*(udeval.load_conllu(io.StringIO(text), "", {}) for text in texts))
    figures = {name: scores[name].f1 for name in annotated_metrics(gold)}
    words = [p for both in zip(gold, parsed, strict=True) for p in zip(*(g.words for g in both))]  # noqa: B905
    lemmas = [g.lemma == own.lemma for g, own in words if g.lemma and g.upos in _OPEN_CLASSES]
    finite = [(g.feats, own.feats) for g, own in words if "VerbForm=Fin" in (g.feats or "")]
    agreement = [_person_and_number(g) == _person_and_number(own) for g, own in finite]
    extra = {"Lemmas of NOUN, VERB, ADJ, AUX": lemmas, "Person and Number of verbs": agreement}
    figures |= {name: fmean(right) for name, right in extra.items() if right}
    return {name: round(100 * figure, 2) for name, figure in figures.items()}


def _person_and_number(feats: str | None) -> list[str]:
    return [pair for pair in (feats or "").split("|") if pair.startswith(("Person=", "Number="))]


@cache
def _first_encoder(weights: Weights) -> WordEncoder:
    """All languages share it, so that it is made ready for 8 bits only once."""
    return encoders_of(build_pipeline("en", weights))[0].encoder


def pipeline_for(lang: str, weights: Weights) -> Language:
    nlp = build_pipeline(lang, weights)
    encoders_of(nlp)[0].set_encoder(_first_encoder(weights))
    return nlp


def measure(banks: list[Treebank], split: str, weights: Weights, scratch: Path) -> dict[str, Any]:
    nlp, gold = pipeline_for(banks[0].lang, weights), gold_graphs(banks, split)
    names = " and ".join(bank.credit["name"] for bank in banks)
    scores = official_scores(gold, list(parse_gold_words(nlp, gold)))
    return {"treebank": f"{names}, {split}", "given": "gold words", **scores}


def main(
    weights: Path = SHIPPED,
    split: str = "test",
    languages: str = "",
) -> None:
    warnings.simplefilter("ignore")
    loaded, results = Weights(weights), {}
    for lang, banks in by_language(split, languages).items():
        name = f"multilingual/{loaded.digest}/{split}/{lang}"
        results[lang] = kept(name, partial(measure, banks, split, loaded))
        print(lang, results[lang], flush=True)
    sources = loaded.manifest["languages"]
    groups = {
        "Source": [lang for lang in results if lang in sources],
        "Unseen": [lang for lang in results if lang not in sources and encoder_knows(lang)],
    }
    for group, members in groups.items():
        for metric in ("UPOS", "UFeats", "Lemmas", "LAS"):
            if figures := [results[lang][metric] for lang in members if metric in results[lang]]:
                print(f"{group}: mean {metric} of {len(figures)} is {fmean(figures):.2f}")
    if split == "test" and not languages:
        text = json.dumps({"weights": loaded.digest, "languages": results}, indent=1)
        (weights / "scores.json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
