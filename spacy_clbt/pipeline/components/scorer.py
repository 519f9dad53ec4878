"""The official UD metrics under the names that `spacy train` and `spacy evaluate` show."""

from collections.abc import Iterable
from typing import Any

from spacy.scorer import Scorer
from spacy.training import Example

from ...evaluation.scoring import Comparison, Score, annotated_metrics
from ..doc.storage import load_graphs
from ..doc.trees import annotated_graphs


def score_examples(examples: Iterable[Example]) -> dict[str, Any]:
    gold, system = [], []
    for example in examples:
        gold += annotated_graphs(example.reference)
        system += load_graphs(example.predicted)
    comparison = Comparison(gold, system)
    scores = comparison.scores()
    measured = {name: scores[name].f1 for name in annotated_metrics(gold)}
    # `spacy evaluate` prints a fixed list of scores. Rows of this table are the way to add any.
    rows = {name: scores[name] for name in measured if name in ("ELAS", "EULAS")}
    rows |= comparison.las_by_relation()
    return {
        "token_acc": scores["Tokens"].f1,
        **{f"token_{key}": value for key, value in _prf(scores["Tokens"]).items()},
        **{f"sents_{key}": value for key, value in _prf(scores["Sentences"]).items()},
        "words_f": scores["Words"].f1,
        "pos_acc": scores["UPOS"].f1,
        "morph_acc": measured.get("UFeats"),
        "lemma_acc": measured.get("Lemmas"),
        "dep_uas": scores["UAS"].f1,
        "dep_las": scores["LAS"].f1,
        "elas": measured.get("ELAS"),
        "eulas": measured.get("EULAS"),
        "dep_las_per_type": {name: _prf(score) for name, score in rows.items()},
    }


def score_names(examples: list[Example]) -> dict[str, Any]:
    """If the corpus marks any entity, then a Doc with none is taken to have none."""
    if not any(example.reference.ents for example in examples):
        return {}
    return Scorer.score_spans(examples, "ents")


def _prf(score: Score) -> dict[str, float]:
    return {"p": score.precision, "r": score.recall, "f": score.f1}
