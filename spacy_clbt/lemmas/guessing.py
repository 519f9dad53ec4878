"""The lemma of a word that the lexicon lacks: a log-linear choice among candidates.

Edit rules, the dictionary and the lexicon's nearest forms propose them. One set of weights serves
all languages, and `python -m benchmarks.lemmas --fit` gives it.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from math import exp, log
from operator import itemgetter, mul
from os.path import commonprefix
from typing import NamedTuple

from ..segment.dictionary import has_dictionary, listed_lemma
from ..segment.spelling import lower, plain_word
from .edits import Chances, Change, Edit, EditRules
from .lexicon import Entry
from .notation import plain_lemma

_BY_RULES = 6  # candidates
_UNLIKELY, _NEW_LETTER = 0.002, 0.02
_VERBAL = ("VERB", "AUX")
# The words on which the dictionary is compared with the lexicon.
_SAMPLE = 80
# A lemma that is neither the form nor any known word needs this probability.
_SURE = 0.7
_UNINFLECTED = 0.96  # of the forms


class Evidence(NamedTuple):
    """What speaks for a candidate."""

    # The log-probabilities of its changes, by all examples and by those with the word's features.
    start: float
    end: float
    start_by_features: float
    end_by_features: float
    is_form: float
    is_known: float  # as a lemma of this part of speech
    is_known_form: float  # of another lemma
    is_in_other_class: float  # as the form's lemma
    nearness: float  # of a known form of it
    tail: float  # of the form, beyond what it shares with that one
    ending: float  # how usual it is for a lemma
    is_listed: float  # as a lemma in the dictionary
    is_listed_verb: float
    is_listed_form: float  # of another lemma
    is_listed_for_form: float
    trust: float  # in the dictionary, where it gives this lemma
    is_new: float  # in a language that has a dictionary


WEIGHTS = Evidence(
    start=0.28,
    end=0.32,
    start_by_features=0.56,
    end_by_features=0.81,
    is_form=0.17,
    is_known=2.58,
    is_known_form=-1.62,
    is_in_other_class=1.61,
    nearness=0.71,
    tail=-0.89,
    ending=0.08,
    is_listed=0.86,
    is_listed_verb=1.03,
    is_listed_form=0.45,
    is_listed_for_form=3.8,
    trust=5.97,
    is_new=-0.95,
)


class Guesser:
    """For one part of speech. Forms and lemmas are in lower case."""

    def __init__(self, entries: Sequence[Entry], lang: str) -> None:
        self.lang, self.upos = lang, entries[0].upos
        # A plain form tells nothing of its lemma's vowel marks.
        pairs = [(lower(e.form, lang), lower(plain_word(e.lemma, lang), lang)) for e in entries]
        self._lemma_of, self._lemmas = dict(pairs), {lemma for _, lemma in pairs}
        self._forms = sorted(self._lemma_of)
        self._pairs = defaultdict[str | None, list[tuple[str, str]]](list, {None: pairs})
        for entry, pair in zip(entries, pairs, strict=True):
            self._pairs[entry.feats].append(pair)
        self._endings = Counter(lemma[-n:] for lemma in self._lemmas for n in (1, 2, 3))
        self._has_features = any(entry.feats for entry in entries)  # Paradigms have none.
        self._rules, self._is_uninflected = cache(self._learn_rules), cache(self._are_lemmas)

    def guess(self, form: str, feats: str, elsewhere: str | None) -> str:
        """`elsewhere` is the form's lemma in another part of speech."""
        if self._is_uninflected(feats) and self._listed(form) in (None, form):
            return form
        return self.choose(form, self.candidates(form, feats, elsewhere))

    @staticmethod
    def choose(form: str, candidates: dict[str, Evidence]) -> str:
        odds = {lemma: exp(sum(map(mul, own, WEIGHTS))) for lemma, own in candidates.items()}
        least = _SURE * sum(odds.values())
        # A Korean lemma parts the form into morphemes, and so invents nothing.
        allowed = (
            lemma
            for lemma, own in candidates.items()
            if _is_a_word(own) or odds[lemma] >= least or "+" in lemma
        )
        return max(allowed, key=odds.__getitem__)

    def candidates(self, form: str, feats: str, elsewhere: str | None) -> dict[str, Evidence]:
        alike = feats if self._has_features else ""
        by_all, by_features = self._rules(None).chances(form), self._rules(alike).chances(form)
        listed, near = self._listed(form), dict(self._near(form))
        edits = dict(_likeliest(form, by_all, by_features))
        found = {}
        for lemma in filter(None, dict.fromkeys([*edits, form, listed, elsewhere, *near])):
            start, end = edits.get(lemma) or Edit.between(form, lemma)
            is_known, own_entry = lemma in self._lemmas, self._listed(lemma)
            found[lemma] = Evidence(
                start=log(by_all.start.get(start, 0) + _UNLIKELY),
                end=log(by_all.end.get(end, 0) + _UNLIKELY),
                start_by_features=log(by_features.start.get(start, 0) + 10 * _UNLIKELY),
                end_by_features=log(by_features.end.get(end, 0) + 10 * _UNLIKELY),
                is_form=lemma == form,
                is_known=is_known,
                is_known_form=not is_known and lemma in self._lemma_of,
                is_in_other_class=lemma == elsewhere,
                nearness=log(1 + near.get(lemma, 0)),
                tail=log(1 + len(form) - near[lemma]) if lemma in near else 0,
                ending=sum([log(self._endings[lemma[-n:]] - is_known + 0.3) for n in (1, 2, 3)]),
                is_listed=own_entry == lemma,
                is_listed_verb=own_entry == lemma and self.upos in _VERBAL,
                is_listed_form=own_entry not in (lemma, None),
                is_listed_for_form=lemma == listed,
                trust=self._trust if lemma == listed else 0,
                is_new=has_dictionary(self.lang) and not (own_entry or is_known or lemma == form),
            )
        return found

    def _are_lemmas(self, feats: str) -> bool:
        """Whether forms with these features are their own lemmas, as English singulars are."""
        pairs = self._pairs[feats]
        return sum(form == lemma for form, lemma in pairs) >= _UNINFLECTED * (len(pairs) + 1)

    def _learn_rules(self, feats: str | None) -> EditRules:
        """A form that shares little with its lemma, as `is` with `zijn`, teaches no rule."""
        edits = ((form, Edit.between(form, lemma)) for form, lemma in self._pairs[feats])
        return EditRules(
            (form, edit)
            for form, edit in edits
            if len(form) - len(edit.start[0] + edit.end[0]) >= min(2, len(form))
        )

    def _near(self, form: str) -> Iterator[tuple[str, int]]:
        """The lemmas of the forms that begin most like it, and the number of letters they share."""
        place = bisect(self._forms, form)
        others = self._forms[max(place - 2, 0) : place + 2]
        # The dictionary may cite a word by another of its forms than the treebank does.
        others += filter(self._lemma_of.__contains__, [listed_lemma(form, self.lang) or ""])
        for shared, other in sorted((len(commonprefix([form, own])), own) for own in others):
            if shared > 1 and 2 * shared >= max(len(form), len(other)):
                yield self._lemma_of[other], shared

    @cached_property
    def _last_letters(self) -> set[str] | None:
        """Those of its lemmas, if a new one is unlikely (Good 1953), as it often is for verbs."""
        counts = Counter(lemma[-1] for lemma in self._lemmas)
        is_closed = list(counts.values()).count(1) + 0.1 < _NEW_LETTER * counts.total()
        return set(counts) if is_closed and self.upos in _VERBAL else None

    @cached_property
    def _trust(self) -> float:
        """The log of how often the dictionary's lemma is the treebank's."""
        sample = self._forms[:: len(self._forms) // _SAMPLE + 1]
        agree = [own == self._lemma_of[form] for form in sample if (own := self._listed(form))]
        return log((sum(agree) + 1) / (len(agree) + 1))

    def _listed(self, form: str) -> str | None:
        """The dictionary knows no parts of speech, and may give a verb's form a noun's lemma."""
        lemma = listed_lemma(form, self.lang)
        if not lemma or lemma[-1] not in (self._last_letters or lemma):
            return None
        return lower(plain_lemma(form, lemma, self.upos, self.lang), self.lang)


def _likeliest(form: str, by_all: Chances, by_features: Chances) -> Iterator[tuple[str, Edit]]:
    starts, ends = map(_commonest, by_all, by_features)
    both = [(p * q, start, end) for start, p in starts for end, q in ends]
    for _, start, end in reversed(sorted(both, key=itemgetter(0), reverse=True)[:_BY_RULES]):
        if lemma := (edit := Edit(start, end)).apply(form):
            yield lemma, edit


def _commonest(one: dict[Change, float], other: dict[Change, float]) -> list[tuple[Change, float]]:
    """By the sum of both chances. A `Counter` is slower."""
    sums = one | {change: chance + one.get(change, 0) for change, chance in other.items()}
    return sorted(sums.items(), key=itemgetter(1), reverse=True)[:_BY_RULES]


def _is_a_word(own: Evidence) -> bool:
    listed = own.is_listed or own.is_listed_for_form
    return bool(own.is_form or own.is_known or own.is_in_other_class or listed)
