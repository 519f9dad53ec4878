"""A sentence as arrays: what the parser reads and writes, and what a Doc keeps."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache, reduce
from operator import attrgetter
from typing import Any, TypeVar

from .graph import Graph
from .nodes import Dep, Node, Range

COLUMNS = tuple(field.name for field in fields(Node))[:-2]  # The last two place it in a Doc.
_LANGUAGE = re.compile(r"#\s*lang\s*=\s*(\S*)")
_BLANK = {None, ()}
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Analysis:
    """One array for each of a `Node`'s columns, with a row for each word or empty node."""

    id: Sequence[str]
    form: Sequence[str]
    lemma: Sequence[str | None]
    upos: Sequence[str | None]
    xpos: Sequence[str | None]
    feats: Sequence[str | None]
    head: Sequence[int | None]
    deprel: Sequence[str | None]
    deps: Sequence[tuple[Dep, ...]]
    misc: Sequence[str | None]
    head_probability: Sequence[float | None]
    ranges: tuple[Range, ...] = ()
    comments: tuple[str, ...] = ()
    # The language decides how the spelling is folded, and the encoder may be told it.
    lang: str | None = None
    treebank: str | None = None

    @classmethod
    def of(cls, graph: Graph) -> "Analysis":
        columns: Any = {name: list(map(attrgetter(name), graph.nodes)) for name in COLUMNS}
        return cls(**columns, ranges=graph.ranges, comments=graph.comments)

    @classmethod
    def of_words(cls, form: Sequence[str], **known: Any) -> "Analysis":
        """Words that have only the `known` columns."""
        blank: Any = dict.fromkeys(COLUMNS, (None,) * len(form)) | {"deps": ((),) * len(form)}
        return cls(**blank | {"id": _ids(len(form)), "form": form} | known)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> "Analysis":
        ranges = tuple(Range._make([*row[:4], tuple(row[4])]) for row in arrays["ranges"])
        typed = arrays | {"ranges": ranges, "comments": tuple(arrays["comments"])}
        if "deps" in arrays:
            typed["deps"] = [tuple(map(Dep._make, deps)) for deps in arrays["deps"]]
        return cls.of_words(**typed)

    def to_arrays(self) -> dict[str, Any]:
        """Nothing but tuples, strings and numbers. An empty column is left out."""
        arrays = vars(self) | {"ranges": tuple(map(tuple, self.ranges))}
        for name in COLUMNS:
            if any(rows := arrays.pop(name)) or not _BLANK.issuperset(rows):
                arrays[name] = tuple(rows)
        if "deps" in arrays:  # A slice of a named tuple is a plain one.
            plain = [(own[0][:],) if len(own) == 1 else tuple(map(tuple, own)) for own in self.deps]
            arrays["deps"] = tuple(plain)
        return arrays

    def but(self, **columns: Any) -> "Analysis":
        """As `dataclasses.replace`, in a tenth of its time."""
        changed = object.__new__(type(self))
        changed.__dict__.update(self.__dict__, **columns)
        return changed

    def in_language(self, lang: str) -> "Analysis":
        """With a `# lang` comment too, in place of any other."""
        others = (line for line in self.comments if not _LANGUAGE.match(line))
        return self.but(lang=lang, comments=(*others, f"# lang = {lang}"))

    @property
    def commented_language(self) -> str | None:
        return next((found[1] for found in map(_LANGUAGE.match, self.comments) if found), None)

    def __len__(self) -> int:
        return len(self.id)

    def to_graph(self, *in_doc: Iterable[Any]) -> Graph:
        """`in_doc` are the columns that place the nodes in a Doc."""
        nodes = map(Node, *attrgetter(*COLUMNS)(self), *in_doc)
        return Graph(tuple(nodes), self.ranges, self.comments)

    @property
    def words(self) -> "Analysis":
        """The rows that are not empty nodes. Word `i` is then row `i - 1`."""
        if "." not in "".join(self.id):
            return self
        return self.take([row for row, node in enumerate(self.id) if "." not in node])

    def take(self, rows: Sequence[int | None]) -> "Analysis":
        """These rows in this order, with a blank one for each None."""
        columns: Any = {c: [None if i is None else vars(self)[c][i] for i in rows] for c in COLUMNS}
        return replace(self, **columns)

    def by_id(self, column: Iterable[_Value]) -> dict[str, _Value]:
        return dict(zip(self.id, column, strict=True))


@lru_cache(maxsize=256)
def _ids(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))


def transformed(graph: Graph, *steps: Callable[[Analysis], Analysis]) -> Graph:
    """A graph after steps that work on arrays."""
    return reduce(lambda sentence, step: step(sentence), steps, Analysis.of(graph)).to_graph()


def graph_of_words(words: Iterable[str]) -> Graph:
    return Analysis.of_words(list(words)).to_graph()
