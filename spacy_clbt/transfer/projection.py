"""Carrying a source sentence's parse over the word links, as hints for the target's parser."""

from typing import NamedTuple

import torch

from ..graph.types import Graph
from ..models.labels import LabelSet
from ..models.parser import Hints
from .links import Links


class Weights(NamedTuple):
    """What a projection adds to a log-probability if the source's parser was certain of it."""

    tag: float = 3.0
    head: float = 5.0
    label: float = 3.0


def project(source: Graph, links: Links, length: int, labels: LabelSet, weights: Weights) -> Hints:
    """Hints for a translation of `length` words. The links are one-to-one.

    They only tip the balance, as arcs that are copied outright teach the source's habits.
    """
    hints = Hints(
        torch.zeros(length, len(labels.tags)),
        torch.zeros(length + 1, length + 1),
        torch.zeros(length, len(labels.tree)),
    )
    partners = {0: 0} | {i + 1: j + 1 for i, j in links}
    for i, j in links:
        word = source.words[i]
        sure = word.head_probability or 0.0
        hints.tags[j, labels.tags.index(str(word.upos))] = weights.tag
        if word.head in partners:
            hints.heads[j + 1, partners[word.head]] = weights.head * sure
            hints.labels[j, labels.tree.index(str(word.deprel))] = weights.label * sure
    return hints
