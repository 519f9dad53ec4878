"""Where tokens stand in the input, counted in its own characters."""

from dataclasses import replace

from spacy.tokens import Doc

from ..errors import ClbtError
from ..ud import Graph, Node

_KEY = "TokenRange="

Places = list[tuple[int, int]]  # for each token of a Doc, its start and end


def token_places(doc: Doc, text: str) -> Places:
    """`text` may be spaced in another way than the Doc that was made from it."""
    places, end = [], 0
    for token in doc:
        if (start := text.find(token.text, end)) < 0:
            raise ClbtError(f"the tokenizer made {token.text!r}, which is not in the text.")
        places.append((start, end := start + len(token)))
    return places


def with_token_ranges(graph: Graph, places: Places, shift: int) -> Graph:
    """Put `TokenRange` on each multiword token, and on each word that is in none."""

    def written(misc: str | None, first: Node, last: Node) -> str | None:
        fields = misc.split("|") if misc else []
        if first.token is None or last.token is None or any(f.startswith(_KEY) for f in fields):
            return misc
        start, end = places[first.token.i][0], places[last.token.i][1]
        return "|".join([*fields, f"{_KEY}{start + shift}:{end + shift}"])

    words = graph.words
    inside = {str(i) for span in graph.ranges for i in range(span.first, span.last + 1)}
    nodes = (n if n.id in inside else replace(n, misc=written(n.misc, n, n)) for n in graph.nodes)
    ranges = (
        span._replace(misc=written(span.misc, words[span.first - 1], words[span.last - 1]))
        for span in graph.ranges
    )
    return replace(graph, nodes=tuple(nodes), ranges=tuple(ranges))
