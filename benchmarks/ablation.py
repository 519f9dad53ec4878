"""The transfer recipe built up one part at a time, on UD 2.2's development sets."""

from pathlib import Path
from statistics import mean
from typing import Any

from spacy_clbt.pipeline.loading import parser_of
from spacy_clbt.transfer.self_training.loop import SelfTraining

from .commands import kept
from .data import sample, treebank
from .transferring import mapped, scores, self_trained

LANGUAGES = ["de", "fi", "sk"]
_WORDS = 12_000
_NO_TRAINING = ("The English parser", "+ UD's rules", "+ the map")
_RECIPES = {
    "+ self-training": SelfTraining(relabel=False),
    "+ relabelling and reattaching punctuation first": SelfTraining(),
}


def step_scores(source: str, lang: str, step: str) -> dict[str, Any]:
    def measure(scratch: Path) -> dict[str, Any]:
        if step in _RECIPES:
            nlp, _ = self_trained(source, lang, _RECIPES[step])
        else:
            nlp = (job := mapped(source, lang)).target
            parser_of(nlp).ud_rules = step != _NO_TRAINING[0]
            if step != _NO_TRAINING[2]:
                job.import_map(None)
        gold = sample(treebank(lang, "2.2", "dev"), _WORDS, lambda graph: len(graph.words))
        return scores(nlp, gold)

    return dict(kept(f"zero_shot/{source}/ablation/{lang} {step}", measure))


def ablation(source: str, languages: list[str]) -> list[list[str]]:
    rows = [["LAS", *languages, "Mean"]]
    for step in (*_NO_TRAINING, *_RECIPES):
        figures = [step_scores(source, lang, step)["LAS"] for lang in languages]
        rows.append([step, *(f"{figure:.2f}" for figure in (*figures, mean(figures)))])
    return rows
