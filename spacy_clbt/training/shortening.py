"""Short, everyday sentences, cut out of the trees of long ones. Treebanks have few of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import regex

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
# The chances that an optional phrase is kept, an adverb is, a name takes the place of an argument,
# and another word takes that of a verb or an adverb.
_KEPT, _KEPT_ADVERB, _RENAMED, _SWAPPED = 0.25, 0.5, 0.5, 0.3
_FEWEST, _MOST = 3, 10  # words
_NEGATED_TIMES = 6  # A negative verb is rare, and changes what is said.

_COMPLEMENTS = frozenset(["ccomp", "obj", "xcomp"])

_is_stop = regex.compile(r"[\p{Sentence_Terminal}…]+").fullmatch

_Kind = tuple[object, ...]


def short_sentences(treebank: Sequence[Analysis], draw: Random) -> Iterator[Analysis]:
    """About one of each sentence whose root has a subject. They are of one language."""
    clauses, others = [words for words in treebank if _is_clause(words)], _Others(treebank, draw)
    for whole in clauses:
        is_negated = "Polarity=Neg" in (whole.feats[whole.head.index(0)] or "")
        for _ in range(_NEGATED_TIMES if is_negated else 1):
            words, dropped = others.swapped_into(whole)
            dropped |= {i for i in range(len(words)) if _is_dropped(words, i, draw)}
            kept = [i for i in range(len(words)) if dropped.isdisjoint(_path_up(words, i))]
            if _FEWEST <= len(kept) <= min(_MOST, len(words) - 1):
                yield _cut(words, kept, whole.form[0][0].isupper())


class _Others:
    """Words that can stand in for each other. Each is as likely, however rare it is in text."""

    def __init__(self, treebank: Sequence[Analysis], draw: Random) -> None:
        found, lemmas = defaultdict[_Kind, dict[str, Any]](dict), defaultdict(set)
        for words in (sentence.words for sentence in treebank):
            for row, (form, tag) in enumerate(zip(words.form, words.upos, strict=True)):
                if (form.islower() or tag == "PROPN") and tag != "NOUN":
                    lemmas[form].add(words.lemma[row])
                    if kind := _kind(words, row):
                        found[kind][form] = words, row
        self.draw, self.options = draw, {kind: [*own.values()] for kind, own in found.items()}
        # Forms of two lemmas, as `lay` and `saw`, have the most to teach.
        self.homographs = {
            kind: [place for form, place in own.items() if len(lemmas[form]) > 1]
            for kind, own in found.items()
        }

    def swapped_into(self, words: Analysis) -> tuple[Analysis, set[int]]:
        """The clause with some other words, and the rows that a name leaves no place for."""
        draw, root, dropped = self.draw, words.head.index(0) + 1, set[int]()
        for row in (i for i, head in enumerate(words.head) if head in (0, root)):
            is_nominal = words.upos[row] in ("NOUN", "PROPN")
            options = self.options.get(kind := _kind(words, row))
            if options and draw.random() < (_RENAMED if is_nominal else _SWAPPED):
                homographs = [] if is_nominal else self.homographs[kind]
                options = draw.choice([options, homographs or options])
                words = _with_word(words, row, *draw.choice(options))
                below = (i for i, head in enumerate(words.head) if head == row + 1 and is_nominal)
                dropped |= {i for i in below if words.deprel[i] != "case"}
        return words, dropped


def _kind(words: Analysis, row: int) -> _Kind:
    """What a word must share with one that takes its place. It is empty if none may."""
    tag, relation = words.upos[row], words.deprel[row]
    if tag in ("NOUN", "PROPN") and relation in ("nsubj", "obj", "obl"):
        feats = feature_values(words.feats[row])
        return feats.get("Case"), feats.get("Gender"), feats.get("Number", "Sing")
    if tag == "VERB":
        below = (
            label for head, label in zip(words.head, words.deprel, strict=True) if head == row + 1
        )
        return tag, words.feats[row], *sorted(_COMPLEMENTS.intersection(below))
    return (tag, words.feats[row]) if (tag, relation) == ("ADV", "advmod") else ()


def _is_clause(words: Analysis) -> bool:
    """A sentence with an empty node has parts that lean on each other, so it is none."""
    if words.words is not words or 0 not in words.head:
        return False
    arcs = list(zip(words.head, words.deprel, strict=True))
    # A projected tree may lack some arcs, if the clause can do without those words.
    loose = {universal(label or "") for head, label in arcs if head is None}
    return loose <= {*_OPTIONAL, "punct"} and (words.head.index(0) + 1, "nsubj") in arcs


def _is_dropped(words: Analysis, row: int, draw: Random) -> bool:
    if row >= len(words) - 2 and _is_stop(words.form[row]) and words.head[row] is not None:
        return False
    relation = universal(words.deprel[row] or "")
    if words.head[row] is None or relation == "punct":
        return True
    is_optional = relation in _OPTIONAL and "Polarity=Neg" not in (words.feats[row] or "")
    return is_optional and draw.random() > (_KEPT_ADVERB if relation == "advmod" else _KEPT)


def _with_word(words: Analysis, row: int, other: Analysis, other_row: int) -> Analysis:
    columns = {name: [*getattr(words, name)] for name in ("form", "lemma", "upos", "feats", "misc")}
    for name, column in columns.items():
        column[row] = getattr(other, name)[other_row]
    return words.but(**columns)


def _path_up(words: Analysis, row: int) -> Iterator[int]:
    while row >= 0:
        yield row
        row = (words.head[row] or 0) - 1


def _cut(words: Analysis, rows: list[int], has_capital: bool) -> Analysis:
    """These rows, numbered afresh."""
    ids = {"0": "0"} | {str(row + 1): str(number) for number, row in enumerate(rows, 1)}
    cut, lang = words.take(rows), words.lang or "xx"
    first = capitalized(cut.form[0], lang) if has_capital else cut.form[0]
    return cut.but(
        id=list(ids.values())[1:],
        form=[first, *cut.form[1:]],
        head=[int(ids[str(head)]) for head in cut.head],
        deps=[tuple(Dep(ids[d.head], d.label) for d in own if d.head in ids) for own in cut.deps],
        ranges=(),
        comments=(),
    )
