"""Names that open a sentence, where a capital does not tell them from another language's verbs."""

from collections.abc import Callable, Mapping, Sequence

from ..ud import Analysis
from .arcs import Scored
from .hints import favour_trees
from .labels import LabelSet

_VERBAL = ("AUX", "VERB")
_SURE = 30.0  # in log-odds


def with_opening_names(
    scores: Mapping[str, Scored],
    sentences: Sequence[Analysis],
    labels: Mapping[str, LabelSet],
    is_name: Callable[[str], bool],
) -> Mapping[str, Scored]:
    """The heads' scores, in which a first word that is a name but scored as a verb is a subject."""
    if "tags" not in scores or "PROPN" not in (tags := labels["tags"].names):
        return scores
    best = scores["tags"].scores[:, 1].argmax(-1).tolist()
    verbs = (row for row, tag in enumerate(best) if tags[tag] in _VERBAL)
    if not (rows := [row for row in verbs if is_name(sentences[row].form[0])]):
        return scores
    scores["tags"].scores[rows, 1, tags.index("PROPN")] += _SURE
    if "features" in scores:
        scores["features"].scores[rows, 1] = -_SURE
    scores["tree"].scores[rows, 1, 0] -= _SURE
    hints = []
    for row, words in enumerate(sentences):
        relations = ["nsubj" if row in rows else None] + [None] * (len(words) - 1)
        hints.append(Analysis.of_words(words.form, deprel=relations))
    return {**scores, "tree": favour_trees(scores["tree"], hints, labels["tree"].names, _SURE)}
