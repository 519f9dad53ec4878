"""What UD's rules give a parser in languages that it never saw, on gold words and with no map."""

import numpy as np
import typer

from spacy_clbt import Graph
from spacy_clbt.graph.scoring import Comparison
from spacy_clbt.graph.types import universal
from spacy_clbt.pipeline.docs import doc_from_graphs, words_only
from spacy_clbt.pipeline.factories import ENCODER
from spacy_clbt.training.adaptation import in_language
from spacy_clbt.training.assembly import load_pipeline, parser_of

from .data import treebank


def extra_arcs(graphs: list[Graph]) -> set[tuple[int, str, str, str]]:
    """The enhanced arcs between words whose head is not the dependent's basic head."""
    return {
        (number, word.id, dep.head, universal(dep.label))
        for number, graph in enumerate(graphs)
        for word in graph.words
        for dep in word.deps
        if dep.head != str(word.head) and "." not in dep.head
    }


def calibration(gold: list[Graph], system: list[Graph]) -> str:
    """How well basic arcs' probabilities filter them, and their calibration error in 10 bins."""
    wanted, found = ([word for graph in side for word in graph.words] for side in (gold, system))
    arcs = ([(word.head, universal(word.deprel)) for word in side] for side in (wanted, found))
    right = np.array([a == b for a, b in zip(*arcs, strict=True)])
    sure = np.array([word.head_probability for word in found])
    gaps = np.bincount(np.minimum(10 * sure, 9).astype(int), sure - right)
    lines = [f"Calibration error {100 * np.abs(gaps).sum() / len(sure):.1f}"]
    for least in (0.8, 0.95, 0.99):
        kept = sure >= least
        lines.append(f"From {least}: {kept.mean():.1%} kept, LAS {100 * right[kept].mean():.1f}")
    return "\n".join(lines)


def main(
    pipeline: str = "pipelines/en_clbt_dep", languages: str = "bg,it,nl,sv", split: str = "test"
) -> None:
    source, all_gold, all_system = load_pipeline(pipeline), [], []
    for lang in languages.split(","):
        gold, nlp = treebank(lang, "2.7", split), in_language(source, lang)
        docs = [doc_from_graphs(nlp.vocab, [words_only(graph)]) for graph in gold]
        docs, parser = list(nlp.get_pipe(ENCODER).pipe(docs, batch_size=len(docs))), parser_of(nlp)
        for rules in (False, True):
            parser.ud_rules = rules
            system = [sentence.graph for (sentence,) in parser.predict(docs)]
            scores = Comparison(gold, system).scores()
            wanted, found = extra_arcs(gold), extra_arcs(system)
            figures = [f"{name} {100 * scores[name].f1:.2f}" for name in ("LAS", "ELAS", "EULAS")]
            extra = 200 * len(wanted & found) / (len(wanted) + len(found))
            print(lang, f"ud_rules={rules}", *figures, f"extra arcs {extra:.2f}", flush=True)
        all_gold += gold
        all_system += system
    print(calibration(all_gold, all_system))


if __name__ == "__main__":
    typer.run(main)
