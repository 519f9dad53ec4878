"""How sure the parser was of a sentence's tree."""

from statistics import fmean

from .graph import Graph
from .nodes import Node


def doubt(word: Node) -> float | None:
    """The chance that a word's basic arc is wrong, if the parser gave one."""
    sure = word.head_probability
    return 1 - sure if sure is not None and 0 <= sure <= 1 else None


def confidence(graph: Graph) -> float | None:
    """The mean probability of the basic arcs, which estimates the share that is right."""
    doubts = [value for value in map(doubt, graph.words) if value is not None]
    return 1 - fmean(doubts) if doubts else None
