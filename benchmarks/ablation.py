"""The transfer recipe with one part taken out at a time, on development sets."""

from functools import partial
from pathlib import Path
from typing import Any

from spacy_clbt.training.assembly import parser_of
from spacy_clbt.transfer.teaching import Recipe

from .commands import kept
from .data import sample, treebank
from .transferring import mapped, scores

RELEASES = {"es": "2.16", "de": "2.16", "fi": "2.7"}
_WORDS = 12_000
_RECIPES = {
    "The recipe": Recipe(),
    "Another seed": Recipe(seed=1),
    "Habits not mended": Recipe(mends_habits=False),
    "No projected arcs": Recipe(hint=0, projects_graphs=False),
    "No masked words": Recipe(masked=0),
    "The encoder does not learn": Recipe(layers=0),
}
_UNTAUGHT = ("No teaching", "No teaching or map", "No teaching, map or UD rules")


def run_variant(source: str, lang: str, variant: str, scratch: Path) -> dict[str, Any]:
    job = mapped(source, lang)
    if variant in _RECIPES:
        job.teach(_RECIPES[variant])
        parser_of(job.target).calibration = None
    elif variant != "No teaching":
        job.import_map(None)
        parser_of(job.target).ud_rules = "UD rules" not in variant
    gold = treebank(lang, RELEASES[lang], "dev")
    return scores(job.target, sample(gold, _WORDS, lambda graph: len(graph.words)))


def ablation(source: str, languages: list[str]) -> list[list[str]]:
    rows = [["LAS (F1 on extra arcs)", *languages]]
    for variant in (*_RECIPES, *_UNTAUGHT):
        rows.append([variant])
        for lang in languages:
            name = f"zero_shot/{source}/ablation/{lang} {variant}"
            figures = kept(name, partial(run_variant, source, lang, variant))
            extra = f" ({figures['extra']:.1f})" if "extra" in figures else ""
            rows[-1].append(f"{figures['LAS']:.2f}{extra}")
    return rows
