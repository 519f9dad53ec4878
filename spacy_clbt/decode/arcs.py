"""From a batch's scores to labelled trees and graphs, with probabilities."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .calibration import Calibration
from .labels import LabelSet, Numbers
from .spanning_trees import Heads, Lengths, Scores, decode_graphs, decode_trees

_OPTIONS = 4


class Scored(NamedTuple):
    """What a head of the network gives for a batch. Position 0 is the root."""

    scores: Scores  # [sentence, position, label], or [sentence, dependent, head]
    lengths: Lengths  # in words
    # Some labels' scores for chosen arcs. Scoring every pair of words would take far longer.
    score_labels: Callable[[Heads, Numbers], Scores]

    @property
    def is_word(self) -> NDArray[np.bool_]:
        """[sentence, position]: neither the root nor padding."""
        positions = np.arange(self.scores.shape[1])
        return (positions > 0) & (positions <= self.lengths[:, None])


class Decoding(NamedTuple):
    lang: str | None = None  # whose conventions hold, and whose dictionary gives lemmas
    lemmatize: bool = False
    keep_tags: bool = False
    ud_rules: bool = False  # whether the tree and the graph keep to UD's guidelines
    calibration: Calibration | None = None
    case_labels: bool = False  # whether enhanced labels get a case where no treebank says so


class Arcs(NamedTuple):
    """One sentence's arcs, by dependent."""

    dependents: list[int]
    heads: list[int]
    labels: list[str]
    probabilities: list[float]


def labelled_trees(scored: Scored, labels: LabelSet, decoding: Decoding) -> list[Arcs]:
    """Under UD's rules, heads and labels are chosen together among each word's likeliest heads.

    The scores are log-probabilities. Labels are scored for heads [sentence, dependent, option].
    """
    (scores, lengths, score_labels), own = scored, labels.for_language(decoding.lang)
    labels = own.relations
    options = decode_trees(scores, lengths)[..., None]
    if decoding.ud_rules:
        # The best tree is always among the options, so they hold at least one.
        ranked, count = -scores, min(_OPTIONS, scores.shape[1])
        np.put_along_axis(ranked, options, -1, axis=2)
        options = ranked.argpartition(count - 1)[..., :count]
    joint = _log_probabilities(own.merge(score_labels(options, own.scored)), options, labels)
    joint += np.take_along_axis(scores, options, 2)[..., None]  # as options, and then by label
    option, label = np.zeros_like(options[..., 0]), joint[:, :, 0].argmax(-1)
    if decoding.ud_rules:
        option, label = labels.rules.decode(options, joint, lengths)
    words = scored.is_word.nonzero()
    chosen = (*words, option[words])
    sure = np.exp(joint[*chosen, label[words]])
    return _by_sentence(np.stack([*words, options[chosen], label[words]]), sure, labels, decoding)


def labelled_graphs(scored: Scored, labels: LabelSet, decoding: Decoding) -> list[Arcs]:
    """The scores are log-odds. Labels are scored for arcs [3, arcs]: sentence, dependent, head."""
    arcs = np.stack(decode_graphs(scored.scores, scored.lengths).nonzero())
    own = labels.for_language(decoding.lang)
    merged = own.merge(scored.score_labels(arcs, own.scored))
    scores = _log_probabilities(merged, arcs[2], own.relations)
    sure = np.exp(scores.max(-1) - np.logaddexp(0, -scored.scores[*arcs]))
    return _by_sentence(np.stack([*arcs, scores.argmax(-1)]), sure, own.relations, decoding)


def _log_probabilities(scores: Scores, heads: Heads, labels: LabelSet) -> Scores:
    """Root arcs, and only they, get a root label."""
    scores = np.where((heads == 0)[..., None] == labels.for_root, scores, np.float32(-1e9))
    scores -= scores.max(-1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(-1, keepdims=True))


def _by_sentence(arcs: Heads, sure: Scores, labels: LabelSet, decoding: Decoding) -> list[Arcs]:
    sure = (decoding.calibration(sure) if decoding.calibration else sure).astype(float).round(4)
    columns = (*arcs[1:3].tolist(), [labels.names[i] for i in arcs[3].tolist()], sure.tolist())
    ends = pairwise([0, *np.bincount(arcs[0]).cumsum().tolist()])
    return [Arcs(*(column[start:end] for column in columns)) for start, end in ends]
