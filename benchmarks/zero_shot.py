"""The default transfer on every language that has a test set, beside the CLBT paper's figures.

Each language's figures are kept as they come, so an interrupted run goes on where it was.
"""

from collections.abc import Iterable
from pathlib import Path
from statistics import correlation, linear_regression, mean
from typing import Any

import spacy
import typer

from spacy_clbt.transfer.self_training.estimate import Estimate

from .commands import kept
from .data import treebank
from .paper_tables import published
from .transferring import scores, self_trained

PAPER = [lang for lang, metric in published() if metric == "LAS" and lang != "en"]
_ONLY_ENHANCED = ["lt", "ta", "uk"]
_FOUR = ("bg", "it", "nl", "sv")

Results = dict[str, dict[str, Any]]
Table = list[list[str]]


def results_of(source: str, lang: str) -> dict[str, Any]:
    def measure(scratch: Path) -> dict[str, Any]:
        nlp, estimate = self_trained(source, lang)
        sets = {release: treebank(lang, release, "test") for release in ("2.2", "2.7")}
        scored = {release: scores(nlp, gold) for release, gold in sets.items() if gold}
        return {**estimate._asdict(), "sets": scored}

    return dict(kept(f"zero_shot/{source}/{lang}", measure))


def accuracy_table(results: Results) -> Table:
    rows, theirs = {}, published()
    for lang, ours in results.items():
        best = max(float(theirs[lang, "LAS"][column]) for column in ("svd", "gd"))
        test = ours["sets"]["2.2"]
        figures = [test["UPOS"], test["UAS"], test["LAS"], best, test["LAS"] - best]
        rows[lang] = [*figures, 100 * _estimate(ours).las]
    rows[f"Mean of {len(rows)}"] = _means(rows.values())
    return _table(["UD 2.2", "UPOS", "UAS", "LAS", "CLBT's LAS", "Gain", "Estimate"], rows)


def enhanced_table(results: Results) -> Table:
    sets = {lang: ours["sets"]["2.7"] for lang, ours in results.items() if "2.7" in ours["sets"]}
    columns = ("LAS", "ELAS", "EULAS", "extra")
    rows = {
        lang: [*(test[c] for c in columns), 100 * _estimate(results[lang]).las]
        for lang, test in sets.items()
        if "extra" in test
    }
    if rows.keys() >= set(_FOUR):
        rows[f"Mean of {', '.join(_FOUR)}"] = _means(rows[lang] for lang in _FOUR)
    return _table(["UD 2.7", "LAS", "ELAS", "EULAS", "Extra arcs", "Estimate"], rows)


def estimate_table(results: Results) -> Table:
    """The estimate's line is fitted on these languages, so each is judged by a line without it."""
    points = [
        (_estimate(ours).confidence, ours["sets"]["2.2"]["LAS"] / 100) for ours in results.values()
    ]
    errors = []
    for i, (confidence, las) in enumerate(points):
        slope, intercept = linear_regression(*zip(*points[:i], *points[i + 1 :], strict=True))
        errors.append(100 * abs(slope * confidence + intercept - las))
    sides = list(zip(*points, strict=True))
    figures = [*linear_regression(*sides), correlation(*sides), mean(errors), max(errors)]
    header = ["", "Slope", "Intercept", "Correlation", "Mean error", "Largest error"]
    return _table(header, {"LAS from confidence": figures})


def _estimate(ours: dict[str, Any]) -> Estimate:
    return Estimate(ours["pairs"], ours["probabilities"])


def _means(rows: Iterable[list[float]]) -> list[float]:
    return [mean(column) for column in zip(*rows, strict=True)]


def _table(header: list[str], rows: dict[str, list[float]]) -> Table:
    return [header, *([name, *(f"{value:.2f}" for value in row)] for name, row in rows.items())]


def main(
    languages: list[str] = typer.Argument(None),  # noqa: B008
    source: str = "en_ewt22_dep",
) -> None:
    spacy.prefer_gpu()
    results = {lang: results_of(source, lang) for lang in languages or PAPER + _ONLY_ENHANCED}
    tables = [enhanced_table(results)]
    if paper := {lang: ours for lang, ours in results.items() if lang in PAPER}:
        tables.append(accuracy_table(paper))
    if len(paper) > 2:
        tables.append(estimate_table(paper))
    for header, *rows in tables:
        rule = ["---"] + ["--:"] * (len(header) - 1)
        print(*(f"| {' | '.join(row)} |" for row in (header, rule, *rows)), sep="\n", end="\n\n")


if __name__ == "__main__":
    typer.run(main)
