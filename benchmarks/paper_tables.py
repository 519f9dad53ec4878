"""The CLBT paper's LAS and UAS tables, beside the published ones.

Each language's figures are kept as they come, so an interrupted run goes on where it was.
"""

import csv
import json
from pathlib import Path
from statistics import mean
from typing import Any

import typer

from spacy_clbt import Graph
from spacy_clbt.files import sha256, writing
from spacy_clbt.transfer import MapKind
from spacy_clbt.transfer.maps.fitting import fit_map
from spacy_clbt.transfer.maps.methods import read_map
from spacy_clbt.workflow.assets import find_assets

from .data import asset, treebank
from .paper_setting import RESULTS, attachment_scores, linked_ntrex, pipeline
from .significance import mcnemar

SYSTEMS = ("mbert", "svd", "gd")


def published() -> dict[tuple[str, str], dict[str, str]]:
    lines = Path(__file__).with_name("published.tsv").read_text().splitlines()[1:]
    return {(row["lang"], row["metric"]): row for row in csv.DictReader(lines, delimiter="\t")}


def run_language(lang: str) -> dict[str, Any]:
    gold = treebank(lang, "2.2", "test")
    bert, mbert = pipeline("bert"), pipeline("mbert")
    vectors = mbert.encode(gold)
    parses: dict[str, list[Graph]] = {"mbert": mbert.parse(gold, vectors)}
    if lang == "en":
        parses["svd"] = parses["gd"] = bert.parse(gold, bert.encode(gold))
    else:
        linked = linked_ntrex(lang)
        for kind in (MapKind.svd, MapKind.gd):
            parses[kind] = bert.parse(gold, vectors, fit_map(linked, kind)[0])
            if find_assets(released := f"*/{kind}.{lang}-en/best_mapping.pkl"):
                parses[f"authors_{kind}"] = bert.parse(gold, vectors, read_map(asset(released)))
    return {
        name: attachment_scores(gold, parse)
        | {f"p_{m}": mcnemar(gold, parse, parses["mbert"], m == "LAS") for m in ("LAS", "UAS")}
        for name, parse in parses.items()
    }


def results_of(lang: str) -> dict[str, Any]:
    path = RESULTS / f"{lang}.json"
    parsers = [
        sha256(Path(f"pipelines/en_paper_{e}/dep_graph/weights.safetensors"))
        for e in ("bert", "mbert")
    ]
    if not path.exists() or json.loads(path.read_text())["parsers"] != parsers:
        results = {"parsers": parsers, **run_language(lang)}
        with writing(path) as out:
            json.dump(results, out, indent=1)
    results = json.loads(path.read_text())
    typer.echo(
        f"{lang}: LAS " + ", ".join(f"{s} {results[s]['LAS']:.2f}" for s in SYSTEMS), err=True
    )
    return dict(results)


def table(results: dict[str, dict[str, Any]], metric: str) -> list[str]:
    def cell(score: dict[str, float], baseline: dict[str, float]) -> str:
        better = score[metric] > baseline[metric]
        mark = "" if score[f"p_{metric}"] >= 0.05 else r"\*" if better else "†"
        return f"{score[metric]:.2f}{mark}"

    theirs = published()
    columns = ("ft_svd", *SYSTEMS)
    rows = [
        [metric, "mBERT", "SVD", "GD", "Paper: FT-SVD", "mBERT", "SVD", "GD"],
        ["---"] + ["--:"] * 7,
    ]
    for lang, ours in results.items():
        cells = [cell(ours[system], ours["mbert"]) for system in SYSTEMS]
        rows.append([lang, *cells, *(theirs[lang, metric][column] for column in columns)])
    if targets := [lang for lang in results if lang != "en"]:
        means = [mean(results[lang][system][metric] for lang in targets) for system in SYSTEMS]
        means += [mean(float(theirs[lang, metric][c]) for lang in targets) for c in columns]
        rows.append([f"**Mean of {len(targets)}**", *(f"**{value:.2f}**" for value in means)])
    return [f"| {' | '.join(row)} |" for row in rows]


def authors_table(results: dict[str, dict[str, Any]]) -> list[str]:
    columns = ("svd", "authors_svd", "gd", "authors_gd")
    return [
        "| LAS | Our SVD | Authors' SVD | Our GD | Authors' GD |",
        "| --- | --: | --: | --: | --: |",
        *(
            f"| {lang} | {' | '.join(format(ours[c]['LAS'], '.2f') for c in columns)} |"
            for lang, ours in results.items()
            if "authors_svd" in ours
        ),
    ]


def main(languages: list[str] = typer.Argument(None)) -> None:  # noqa: B008
    chosen = languages or list(dict.fromkeys(lang for lang, _ in published()))
    results = {lang: results_of(lang) for lang in chosen}
    tables = (table(results, "LAS"), table(results, "UAS"), authors_table(results))
    legend = r"\* better and † worse than our mBERT baseline, by McNemar's test at p < 0.05."
    text = "\n\n".join([*map("\n".join, tables), legend])
    with writing(RESULTS / "tables.md") as out:
        print(text, file=out)
    print(text)


if __name__ == "__main__":
    typer.run(main)
