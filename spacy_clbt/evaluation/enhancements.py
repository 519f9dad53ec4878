"""Precision and recall for each kind of enhancement in the UD guidelines.

An arc's kinds follow from the basic tree in its own file, so a system's mistakes count against the
kind that it claimed.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..ud import Analysis, Dep, Graph, Node, relation_of, transformed
from ..ud.collapsing import STEP, collapse_empty_nodes
from ..ud.markers import MARKER, Markers, has_case
from .scoring import Comparison

KINDS = (
    *("shared head", "shared dependent", "control", "relative clause", "gapping", "other arc"),
    *("case marker", "morphological case"),
)


class KindScore(NamedTuple):
    gold: int
    system: int
    precision: float | None  # none where there is no arc to judge
    recall: float | None


def score_kinds(gold: Iterable[Graph], system: Iterable[Graph]) -> dict[str, KindScore]:
    """An arc is right if the other file has it, with its full label, once paths are collapsed."""
    sides = [[transformed(g, collapse_empty_nodes) for g in side] for side in (gold, system)]
    counts: Counter[tuple[int, str, bool]] = Counter()
    for side, shared in enumerate(Comparison(*sides).shared_arcs()):
        kinds = (kinds for graph in sides[side] for kinds in kinds_of_arcs(graph))
        for arc_kinds, is_shared in zip(kinds, shared, strict=True):
            counts.update((side, kind, is_shared) for kind in arc_kinds)

    def share(side: int, kind: str) -> tuple[int, float | None]:
        total = counts[side, kind, True] + counts[side, kind, False]
        return total, round(100 * counts[side, kind, True] / total, 2) if total else None

    scores = {}
    for kind in KINDS:
        (in_gold, recall), (in_system, precision) = share(0, kind), share(1, kind)
        scores[kind] = KindScore(in_gold, in_system, precision, recall)
    return scores


def format_kinds(scores: dict[str, KindScore]) -> str:
    lines = [f"{'Enhancement':<20}{'Gold':>8}{'System':>8}{'Precision':>10}{'Recall':>10}"]
    for kind, (gold, system, *shares) in scores.items():
        shown = "".join(f"{'-' if share is None else format(share, '.2f'):>10}" for share in shares)
        lines.append(f"{kind:<20}{gold:8}{system:8}{shown}")
    return "\n".join(lines)


def kinds_of_arcs(graph: Graph) -> Iterator[list[str]]:
    """The kinds of each arc of a graph with no empty nodes. A plain basic arc has none."""
    markers = Markers(Analysis.of(graph))
    for word in graph.words:
        for dep in word.deps:
            if STEP in dep.label:
                yield ["gapping"]
                continue
            kinds = [] if dep.head == str(word.head) else [_extra_kind(graph, word, dep)]
            label = markers.split_label(word.id, dep)[0]
            kinds += ["case marker"] * (MARKER in label)
            yield kinds + ["morphological case"] * has_case(label)


def _extra_kind(graph: Graph, word: Node, dep: Dep) -> str:
    above = list(_up_from(graph, int(dep.head)))
    if dep.label == "ref" or any(n.head == int(word.id) and relation_of(n) == "acl" for n in above):
        return "relative clause"
    if relation_of(word) == "conj" and word.head:
        first = graph.words[word.head - 1]
        if dep.head in (str(first.head), *(other.head for other in first.deps)):
            return "shared head"
    predicate = next((node for node in above if relation_of(node) != "conj"), None)
    if predicate and relation_of(predicate) == "xcomp" and "subj" in dep.label:
        return "control"
    return "shared dependent" if above and relation_of(above[0]) == "conj" else "other arc"


def _up_from(graph: Graph, number: int | None) -> Iterator[Node]:
    while number:
        yield graph.words[number - 1]
        number = graph.words[number - 1].head
