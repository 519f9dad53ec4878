"""Pipelines on test sets, by the official tools. It needs the `dev` extra.

It also checks that all output is valid, and that `clbt score` gives the official figures.
"""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import typer
from udtools import udeval

from spacy_clbt import format_conllu
from spacy_clbt.ud import has_enhanced_graphs
from spacy_clbt.ud.graph import words_only

from .commands import clbt
from .data import asset, paragraphs, treebank

FOLDER = Path("metrics/accuracy")


def checked_scores(gold: Path, system: Path) -> dict[str, float]:
    tools = Path(sys.executable).parent
    subprocess.run([tools / "udvalidate", "--level", "2", "--lang", "ud", system], check=True)
    ours = json.loads(subprocess.check_output([tools / "clbt", "score", gold, system, "--json"]))
    loaded = (udeval.load_conllu_file(str(path), {}) for path in (gold, system))
    scores = udeval.evaluate(*loaded)
    official = {metric: round(100 * scores[metric].f1, 2) for metric in ours}
    if ours != official:
        raise SystemExit(f"clbt score gives {ours}, but udeval gives {official}.")
    return official


def main(pipelines: str = "en_clbt_dep,es_clbt_dep", release: str = "2.16") -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for pipeline in pipelines.split(","):
        lang = pipeline.partition("_")[0]
        gold = treebank(lang, release, "test")
        blanked = (replace(words_only(graph), comments=graph.comments) for graph in gold)
        inputs = {
            "words.conllu": "".join(map(format_conllu, blanked)),
            "text.txt": "\n\n".join(paragraphs(gold)),
        }
        for name, content in inputs.items():
            given, parsed = (
                FOLDER / f"{lang}-{name}",
                FOLDER / f"{pipeline}-{Path(name).stem}.conllu",
            )
            given.write_text(content, encoding="utf-8")
            clbt("parse", f"pipelines/{pipeline}", given, "-o", parsed)
            scores = checked_scores(asset(f"*/r{release}/{lang}_*-test.conllu"), parsed)
            if not has_enhanced_graphs(gold):
                del scores["ELAS"], scores["EULAS"]
            print(pipeline, name, scores, flush=True)


if __name__ == "__main__":
    typer.run(main)
