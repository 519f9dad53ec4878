"""Choosing the parsed sentences that are most worth correcting.

A sentence's worth is the errors that it is expected to hold, divided by the effort of checking it.
An error counts less for each time that its word or construction has been chosen already.
"""

import heapq
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from ..ud import Graph
from ..ud.probabilities import doubt, probabilities_to_misc

# Only so many of the worthiest sentences are kept to choose from, whatever the size of the pool.
_SHORTLIST, _SHORTLIST_PER_CHOICE = 10_000, 10
# These describe a sentence's place in its file, which a selection does not keep.
_PLACE = re.compile(r"#\s*(sent_id|newdoc|newpar)\b")


class Candidate(NamedTuple):
    place: int  # in the pool, from 0
    graph: Graph


class _Word(NamedTuple):
    doubt: float
    form: str
    construction: tuple[object, ...]
    context: tuple[str, ...]


def select_sentences(
    pool: Iterable[Graph], number: int, corrected: Iterable[Graph] = ()
) -> list[Candidate]:
    """Up to `number` sentences, the worthiest first. None repeats another or a `corrected` one."""
    seen: Counter[object] = Counter()
    spellings = set()
    for graph in corrected:
        spellings.add(spelling(graph))
        _take(_words(graph), seen)
    shortlist = heapq.nlargest(
        max(_SHORTLIST, _SHORTLIST_PER_CHOICE * number),
        _distinct(pool, spellings),
        key=lambda candidate: _worth(_words(candidate.graph), seen),
    )
    # Worth only ever falls. So a sentence that leads after its own update needs no other's.
    queue = [(-_worth(_words(graph), seen), place, graph) for place, graph in shortlist]
    heapq.heapify(queue)
    chosen: list[Candidate] = []
    while queue and len(chosen) < number:
        earlier, place, graph = heapq.heappop(queue)
        if (now := -_worth(words := _words(graph), seen)) > earlier:
            heapq.heappush(queue, (now, place, graph))
        else:
            chosen.append(Candidate(place, graph))
            _take(words, seen)
    return chosen


def for_correction(chosen: Iterable[Candidate], corrected: Iterable[Graph]) -> Iterator[Graph]:
    """The sentences with their probabilities in MISC, and with ids that no `corrected` one has."""
    taken = {graph.metadata.get("sent_id") for graph in corrected}
    for place, graph in chosen:
        name = own = graph.metadata.get("sent_id") or str(place + 1)
        suffixes = count(2)
        while name in taken:
            name = f"{own}-{next(suffixes)}"
        taken.add(name)
        others = (comment for comment in graph.comments if not _PLACE.match(comment))
        yield probabilities_to_misc(replace(graph, comments=(f"# sent_id = {name}", *others)))


def spelling(graph: Graph) -> str:
    """What duplicates share. Case, spaces, punctuation and the division into words do not count."""
    text = _folded(graph.text)
    return "".join(c for c in text if unicodedata.category(c)[0] not in "PZC") or text


def _distinct(pool: Iterable[Graph], spellings: set[str]) -> Iterator[Candidate]:
    for place, graph in enumerate(pool):
        if (key := spelling(graph)) not in spellings:
            spellings.add(key)
            yield Candidate(place, graph)


def _words(graph: Graph) -> list[_Word]:
    """All but punctuation, whose attachment is often unsure and teaches little."""
    words = [word for word in graph.words if word.upos != "PUNCT"]
    forms = ["", *(_folded(word.form) for word in words), ""]
    found = []
    for i, word in enumerate(words):
        head = graph.words[word.head - 1].upos if word.head else None
        construction = (word.upos, word.deprel, head, (word.head or 0) < int(word.id))
        found.append(_Word(doubt(word) or 0, forms[i + 1], construction, tuple(forms[i : i + 3])))
    return found


def _worth(words: list[_Word], seen: Counter[object]) -> float:
    """A word between the same two neighbours as before adds nothing, as in a near duplicate."""
    own: Counter[object] = Counter()
    errors = 0.0
    for word in words:
        if not seen[word.context] + own[word.context]:
            novelty = sum(1 / (1 + seen[key] + own[key]) for key in (word.form, word.construction))
            errors += word.doubt * novelty / 2
        _take([word], own)
    # Starting on a sentence has a cost, and a head is harder to find among many words. Effort for
    # each word is lowest at 20 words, and half as much again at about 5 and 90.
    return errors / (4 + len(words) + len(words) ** 2 / 100)


def _take(words: Iterable[_Word], seen: Counter[object]) -> None:
    for word in words:
        for key in (word.form, word.construction, word.context):
            seen[key] += 1


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
