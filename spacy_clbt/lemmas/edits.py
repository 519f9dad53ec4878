"""Edit rules from a form to its lemma, learned from examples and chosen by the form's ending."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property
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
            return cls("", "", form[len(lemma) :], "")
        start, other, size = 0, 0, len(commonprefix([form, lemma]))
        if 2 * size < len(lemma):
            start, other, size = SequenceMatcher(None, form, lemma).find_longest_match()
        return cls(form[:start], lemma[:other], form[start + size :], lemma[other + size :])

    def apply(self, form: str) -> str | None:
        start, end = len(self.old_prefix), len(form) - len(self.old_suffix)
        if start < end and form.startswith(self.old_prefix) and form.endswith(self.old_suffix):
            return self.new_prefix + form[start:end] + self.new_suffix
        return None


_Example = tuple[str, Edit]  # a form and its edit


class EditRules:
    """The rules of one part of speech. Forms and lemmas are in lower case."""

    def __init__(self, entries: Iterable[Entry], lang: str) -> None:
        self._all = _Ending(0)
        self._by_feats = defaultdict[str, _Ending](lambda: _Ending(0))
        for written, _, feats, lemma, _ in entries:
            form = lower(written, lang)
            example = form, Edit.between(form, lower(lemma, lang))
            self._all.examples.append(example)
            self._by_feats[feats].examples.append(example)
        self._times = Counter([edit for _, edit in self._all.examples])

    def candidates(self, form: str, feats: str) -> dict[str, float]:
        """The lemmas that the rules make of a form, each with its probability."""
        votes: dict[str, float] = defaultdict(float)
        for shortest, weight in ((self._all, 1.0), (self._by_feats[feats], _SAME_FEATURES)):
            for ending in shortest.path_to(form):
                for edit, share in ending.shares:
                    if form.endswith(edit.old_suffix) and (lemma := edit.apply(form)):
                        doubt = _SEEN_ONCE if self._times[edit] == 1 else 1
                        votes[lemma] += weight * (share * doubt) * _PER_LETTER**ending.size
        votes[form] += _UNCHANGED
        total = sum(votes.values())
        return {lemma: vote / total for lemma, vote in votes.items()}


class _Ending:
    """The examples that share their last `size` letters.

    A text has few of all the endings, so each is looked into only when a form has it.
    """

    def __init__(self, size: int) -> None:
        self.size, self.examples = size, list[_Example]()

    def path_to(self, form: str) -> list["_Ending"]:
        """This empty ending, and each longer one that the form shares with some example."""
        endings = [self]
        for letter in reversed(form[-_LONGEST_ENDING:]):
            if not (longer := endings[-1].longer.get(letter)):
                break
            endings.append(longer)
        return endings

    @cached_property
    def shares(self) -> list[tuple[Edit, float]]:
        commonest = Counter([edit for _, edit in self.examples]).most_common(_EDITS_PER_ENDING)
        total = len(self.examples) + 1  # One example is less sure than many.
        return [(edit, count / total) for edit, count in commonest]

    @cached_property
    def longer(self) -> dict[str, "_Ending"]:
        """By the letter before."""
        size = self.size + 1
        endings = defaultdict[str, _Ending](lambda: _Ending(size))
        for example in self.examples:
            if len(form := example[0]) >= size:
                endings[form[-size]].examples.append(example)
        return endings
