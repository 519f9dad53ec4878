"""The matches of one pattern in one sentence. Nodes count from 0."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from .operators import Relations, Steps
from .patterns import ABSENT, OPTIONAL, Entry


class Found(NamedTuple):
    """An entry's node, and the arcs that led to it."""

    place: int
    path: Steps = ()


def search(
    pattern: list[Entry], relations: Relations, allowed: Container[int]
) -> Iterator[list[Found | None]]:
    """Each match has an item for each entry: None for a condition or a missing optional node.

    A match keeps to the `allowed` nodes, but its conditions look at the whole sentence.
    """

    def candidates(number: int, left: int) -> list[Found]:
        entry = pattern[number]
        accepts = entry.label.accepts if entry.label else bool
        related = relations.related(left, entry.operator, accepts) if viable[number] else {}
        return [Found(*item) for item in related.items() if item[0] in viable[number]]

    # The entries form a tree. From its leaves up, keep the nodes at which a whole branch matches.
    if not (anchors := pattern[0].node.places(relations.graph)):
        return
    viable = [anchors, *(entry.node.places(relations.graph) for entry in pattern[1:])]
    for number, entry in reversed(list(enumerate(pattern))):
        if not entry.is_condition:
            viable[number] = {place for place in viable[number] if place in allowed}
        if number and entry.op != OPTIONAL:
            wanted, lefts = entry.op != ABSENT, viable[entry.left]
            viable[entry.left] = {i for i in lefts if bool(candidates(number, i)) == wanted}

    # No choice is now a dead end, so the time is that of the matches themselves.
    stack: list[list[Found | None]] = [[Found(place)] for place in sorted(viable[0], reverse=True)]
    while stack:
        if len(row := stack.pop()) == len(pattern):
            yield row
            continue
        entry = pattern[len(row)]
        left = None if entry.is_condition else row[entry.left]
        choices = candidates(len(row), left.place) if left else []
        stack += [[*row, choice] for choice in reversed(choices)] or [[*row, None]]
