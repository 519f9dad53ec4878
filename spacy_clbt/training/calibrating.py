"""Calibrating a parser that has trained further, and is surer of itself than it should be."""

from collections.abc import Sequence
from math import log

import numpy as np

from ..core.parser import Parser
from ..decode.calibration import Calibration
from ..ud import Graph, Node, relation_of

# After a parser has had little to learn, and after much. They were fitted on the development sets
# of en, es, eu, hu, mt and wo, after adapting to 20 to 300 other sentences.
_GENTLE, THOROUGH = Calibration(0.55, -0.3), Calibration(0.36, -0.95)
# Twenty sentences of real text have this many distinct words.
_REAL_VOCABULARY = 250
# Where a parser disagrees with a wrong teacher, it is right about this often.
_RIGHT_INSTEAD = 1 / 3


def expected_line(
    before: Calibration | None, treebank: Sequence[Graph], novelty: float, progress: float
) -> Calibration:
    """For a parser with no held-out sentences. Both `novelty` and `progress` are from 0 to 1.

    A treebank of a few repeated words makes a poor parser sure of real text, and no better at it.
    """
    before = before or Calibration(1.0, 0.0)
    line = np.add(_GENTLE, novelty * np.subtract(THOROUGH, _GENTLE))
    vocabulary = len({word.form for graph in treebank for word in graph.words})
    line[1] += min(before.shift, 0) / 2 * max(log(_REAL_VOCABULARY / vocabulary), 0)
    return Calibration(*np.add(before, progress * (line - before)).round(3).tolist())


def calibrated(parser: Parser, held_out: Sequence[Graph], expected: Calibration) -> Calibration:
    """`held_out` has gold trees, or a teacher's parses with their probabilities."""
    parser.decoding = parser.decoding._replace(calibration=None)
    parsed = (word for graph in parser.parse(held_out) for word in graph.words)
    pairs = list(zip((word for graph in held_out for word in graph.words), parsed, strict=True))
    sure = [own.head_probability or 0.0 for _, own in pairs]
    return expected.fitted(sure, [_chance_of_right(*pair) for pair in pairs])


def same_arc(wanted: Node, found: Node) -> bool:
    return (wanted.head, relation_of(wanted)) == (found.head, relation_of(found))


def _chance_of_right(wanted: Node, found: Node) -> float:
    trust = 1.0 if wanted.head_probability is None else wanted.head_probability
    return trust if same_arc(wanted, found) else (1 - trust) * _RIGHT_INSTEAD
