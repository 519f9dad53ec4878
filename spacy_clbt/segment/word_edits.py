"""Learning from a treebank how tokens split into syntactic words.

An edit rewrites one end of a token and adds words there. An averaged perceptron chooses among the
edits that fit a token, the language's own rule, and leaving the token whole. All forms are folded.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os.path import commonprefix
from typing import Any, NamedTuple

_EPOCHS = 8
_MARGIN = 4.0
# What the language's rule scores before anything is learned. A few counterexamples outweigh it.
_RULE_PRIOR = 8.0
_RULE, _ANY = "rule", "any"


class Edit(NamedTuple):
    """`words` replace the affix. The one that is next to the rest of the token is joined to it."""

    at_end: bool
    affix: str
    words: tuple[str, ...]

    def apply(self, form: str) -> list[str]:
        if self.at_end:
            return [form.removesuffix(self.affix) + self.words[0], *self.words[1:]]
        return [*self.words[:-1], self.words[-1] + form.removeprefix(self.affix)]


class Case(NamedTuple):
    """A token between its neighbours, and the words that the language's rule makes of it."""

    previous: str
    form: str
    following: str
    by_rule: list[str]


class _Choice(NamedTuple):
    words: list[str]
    prior: float
    features: list[str]


class WordEdits:
    def __init__(self, edits: Iterable[Edit] = (), weights: dict[str, float] | None = None) -> None:
        self.edits, self.weights = list(edits), weights or {}
        self._by_affix: dict[tuple[bool, str], list[int]] = defaultdict(list)
        for number, edit in enumerate(self.edits):
            self._by_affix[edit.at_end, edit.affix].append(number)
        self._lengths = sorted({(edit.at_end, len(edit.affix)) for edit in self.edits})
        self._suffixes = tuple(affix for at_end, affix in self._by_affix if at_end)
        self._prefixes = tuple(affix for at_end, affix in self._by_affix if not at_end)

    def fits(self, form: str) -> bool:
        return form.endswith(self._suffixes) or form.startswith(self._prefixes)

    def split(self, case: Case) -> list[str]:
        choices = self._choices(case)
        return max(choices, key=lambda choice: _score(choice, self.weights)).words

    def learned(self, examples: Sequence[tuple[Case, list[str]]]) -> "WordEdits":
        """This model after it has also learned from tokens and their gold words."""
        splits = {(case.form, tuple(words)) for case, words in examples if len(words) > 1}
        options = [list(_edits_between(form, words)) for form, words in sorted(splits)]
        counts = Counter(edit for edits in options for edit in edits)
        # Of the two ends, the one that explains more tokens is the one where the clitics are.
        found = (max(edits, key=counts.__getitem__) for edits in options)
        model = WordEdits(dict.fromkeys([*self.edits, *found]))
        problems = [(model._choices(case), words) for case, words in examples]
        model.weights = _fit([p for p in problems if len(p[0]) > 1], self.weights)
        return model

    def to_json(self) -> dict[str, Any]:
        return {"edits": self.edits, "weights": self.weights}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "WordEdits":
        edits = (Edit(at_end, affix, tuple(words)) for at_end, affix, words in data["edits"])
        return cls(edits, data["weights"])

    def _choices(self, case: Case) -> list[_Choice]:
        form = case.form
        choices = [_Choice([form], 0.0, [])]
        if len(case.by_rule) > 1:
            choices.append(_Choice(case.by_rule, _RULE_PRIOR, _features(_RULE, case, "")))
        for at_end, length in self._lengths:
            affix = form[-length:] if at_end else form[:length]
            for number in self._by_affix.get((at_end, affix), ()) if length <= len(form) else ():
                words = self.edits[number].apply(form)
                if all(words) and words != case.by_rule:
                    # Read outwards from the affix, whichever end it is at.
                    rest = form[:-length][::-1] if at_end else form[length:]
                    inwards = form[::-1] if at_end else form
                    features = _features(str(number), case, rest)
                    features += [f"{_ANY} {at_end} {inwards[:n]}" for n in (2, 3, 4, 6, 8)]
                    choices.append(_Choice(words, 0.0, [*features, f"{_ANY} {length}"]))
        return choices


def _features(name: str, case: Case, rest: str) -> list[str]:
    return [
        name,
        f"{name} form {case.form}",
        f"{name} after {case.previous}",
        f"{name} before {case.following}",
        f"{name} size {min(len(rest), 4)}",
        *(f"{name} rest{n} {rest[:n]}" for n in (1, 2, 3) if rest),
    ]


def _score(choice: _Choice, weights: dict[str, float]) -> float:
    return choice.prior + sum([weights.get(feature, 0.0) for feature in choice.features])


def _edits_between(form: str, words: tuple[str, ...]) -> Iterator[Edit]:
    kept = min(len(commonprefix([form, words[0]])), len(form) - 1)
    yield Edit(True, form[kept:], (words[0][kept:], *words[1:]))
    if kept := min(len(commonprefix([form[::-1], words[-1][::-1]])), len(form) - 1):
        yield Edit(False, form[:-kept], (*words[:-1], words[-1][:-kept]))


def _fit(problems: list[tuple[list[_Choice], Any]], start: dict[str, float]) -> dict[str, float]:
    weights: dict[str, float] = defaultdict(float, start)
    # Each change times the step at which it was made. The mean weights follow from these sums.
    timed: dict[str, float] = defaultdict(float)
    shuffle, step = random.Random(0).shuffle, 0
    for _ in range(_EPOCHS):
        shuffle(problems)
        for choices, gold in problems:
            step += 1
            scored = [(_score(choice, weights), choice) for choice in choices]
            right = max((pair for pair in scored if pair[1].words == gold), default=None)
            wrong = max((pair for pair in scored if pair[1].words != gold), default=None)
            if right and wrong and right[0] < wrong[0] + _MARGIN:
                for sign, (_, choice) in ((1, right), (-1, wrong)):
                    for feature in choice.features:
                        weights[feature] += sign
                        timed[feature] += sign * step
    means = {name: round(w - timed[name] / (step + 1), 2) for name, w in weights.items()}
    return {name: weight for name, weight in means.items() if weight}
