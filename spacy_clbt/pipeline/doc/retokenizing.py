"""Fitting a sentence's analysis to tokens that were merged or split after parsing."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from spacy.tokens import Token

from ...segment.fixed_tokens import as_written
from ...ud import Analysis, Graph, Node, Range, surface_tokens
from .arcs import bare_words, with_arcs_of

_Span = tuple[int, int]  # of characters, not counting spaces


def retokenized(
    parsed: Analysis, word_tokens: Sequence[int], tokens: list[Token]
) -> tuple[Analysis, list[int]] | None:
    """The analysis and each word's token, or None if the tokens spell another sentence.

    A token that has not changed keeps its words. Any other is one word.
    """
    old, forms = bare_words(parsed).to_graph(), [as_written(token.text) for token in tokens]
    by_token = [list(own) for _, own in groupby(old.words, lambda w: word_tokens[int(w.id) - 1])]
    spelled = {str(span.first): span.form for span in old.ranges}
    were = [spelled[own[0].id] if own[1:] else own[0].form for own in by_token]
    if None in parsed.words.head or _squeezed(were) != _squeezed(forms):
        return None
    kept, spans = dict(zip(_spans(were), by_token, strict=True)), _spans(forms)
    words, places = list[Node](), list[int]()
    for place, (token, form, span) in enumerate(zip(tokens, forms, spans, strict=True)):
        words += (own := kept.get(span) or [Node("", form, upos=token.pos_ or "X", head=0)])
        places += [place] * len(own)
        if span not in kept and token.dep_ in ("", "ROOT"):  # A split may copy the root's label.
            token.dep_ = "ROOT" if token.head == token else "dep"

    # A word that is gone has become part of the token in which it started.
    numbers = {"0": 0} | {word.id: number for number, word in enumerate(words, 1) if word.id}
    for (start, _), own in kept.items():
        place = bisect_right(spans, start, key=lambda span: span[0]) - 1
        numbers |= {word.id: bisect_right(places, place) for word in own if word.id not in numbers}
    ranges = _kept_ranges(old, words, numbers)
    inside = {number for span in ranges for number in range(span.first, span.last + 1)}
    after, nodes = _spacing(old), []
    for number, (word, place) in enumerate(zip(words, places, strict=True), 1):
        misc = after.get(spans[place][1], None if tokens[place].whitespace_ else "SpaceAfter=No")
        earlier = (d for w in old.words if numbers[w.id] == number for d in w.deps)
        deps = (d._replace(head=str(numbers[d.head])) for d in earlier if numbers[d.head] != number)
        changes = {"head": numbers[str(word.head)], "misc": word.misc if number in inside else misc}
        nodes.append(replace(word, id=str(number), deps=tuple(deps), **changes))  # type: ignore[arg-type]
    fitted = Analysis.of(Graph(tuple(nodes), ranges, old.comments))
    fitted = fitted.but(lang=parsed.lang, treebank=parsed.treebank)
    return with_arcs_of(fitted, tokens, places, parsed), places


def _kept_ranges(old: Graph, words: list[Node], numbers: dict[str, int]) -> tuple[Range, ...]:
    """The multiword tokens that still have all their words."""
    ids = {word.id for word in words}
    return tuple(
        span._replace(first=numbers[str(span.first)], last=numbers[str(span.last)])
        for span in old.ranges
        if all(str(word) in ids for word in range(span.first, span.last + 1))
    )


def _spacing(graph: Graph) -> dict[int, str | None]:
    """The MISC of each of UD's tokens, by where it ends."""
    tokens, ranges = list(surface_tokens(graph)), {str(s.first): s for s in graph.ranges}
    ends = (end for _, end in _spans([token.form for token in tokens]))
    written = (ranges.get(token.words[0].id, token.words[0]).misc for token in tokens)
    return dict(zip(ends, written, strict=True))


def _squeezed(forms: Sequence[str]) -> str:
    return "".join(forms).replace(" ", "")


def _spans(forms: Sequence[str]) -> list[_Span]:
    return list(pairwise(accumulate((len(_squeezed([form])) for form in forms), initial=0)))
