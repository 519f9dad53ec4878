"""The parts of a sentence: nodes, arcs, multiword tokens and labels."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..errors import ClbtError

if TYPE_CHECKING:
    from spacy.tokens import Token

ROOT = "0"


class Dep(NamedTuple):
    """An entry of the DEPS column: an enhanced arc as its dependent sees it."""

    head: str
    label: str
    probability: float | None = None


class Phrase(tuple["Node", ...]):
    """Nodes in the sentence's order, with their text and, where they are known, its offsets."""

    text: str = ""
    start_char: int | None = None
    end_char: int | None = None

    def __str__(self) -> str:
        return self.text


class _Sentence(Protocol):
    def phrase(self, node_id: str, heads: Collection[str], unbroken: bool) -> Phrase: ...


class _InSentence:
    """A Graph sets this. It is no field, so it is not compared, copied or pickled."""

    __slots__ = ("_sentence",)
    _sentence: _Sentence


@dataclass(frozen=True, slots=True)
class Node(_InSentence):
    """A syntactic word or an empty node, with its CoNLL-U columns. `_` reads as None.

    `head`, `deprel` and `head_probability` describe its arc in the basic tree.
    """

    id: str
    form: str
    lemma: str | None = None
    upos: str | None = None
    xpos: str | None = None
    feats: str | None = None
    head: int | None = None
    deprel: str | None = None
    deps: tuple[Dep, ...] = ()
    misc: str | None = None
    head_probability: float | None = None
    token: Token | None = field(default=None, compare=False)
    # Where the sentence starts in its Doc. Ids repeat, so this tells two sentences' nodes apart.
    _sent_start: int = 0

    @property
    def is_empty(self) -> bool:
        return "." in self.id

    @property
    def subtree(self) -> Phrase:
        """Its phrase: this node and the words below it in the basic tree.

        It leaves out a relative clause of which the node is an argument, conjuncts that are
        arguments themselves, and punctuation at either end.
        """
        return phrase_of(self)

    @property
    def span(self) -> Any:
        """The unbroken part of `subtree` around this node, as a spaCy `Span` of whole tokens.

        With no Doc it is a `Phrase`, which has `text`, `start_char` and `end_char` too.
        """
        phrase = phrase_of(self, unbroken=True)
        tokens = [node.token for node in phrase if node.token is not None]
        return tokens[0].doc[tokens[0].i : tokens[-1].i + 1] if tokens else phrase

    def __repr__(self) -> str:
        return f"Node({self.id} {self.form})"


class Arc(NamedTuple):
    """An enhanced arc. `head` is None for the root, and `probability` for gold data."""

    head: Node | None
    dependent: Node
    label: str
    probability: float | None = None


class Range(NamedTuple):
    """A multiword token: words `first` to `last` are written as `form`."""

    first: int
    last: int
    form: str
    misc: str | None = None
    # LEMMA to DEPS. Treebanks put Typo=Yes among them.
    columns: tuple[str, ...] = ("_",) * 7


def phrase_of(node: Node, heads: Collection[str] = (), unbroken: bool = False) -> Phrase:
    """A node's phrase as a dependent of these `heads`, or by default of all its enhanced heads."""
    if not hasattr(node, "_sentence"):
        raise ClbtError(f"{node} is in no Graph, so it has no phrase. Take it from `graph.nodes`.")
    return node._sentence.phrase(node.id, heads, unbroken)


def predicate_phrase(node: Node) -> Phrase:
    """A verb with its particle or a light verb's noun, or a nominal without its clause."""
    return node._sentence.predicate(node.id)  # type: ignore[attr-defined]


def spelled(words: Sequence[Node]) -> Phrase:
    """Some words of one Graph, in their order."""
    return words[0]._sentence.spelled(words)  # type: ignore[attr-defined]


def space_after(written: Node | Range) -> bool:
    return not written.misc or "SpaceAfter=No" not in written.misc.split("|")


def as_column(value: str | None) -> str | None:
    """The value as it reads back from CoNLL-U, where `_` means that there is none."""
    return None if value in ("", "_") else value


def id_order(node_id: str) -> tuple[int, int]:
    word, _, empty = node_id.partition(".")
    return int(word), int(empty or 0)


def sort_deps(deps: Iterable[Dep]) -> tuple[Dep, ...]:
    """Order arcs as CoNLL-U requires, and keep one of each."""
    if len(deps := tuple(deps)) < 2:
        return deps
    unique = {(id_order(dep.head), dep.label): dep for dep in deps}
    return tuple(unique[key] for key in sorted(unique))


@lru_cache(maxsize=4096)
def universal(label: str) -> str:
    return label.partition(":")[0]


def relation_of(word: Node) -> str:
    """The universal part of a word's basic label, or "" if it has none."""
    return universal(word.deprel or "")
