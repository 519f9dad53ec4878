"""Sentences as UD requires them: in NFC, each with a `sent_id` and a `text`."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .conllu import format_comments, format_rows
from .conllu_plus import Columns, Headers
from .graph import Graph


class Unnumbered(NamedTuple):
    """A sentence's CoNLL-U, cut where a new id would go."""

    before: str
    after: str
    has_id: bool
    given_id: str | None
    columns: Columns | None = None  # if there are more than the usual ten

    @classmethod
    def of(cls, graph: Graph) -> "Unnumbered":
        metadata = graph.metadata
        columns, before = format_comments(graph)
        after = ("" if "text" in metadata else f"# text = {graph.text}\n") + format_rows(graph)
        before, after = (unicodedata.normalize("NFC", side) for side in (before, after))
        return cls(before, after, "sent_id" in metadata, metadata.get("sent_id"), columns)


@dataclass
class Numbering:
    """A new id is the sentence's number, or the next that no sentence has `taken`."""

    taken: set[str] = field(default_factory=set)
    sentences: int = 0
    last_id: int = 0
    headers: Headers = field(default_factory=Headers)

    def format(self, sentence: Unnumbered) -> str:
        before = self.headers.before(sentence.columns, sentence.before) + sentence.before
        self.sentences += 1
        if sentence.has_id:
            if sentence.given_id and sentence.given_id.isdecimal():
                self.taken.add(sentence.given_id)
            return before + sentence.after
        self.last_id = max(self.sentences, self.last_id + 1)
        while str(self.last_id) in self.taken:
            self.last_id += 1
        return f"{before}# sent_id = {self.last_id}\n{sentence.after}"


def format_valid_conllu(graphs: Iterable[Graph]) -> Iterator[str]:
    return map(Numbering().format, map(Unnumbered.of, graphs))
