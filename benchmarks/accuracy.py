"""The default pipelines on UD 2.16 test sets, by the official tools. It needs the `dev` extra.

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
from spacy_clbt.graph.types import has_enhanced_graphs
from spacy_clbt.pipeline.docs import words_only

from .commands import clbt
from .data import asset, treebank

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


def main(languages: str = "en,es") -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for lang in languages.split(","):
        gold = treebank(lang, "2.16", "test")
        blanked = (replace(words_only(graph), comments=graph.comments) for graph in gold)
        texts = [str(graph.metadata["text"]) for graph in gold]
        paragraphs = (" ".join(texts[i : i + 10]) for i in range(0, len(texts), 10))
        inputs = {
            "words.conllu": "".join(map(format_conllu, blanked)),
            "text.txt": "\n\n".join(paragraphs),
        }
        for name, content in inputs.items():
            given, parsed = FOLDER / f"{lang}-{name}", FOLDER / f"{lang}-{name}.parsed.conllu"
            given.write_text(content, encoding="utf-8")
            clbt("parse", f"pipelines/{lang}_clbt_dep", given, "-o", parsed)
            scores = checked_scores(asset(f"*/r2.16/{lang}_*-test.conllu"), parsed)
            if not has_enhanced_graphs(gold):
                del scores["ELAS"], scores["EULAS"]
            print(given.name, scores, flush=True)


if __name__ == "__main__":
    typer.run(main)
