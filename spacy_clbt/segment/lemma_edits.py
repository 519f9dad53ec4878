"""Edit rules from a form to its lemma, learned from examples and chosen by the form's ending."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from os.path import commonprefix
from typing import NamedTuple

from .lexicon import Entry, lower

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
        start, other, size = 0, 0, len(commonprefix([form, lemma]))
        if 2 * size < len(lemma):
            start, other, size = SequenceMatcher(None, form, lemma).find_longest_match()
        return cls(form[:start], lemma[:other], form[start + size :], lemma[other + size :])

    def apply(self, form: str) -> str | None:
        start, end = len(self.old_prefix), len(form) - len(self.old_suffix)
        if start < end and form.startswith(self.old_prefix) and form.endswith(self.old_suffix):
            return self.new_prefix + form[start:end] + self.new_suffix
        return None


class EditRules:
    """The rules of one part of speech. Forms and lemmas are in lower case."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        # By features, or None for any, and by ending.
        self._counts: dict[tuple[str | None, str], Counter[Edit]] = defaultdict(Counter)
        for form, _, feats, lemma, _ in entries:
            edit = Edit.between(form := lower(form), lower(lemma))
            for ending in _endings(form):
                self._counts[None, ending][edit] += 1
                self._counts[feats, ending][edit] += 1
        self._commonest: dict[tuple[str | None, str], list[tuple[Edit, float]]] = {}

    def candidates(self, form: str, feats: str) -> dict[str, float]:
        """The lemmas that the rules make of a form, each with its probability."""
        votes: dict[str, float] = defaultdict(float)
        for features, weight in ((None, 1.0), (feats, _SAME_FEATURES)):
            for ending in _endings(form):
                if (features, ending) not in self._counts:
                    break
                for edit, share in self._shares((features, ending)):
                    if lemma := edit.apply(form):
                        votes[lemma] += weight * share * _PER_LETTER ** len(ending)
        votes[form] += _UNCHANGED
        total = sum(votes.values())
        return {lemma: vote / total for lemma, vote in votes.items()}

    def _shares(self, context: tuple[str | None, str]) -> list[tuple[Edit, float]]:
        if context not in self._commonest:
            counts = self._counts[context]
            total = counts.total() + 1  # One example is less sure than many.
            self._commonest[context] = [
                (edit, count / total * (_SEEN_ONCE if self._counts[None, ""][edit] == 1 else 1))
                for edit, count in counts.most_common(_EDITS_PER_ENDING)
            ]
        return self._commonest[context]


def _endings(form: str) -> list[str]:
    return [form[len(form) - size :] for size in range(min(len(form), _LONGEST_ENDING) + 1)]
