"""F1 of the negated predicates in the parses of gold words, against those in the gold trees.

The second figure takes from the gold trees only what their features say, with no word list.
"""

import warnings
from statistics import fmean

import typer

import spacy_clbt
from spacy_clbt import Graph, GraphMatcher
from spacy_clbt.evaluation.scoring import Score
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.query.clauses import Clauses
from spacy_clbt.query.search import Relations

from .data import by_language, gold_graphs

# Indo-European, Uralic, Turkic, Afro-Asiatic and Austronesian
LANGUAGES = "en,es,cs,ru,fa,fi,et,tr,he,id"


def negated(graphs: list[Graph], lang: str | None) -> set[tuple[int, str]]:
    (matcher := GraphMatcher()).add("predicates", GraphMatcher.PREDICATES)
    found = set()
    for number, graph in enumerate(graphs):
        clauses = Clauses(Relations(graph), lang)
        for predicate in {nodes[0] for _, nodes in matcher(graph, as_nodes=True)}:
            if not predicate.is_empty and clauses.is_negated(graph.nodes.index(predicate)):
                found.add((number, predicate.id))
    return found


def main(languages: str = LANGUAGES, split: str = "test", sentences: int = 1000) -> None:
    warnings.simplefilter("ignore")
    rows = []
    for lang, banks in by_language(split, languages).items():
        gold = gold_graphs(banks, split)[:sentences]
        found = negated(list(parse_gold_words(spacy_clbt.load(lang), gold)), lang)
        sets = negated(gold, lang), negated(gold, None)
        rows.append([100 * Score(len(found & own), len(own), len(found)).f1 for own in sets])
        print(lang, len(sets[0]), *(f"{figure:.1f}" for figure in rows[-1]), flush=True)
    print("Mean: {:.1f}, {:.1f}".format(*map(fmean, zip(*rows, strict=True))))


if __name__ == "__main__":
    typer.run(main)
