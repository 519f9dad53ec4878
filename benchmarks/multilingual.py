"""The multilingual parser in each language: gold words, by the official scorer (the `dev` extra).

On the test sets it writes `scores.json` into the weights' folder, for `clbt languages` and for each
pipeline's meta.json. Settings are chosen with `--split dev`.
"""

import io
import json
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import typer
from udtools import udeval

from spacy_clbt import Graph, Node, format_conllu
from spacy_clbt.evaluation.scoring import Comparison, annotated_metrics
from spacy_clbt.lemmas.notation import plain_lemma
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.shipped.building import build_pipeline
from spacy_clbt.pretrained.weights import SHIPPED, Weights
from spacy_clbt.segment.spelling import in_script_of
from spacy_clbt.ud.analysis import graph_of_words
from spacy_clbt.workflow.treebanks import Treebank

from .commands import kept
from .data import MASAKHANE, by_language, gold_graphs, print_means, tagged_words

AS_WRITTEN = "Lemmas in the treebank's notation"
_OPEN_CLASSES = ("NOUN", "VERB", "ADJ", "AUX")


def official_scores(gold: list[Graph], parsed: list[Graph], lang: str) -> dict[str, float]:
    """udeval's figures, with the gold lemmas in plain notation, and three of our own."""
    with_text = (replace(own, comments=g.comments) for g, own in zip(gold, parsed, strict=True))
    written, gold = gold, [_with_plain_lemmas(graph, lang) for graph in gold]
    texts = ("".join(map(format_conllu, graphs)) for graphs in (gold, with_text))
    scores = udeval.evaluate(*(udeval.load_conllu(io.StringIO(text), "", {}) for text in texts))
    figures = {name: scores[name].f1 for name in annotated_metrics(gold)}
    if "Lemmas" in figures:
        figures[AS_WRITTEN] = Comparison(written, parsed).scores()["Lemmas"].f1
    words = [p for both in zip(gold, parsed, strict=True) for p in zip(*(g.words for g in both))]  # noqa: B905
    lemmas = [g.lemma == own.lemma for g, own in words if g.lemma and g.upos in _OPEN_CLASSES]
    finite = [(g.feats, own.feats) for g, own in words if "VerbForm=Fin" in (g.feats or "")]
    agreement = [_person_and_number(g) == _person_and_number(own) for g, own in finite]
    extra = {"Lemmas of NOUN, VERB, ADJ, AUX": lemmas, "Person and Number of verbs": agreement}
    figures |= {name: fmean(right) for name, right in extra.items() if right}
    return {name: round(100 * figure, 2) for name, figure in figures.items()}


def _with_plain_lemmas(graph: Graph, lang: str) -> Graph:
    def plain(word: Node) -> Node:
        lemma = word.lemma and plain_lemma(word.form, word.lemma, word.upos, lang)
        return replace(word, lemma=lemma and in_script_of(word.form, lemma, lang))

    return replace(graph, nodes=tuple(map(plain, graph.nodes)))


def _person_and_number(feats: str | None) -> list[str]:
    return [pair for pair in (feats or "").split("|") if pair.startswith(("Person=", "Number="))]


def measure(banks: list[Treebank], split: str, weights: Weights, scratch: Path) -> dict[str, Any]:
    nlp, gold = build_pipeline(banks[0].lang, weights), gold_graphs(banks, split)
    names = " and ".join(bank.credit["name"] for bank in banks)
    scores = official_scores(gold, list(parse_gold_words(nlp, gold)), banks[0].lang)
    return {"treebank": f"{names}, {split}", "given": "gold words", **scores}


def measure_tags(lang: str, split: str, weights: Weights, scratch: Path) -> dict[str, Any]:
    gold = tagged_words(f"*/masakhane-pos/*/{MASAKHANE[lang]}/{split}.txt")
    given = (graph_of_words(form for form, _ in own) for own in gold)
    parsed = zip(gold, parse_gold_words(build_pipeline(lang, weights), given), strict=True)
    right = fmean(
        w.upos == tag for own, g in parsed for (_, tag), w in zip(own, g.words, strict=True)
    )
    return {
        "treebank": f"MasakhaPOS, {split}",
        "given": "gold words",
        "UPOS": round(100 * right, 2),
    }


def main(
    weights: Path = SHIPPED,
    split: str = "test",
    languages: str = "",
) -> None:
    warnings.simplefilter("ignore")
    loaded, results = Weights(weights), {}
    jobs = {lang: partial(measure, banks) for lang, banks in by_language(split, languages).items()}
    african = (lang for lang in MASAKHANE if not languages or lang in languages.split(","))
    for lang, job in (jobs | {lang: partial(measure_tags, lang) for lang in african}).items():
        name = f"multilingual/{loaded.digest}/{split}/{lang}"
        results[lang] = kept(name, partial(job, split, loaded))
        print(lang, results[lang], flush=True)
    print_means(results, ("UPOS", "UFeats", "Lemmas", AS_WRITTEN, "LAS"))
    if split == "test" and not languages:
        text = json.dumps({"weights": loaded.digest, "languages": results}, indent=1)
        (weights / "scores.json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
