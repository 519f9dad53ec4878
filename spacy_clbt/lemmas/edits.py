"""Edit rules from a form to its lemma, learned from examples and chosen by the form's ending."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from os.path import commonprefix
from typing import NamedTuple

from ..segment.spelling import lower
from .lexicon import Entry

_LONGEST_ENDING = 6
_EDITS_PER_ENDING = 10
# How much more an example counts for each shared letter of the ending, and for the same features.
_PER_LETTER, _SAME_FEATURES = 2.0, 3.0
# An edit that only one word has is most likely that word's irregularity.
_SEEN_ONCE = 0.3
# The vote that the form itself always has.
_UNCHANGED = 0.3


class Edit(NamedTuple):
    """German `gesagt` becomes `sagen` by `Edit("ge", "", "t", "en")`."""

    old_prefix: str
    new_prefix: str
    old_suffix: str
    new_suffix: str

    @classmethod
    def between(cls, form: str, lemma: str) -> "Edit":
        """It keeps the longest part that they share."""
        if form.startswith(lemma):
            return _dropping(form[len(lemma) :])
        start, other, size = 0, 0, len(commonprefix([form, lemma]))
        if 2 * size < len(lemma):
            start, other, size = SequenceMatcher(None, form, lemma).find_longest_match()
        return cls(form[:start], lemma[:other], form[start + size :], lemma[other + size :])

    def apply(self, form: str) -> str | None:
        start, end = len(self.old_prefix), len(form) - len(self.old_suffix)
        if start < end and form.startswith(self.old_prefix) and form.endswith(self.old_suffix):
            return self.new_prefix + form[start:end] + self.new_suffix
        return None


@lru_cache(maxsize=1024)
def _dropping(suffix: str) -> Edit:
    return Edit("", "", suffix, "")


_Example = tuple[str, str, Edit]  # a form, its features and its edit


class EditRules:
    """The rules of one part of speech. Forms and lemmas are in lower case.

    A text has few of all the endings, so each is looked into only when a form has it.
    """

    def __init__(self, entries: Iterable[Entry], lang: str) -> None:
        examples = [
            (plain := lower(form, lang), feats, Edit.between(plain, lower(lemma, lang)))
            for form, _, feats, lemma, _ in entries
        ]
        self._times = Counter([edit for _, _, edit in examples])
        self._shortest = _Ending(examples, 0)

    def candidates(self, form: str, feats: str) -> dict[str, float]:
        """The lemmas that the rules make of a form, each with its probability."""
        votes: dict[str, float] = defaultdict(float)
        endings = [self._shortest]
        for letter in reversed(form[-_LONGEST_ENDING:]):
            if not (longer := endings[-1].longer.get(letter)):
                break
            endings.append(longer)
        for features, weight in ((None, 1.0), (feats, _SAME_FEATURES)):
            for ending in endings:
                for edit, share in self._shares(ending, features):
                    if form.endswith(edit.old_suffix) and (lemma := edit.apply(form)):
                        votes[lemma] += weight * share * _PER_LETTER**ending.size
        votes[form] += _UNCHANGED
        total = sum(votes.values())
        return {lemma: vote / total for lemma, vote in votes.items()}

    def _shares(self, ending: "_Ending", feats: str | None) -> list[tuple[Edit, float]]:
        if feats not in ending.shares:
            edits = ending.edits.get(feats, [])
            total = len(edits) + 1  # One example is less sure than many.
            ending.shares[feats] = [
                (edit, count / total * (_SEEN_ONCE if self._times[edit] == 1 else 1))
                for edit, count in (Counter(edits).most_common(_EDITS_PER_ENDING) if edits else ())
            ]
        return ending.shares[feats]


class _Ending:
    """The examples that share their last `size` letters."""

    def __init__(self, examples: list[_Example], size: int) -> None:
        self.examples, self.size = examples, size
        # The commonest of `edits`.
        self.shares: dict[str | None, list[tuple[Edit, float]]] = {}

    @cached_property
    def edits(self) -> dict[str | None, list[Edit]]:
        """By features, or None for any."""
        edits: dict[str | None, list[Edit]] = {None: [edit for _, _, edit in self.examples]}
        for _, feats, edit in self.examples:
            edits.setdefault(feats, []).append(edit)
        return edits

    @cached_property
    def longer(self) -> dict[str, "_Ending"]:
        """By the letter before."""
        groups, size = defaultdict(list), self.size + 1
        for example in self.examples:
            if len(form := example[0]) >= size:
                groups[form[-size]].append(example)
        return {letter: _Ending(group, size) for letter, group in groups.items()}
