"""Short, everyday sentences, cut out of the trees of long ones. Treebanks have few of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from random import Random
from typing import cast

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
_KEPT, _KEPT_ADVERB, _RENAMED, _SWAPPED = 0.25, 0.5, 0.4, 0.3
_FEWEST, _MOST = 3, 10  # words
# Forms of two lemmas, as `lay` and `saw`, have the most to teach, and most in their rarer reading.
_COMMONER_TIMES, _RARER_TIMES = 15, 50

_COMPLEMENTS = frozenset(["ccomp", "obj", "xcomp"])
_QUOTED = frozenset(["ccomp", "parataxis"])
# Verbs that differ only in these can swap, if this share of their forms is the same for both.
_AGREEMENT, _SAME_FORMS = ("Gender", "Number", "Person"), 0.25

_is_stop = regex.compile(r"[\p{Sentence_Terminal}…]+").fullmatch

_Place = tuple[Analysis, int]  # a sentence and a row
_Form = tuple[str, str | None]  # with its tag
_Kind = tuple[object, ...]


def short_sentences(treebank: Sequence[Analysis], draw: Random) -> Iterator[Analysis]:
    """At most one of each clause that can stand alone. They are of one language."""
    # A sentence with an empty node has parts that lean on each other.
    plain = (words for words in treebank if words.words is words)
    clauses = (own for words in plain for own in [*_quotations(words)] or [words])
    others = _Others(treebank, draw)
    for whole in filter(_stands_alone, clauses):
        words, dropped = others.swapped_into(whole)
        # What goes with a homograph tells which of them it is.
        root = words.head.index(0)
        telling = (root + 1, "obl") if words.form[root] in others.homographs else None
        optional = (i for i in range(len(words)) if (words.head[i], words.deprel[i]) != telling)
        dropped |= {i for i in optional if _is_dropped(words, i, draw)}
        kept = [i for i in range(len(words)) if dropped.isdisjoint(_path_up(words, i))]
        if _FEWEST <= len(kept) <= _MOST:
            yield _cut(words, kept, whole.form[0][0].isupper())


def with_homographs(treebank: Sequence[Analysis]) -> list[Analysis]:
    """The clauses whose finite verb has another lemma in some other. Each has a root."""
    roots = ((words, words.head.index(0)) for words in treebank)
    verbs = [(s, s.form[i], s.lemma[i]) for s, i in roots if "VerbForm=Fin" in (s.feats[i] or "")]
    lemmas = Counter(form for form, _ in {verb[1:] for verb in verbs} if form.islower())
    return [words for words, form, _ in verbs if lemmas[form] > 1]


def has_negative_verb(words: Analysis) -> bool:
    columns = zip(words.upos, words.feats, strict=True)
    return any(tag == "VERB" and "Polarity=Neg" in (feats or "") for tag, feats in columns)


class _Others:
    """Words that can stand in for each other. A rare one is as likely as a common one."""

    def __init__(self, treebank: Sequence[Analysis], draw: Random) -> None:
        found, lemmas = (
            defaultdict[_Kind, dict[str, _Place]](dict),
            defaultdict[_Form, Counter[str | None]](Counter),
        )
        for words in (sentence.words for sentence in treebank):
            for row, (form, tag) in enumerate(zip(words.form, words.upos, strict=True)):
                if (
                    (form.islower() or tag == "PROPN")
                    and tag != "NOUN"
                    and (kind := _kind(words, row))
                ):
                    found[kind][form] = words, row
                    lemmas[form, tag][words.lemma[row]] += 1
        self.draw, self.options = draw, dict[_Kind, list[_Place]]()
        self.homographs = {form for (form, _), own in lemmas.items() if len(own) > 1}

        def times(words: Analysis, row: int) -> int:
            (usual, _), *others = lemmas[words.form[row], words.upos[row]].most_common()
            return (_COMMONER_TIMES if words.lemma[row] == usual else _RARER_TIMES) if others else 1

        for kind, own in _with_syncretism(found).items():
            self.options[kind] = [place for place in own.values() for _ in range(times(*place))]

    def swapped_into(self, words: Analysis) -> tuple[Analysis, set[int]]:
        """The clause with some other words, and the rows that a name leaves no place for."""
        draw, root, dropped = self.draw, words.head.index(0) + 1, set[int]()
        for row in (i for i, head in enumerate(words.head) if head in (0, root)):
            is_nominal = words.upos[row] in ("NOUN", "PROPN")
            options = self.options.get(_kind(words, row))
            if options and draw.random() < (_RENAMED if is_nominal else _SWAPPED):
                words = _with_word(words, row, *draw.choice(options))
                below = (i for i, head in enumerate(words.head) if head == row + 1 and is_nominal)
                dropped |= {i for i in below if words.deprel[i] != "case"}
        return words, dropped


def _kind(words: Analysis, row: int) -> _Kind:
    """What a word must share with one that takes its place. It is empty if none may."""
    tag, relation = words.upos[row], words.deprel[row]
    below = {label for head, label in zip(words.head, words.deprel, strict=True) if head == row + 1}
    # With no adposition, an oblique mostly says when, which no name does.
    is_argument = relation in ("nsubj", "obj") or (relation == "obl" and "case" in below)
    if tag in ("NOUN", "PROPN") and is_argument:
        feats = feature_values(words.feats[row])
        return feats.get("Case"), feats.get("Gender"), feats.get("Number", "Sing")
    if tag == "VERB":
        return tag, words.feats[row], _COMPLEMENTS & below
    return (tag, words.feats[row]) if (tag, relation) == ("ADV", "advmod") else ()


def _with_syncretism(found: Mapping[_Kind, dict[str, _Place]]) -> dict[_Kind, dict[str, _Place]]:
    """A kind of verb also gets those that are spelled as it is, as any English past tense."""
    related, merged = defaultdict(list), dict(found)
    for kind in (kind for kind in found if kind[0] == "VERB"):
        feats = feature_values(cast(str, kind[1])).items()
        related[kind[2], *(pair for pair in feats if pair[0] not in _AGREEMENT)].append(kind)
    for kind, other in (pair for kinds in related.values() for pair in permutations(kinds, 2)):
        own, theirs = found[kind], found[other]
        if len(own.keys() & theirs.keys()) > 1 + _SAME_FORMS * min(len(own), len(theirs)):
            merged[kind] = theirs | merged[kind]
    return merged


def _quotations(words: Analysis) -> Iterator[Analysis]:
    """Each as a sentence of its own. In news, these are the everyday ones."""
    marked = {head for head, label in zip(words.head, words.deprel, strict=True) if label == "mark"}
    last = len(words) - 1
    for row, label in enumerate(words.deprel):
        if label not in _QUOTED or row + 1 in marked or not _is_stop(words.form[last]):
            continue
        if row < last and feature_values(words.feats[row]).get("VerbForm", "Fin") == "Fin":
            whole = _attached(_attached(words, row, 0, "root"), last, row + 1, "punct")
            rows = [i for i in range(len(words)) if row in _path_up(whole, i)]
            yield _cut(whole, rows, words.form[0][0].isupper())


def _stands_alone(words: Analysis) -> bool:
    if 0 not in words.head:
        return False
    arcs, root = list(zip(words.head, words.deprel, strict=True)), words.head.index(0)
    # A projected tree may lack some arcs, if the clause can do without those words.
    loose = {universal(label or "") for head, label in arcs if head is None}
    is_clause = words.upos[root] == "VERB" or (root + 1, "nsubj") in arcs
    return is_clause and loose <= {*_OPTIONAL, "punct"}


def _attached(words: Analysis, row: int, head: int, relation: str) -> Analysis:
    deps = (Dep(str(head), relation),) if words.deps[row] else ()
    return _with_values(words, row, head=head, deprel=relation, deps=deps)


def _is_dropped(words: Analysis, row: int, draw: Random) -> bool:
    if row >= len(words) - 2 and _is_stop(words.form[row]) and words.head[row] is not None:
        return False
    relation = universal(words.deprel[row] or "")
    if words.head[row] is None or relation == "punct":
        return True
    is_optional = relation in _OPTIONAL and "Polarity=Neg" not in (words.feats[row] or "")
    return is_optional and draw.random() > (_KEPT_ADVERB if relation == "advmod" else _KEPT)


def _with_word(words: Analysis, row: int, other: Analysis, other_row: int) -> Analysis:
    """A verb's features are those of its place."""
    columns = ["form", "lemma", "upos", "misc"] + ["feats"] * (words.upos[row] != "VERB")
    return _with_values(words, row, **{name: getattr(other, name)[other_row] for name in columns})


def _with_values(words: Analysis, row: int, **values: object) -> Analysis:
    old = {name: getattr(words, name) for name in values}
    return words.but(**{k: [*old[k][:row], v, *old[k][row + 1 :]] for k, v in values.items()})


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
