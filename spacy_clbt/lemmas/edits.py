"""The changes at a form's two ends that give its lemma, learned from examples."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from os.path import commonprefix
from typing import NamedTuple

_LONGEST_ENDING = 7
_CHANGES_PER_ENDING = 12
# So many examples of an ending count as much as all that the shorter endings say.
_SMOOTHING = 1.5
# Where so many examples agree, longer endings have nothing to add.
_ENOUGH = 20

Change = tuple[str, str]  # the old letters and the new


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
        self._starts, self._ends = _Ending(0), _Ending(0)
        for form, edit in examples:
            self._starts.examples.append((form[::-1], _mirrored(edit.start)))
            self._ends.examples.append((form, edit.end))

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

    def __init__(self, size: int) -> None:
        self.size, self.examples = size, list[tuple[str, Change]]()

    def chances(self, form: str) -> dict[Change, float]:
        """A change that does not fit the form counts for none."""
        chances: dict[Change, float] = {}
        rest = 1.0
        for ending in reversed(list(self._path_to(form))):
            fitting = [row for row in ending.commonest if form.endswith(row[0][0])]
            total = sum([count for _, count in fitting]) + _SMOOTHING
            for change, count in fitting:
                chances[change] = chances.get(change, 0) + rest * count / total
            rest *= _SMOOTHING / total
        return chances

    def _path_to(self, form: str) -> Iterator["_Ending"]:
        """This empty ending, and each longer one that the form shares with some example."""
        yield (ending := self)
        for letter in reversed(form[-_LONGEST_ENDING:]):
            if ending.is_settled or letter not in ending.longer:
                return
            yield (ending := ending.longer[letter])

    @cached_property
    def commonest(self) -> list[tuple[Change, int]]:
        return Counter([change for _, change in self.examples]).most_common(_CHANGES_PER_ENDING)

    @cached_property
    def is_settled(self) -> bool:
        return len(self.examples) >= _ENOUGH and len(self.commonest) == 1

    @cached_property
    def longer(self) -> dict[str, "_Ending"]:
        """By the letter before."""
        size = self.size + 1
        endings = defaultdict[str, _Ending](lambda: _Ending(size))
        for example in self.examples:
            if len(form := example[0]) >= size:
                endings[form[-size]].examples.append(example)
        return endings
