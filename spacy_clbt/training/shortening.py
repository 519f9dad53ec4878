"""Short, everyday sentences, cut out of the trees of long ones. Treebanks have few of them."""

from collections.abc import Iterator, Sequence
from random import Random

from ..segment.spelling import capitalized
from ..ud import Analysis, Dep, universal
from ..ud.rules import feature_values

_OPTIONAL = frozenset(
    [
        "acl",
        "advcl",
        "advmod",
        "amod",
        "appos",
        "conj",
        "discourse",
        "dislocated",
        "list",
        "nmod",
        "obl",
        "parataxis",
        "vocative",
    ]
)
# The chances that an optional phrase is kept, and that a name takes the place of the subject.
_KEPT, _RENAMED = 0.25, 0.5
_FEWEST, _MOST = 3, 10  # words


def short_sentences(treebank: Sequence[Analysis], draw: Random) -> Iterator[Analysis]:
    """At most one of each sentence whose root has a subject. They are of one language."""
    clauses = [(words, row) for words in treebank if (row := _subject(words)) is not None]
    names: dict[tuple[str | None, ...], list[Analysis]] = {}
    for words, row in clauses:
        if words.upos[row] == "PROPN":
            names.setdefault(_agreement(words, row), []).append(words.take([row]))
    for words, row in clauses:
        dropped = {i for i, label in enumerate(words.deprel) if _is_dropped(label, draw)}
        dropped |= {i for i, head in enumerate(words.head) if head is None}
        dropped -= {len(words) - 1} if words.upos[-1] == "PUNCT" else set()
        fitting = words.upos[row] in ("NOUN", "PROPN") and names.get(_agreement(words, row))
        if fitting and draw.random() < _RENAMED:
            words = _renamed(words, row, draw.choice(fitting))
            below = (i for i, head in enumerate(words.head) if head == row + 1)
            dropped |= {i for i in below if words.deprel[i] != "case"}
        kept = [i for i in range(len(words)) if dropped.isdisjoint(_path_up(words, i))]
        if _FEWEST <= len(kept) <= min(_MOST, len(words) - 1):
            yield _cut(words, kept)


def _subject(words: Analysis) -> int | None:
    """Its row. A sentence with an empty node has parts that lean on each other, so it has none."""
    if words.words is not words or 0 not in words.head or words.head[-1] is None:
        return None
    # A projected tree may lack some arcs, if the clause can do without those words.
    loose = (own for own, head in zip(words.deprel, words.head, strict=True) if head is None)
    if not all(own == "punct" or universal(own or "") in _OPTIONAL for own in loose):
        return None
    root = words.head.index(0) + 1
    arcs = enumerate(zip(words.head, words.deprel, strict=True))
    return next((row for row, arc in arcs if arc == (root, "nsubj")), None)


def _agreement(words: Analysis, row: int) -> tuple[str | None, ...]:
    feats = feature_values(words.feats[row])
    return feats.get("Case"), feats.get("Gender"), feats.get("Number", "Sing")


def _is_dropped(label: str | None, draw: Random) -> bool:
    return label == "punct" or (universal(label or "") in _OPTIONAL and draw.random() > _KEPT)


def _renamed(words: Analysis, row: int, name: Analysis) -> Analysis:
    columns = {k: getattr(words, k) for k in ("form", "lemma", "upos", "feats", "misc")}
    return words.but(
        **{k: [*own[:row], *getattr(name, k), *own[row + 1 :]] for k, own in columns.items()}
    )


def _path_up(words: Analysis, row: int) -> Iterator[int]:
    while row >= 0:
        yield row
        row = (words.head[row] or 0) - 1


def _cut(words: Analysis, rows: list[int]) -> Analysis:
    """These rows, numbered afresh. The first has a capital if the sentence had one."""
    ids = {"0": "0"} | {str(row + 1): str(number) for number, row in enumerate(rows, 1)}
    cut, lang = words.take(rows), words.lang or "xx"
    first = capitalized(cut.form[0], lang) if words.form[0][0].isupper() else cut.form[0]
    return cut.but(
        id=list(ids.values())[1:],
        form=[first, *cut.form[1:]],
        head=[int(ids[str(head)]) for head in cut.head],
        deps=[tuple(Dep(ids[d.head], d.label) for d in own if d.head in ids) for own in cut.deps],
        ranges=(),
        comments=(),
    )
