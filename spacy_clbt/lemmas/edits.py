"""The changes at a form's two ends that give its lemma, learned from examples."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from operator import itemgetter
from os.path import commonprefix
from typing import NamedTuple

_LONGEST_ENDING = 7
_CHANGES_PER_ENDING = 12
# So many examples of an ending count as much as all that the shorter endings say.
_SMOOTHING = 1.5
# Where so many examples agree, longer endings have nothing to add.
_ENOUGH = 20

Change = tuple[str, str]  # the old letters and the new
_Example = tuple[str, Change]


class Edit(NamedTuple):
    """German `gesagt` becomes `sagen` by `Edit(("ge", ""), ("t", "en"))`."""

    start: Change
    end: Change

    @classmethod
    def between(cls, form: str, lemma: str) -> "Edit":
        """It keeps the longest part that they share."""
        if form == lemma:
            return _NO_EDIT
        start, other, size = 0, 0, len(commonprefix([form, lemma]))
        if 2 * size < len(lemma) and size < len(form):
            start, other, size = SequenceMatcher(None, form, lemma).find_longest_match()
        return cls((form[:start], lemma[:other]), (form[start + size :], lemma[other + size :]))

    def apply(self, form: str) -> str | None:
        (old_start, new_start), (old_end, new_end) = self
        start, end = len(old_start), len(form) - len(old_end)
        if start < end and form.startswith(old_start) and form.endswith(old_end):
            return new_start + form[start:end] + new_end
        return None


_NO_EDIT = Edit(("", ""), ("", ""))


class Chances(NamedTuple):
    """Of the changes at the start and at the end."""

    start: dict[Change, float]
    end: dict[Change, float]


class EditRules:
    """Each end of a form is changed as it is in the examples that are most alike there."""

    def __init__(self, examples: Iterable[tuple[str, Edit]]) -> None:
        examples = list(examples)
        self._starts = _Ending(0, [(form[::-1], _mirrored(edit.start)) for form, edit in examples])
        self._ends = _Ending(0, [(form, edit.end) for form, edit in examples])

    def chances(self, form: str) -> Chances:
        starts = self._starts.chances(form[::-1])
        return Chances({_mirrored(k): p for k, p in starts.items()}, self._ends.chances(form))


@lru_cache(maxsize=2**12)
def _mirrored(change: Change) -> Change:
    return change[0][::-1], change[1][::-1]


class _Ending:
    """The examples that share their last `size` letters.

    A text has few of all the endings, so each is looked into only when a form has it.
    """

    def __init__(self, size: int, examples: list[_Example]) -> None:
        self._longer: dict[str, _Ending] = {}
        counts: dict[Change, int] = {}
        self._by_letter = defaultdict[str, list[_Example]](list)  # the one before
        for example in examples:
            form, change = example
            counts[change] = counts.get(change, 0) + 1
            self._by_letter[form[-size - 1 : -size or None]].append(example)
        self.commonest = sorted(counts.items(), key=itemgetter(1), reverse=True)[
            :_CHANGES_PER_ENDING
        ]
        if size == _LONGEST_ENDING or (len(examples) >= _ENOUGH and len(counts) == 1):
            self._by_letter.clear()

    def chances(self, form: str) -> dict[Change, float]:
        """A change that does not fit the form counts for none."""
        chances: dict[Change, float] = {}
        rest, has_end = 1.0, form.endswith
        for ending in reversed(self._path_to(form)):
            fitting, total = [], _SMOOTHING
            for row in ending.commonest:
                if has_end(row[0][0]):
                    fitting.append(row)
                    total += row[1]
            for change, count in fitting:
                chances[change] = chances.get(change, 0) + rest * count / total
            rest *= _SMOOTHING / total
        return chances

    def _path_to(self, form: str) -> list["_Ending"]:
        """This empty ending, and each longer one that the form shares with some example."""
        path = [ending := self]
        for letter in reversed(form):
            if letter not in ending._by_letter:
                break
            if letter not in ending._longer:
                ending._longer[letter] = _Ending(len(path), ending._by_letter[letter])
            path.append(ending := ending._longer[letter])
        return path
