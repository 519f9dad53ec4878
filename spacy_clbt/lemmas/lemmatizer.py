"""A word's lemma, given its tag and features.

A word that the lexicon has is looked up. For another, edit rules propose lemmas, and the dictionary
and the lexicon support them. A part of speech with no examples has only the dictionary.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from os.path import commonprefix

from ..segment.dictionary import MAX_LENGTH, find_lemma, listed_lemma
from ..segment.spelling import capitalized, lower, plain_word
from .edits import EditRules
from .lexicon import Entry, TaggedWord, read_lexicon

# A candidate's probability is multiplied by these: if the lexicon has it as a lemma of this part of
# speech, if the dictionary has it as any lemma, and if it is the dictionary's lemma of the form.
_KNOWN, _LISTED, _OF_THE_FORM = 10.0, 4.0, 4.0
# A dictionary has far from all nouns and adjectives, but nearly all verbs.
_LISTED_VERB = 64.0
# The probability of the dictionary's lemma if no rule gives it.
_IRREGULAR = 0.05
# The words on which the dictionary is compared with the lexicon, and those that vote on capitals.
_SAMPLE, _CASING_SAMPLE = 80, 300


def _in_lower_case(lemma: str, form: str, lang: str) -> str:
    return lemma


def _with_a_capital(lemma: str, form: str, lang: str) -> str:
    return capitalized(form[0] + lemma[1:] if lower(form[0], lang) == lemma[0] else lemma, lang)


def _as_the_form(lemma: str, form: str, lang: str) -> str:
    if lemma == lower(form, lang):
        return form
    shared = len(commonprefix([lemma, lower(form, lang)]))
    return form[:shared] + lemma[shared:]


_Casing = Callable[[str, str, str], str]
_CASINGS: tuple[_Casing, ...] = (_in_lower_case, _with_a_capital, _as_the_form)


class Lemmatizer:
    def __init__(self, lexicon: str, lang: str) -> None:
        by_class = defaultdict(list)
        for entry in read_lexicon(lexicon, lang):
            by_class[_word_class(entry.upos)].append(entry)
        self.lang = lang
        self._classes = {name: _WordClass(own, lang) for name, own in by_class.items()}
        self.lemma = lru_cache(maxsize=2**15)(self._lemma)

    def _lemma(self, word: TaggedWord) -> str | None:
        """None where the language has neither examples nor a dictionary."""
        words = self._classes.get(_word_class(word.upos))
        if words and len(word.form) <= MAX_LENGTH:
            return words.look_up(word) or words.guess(word)
        return find_lemma(word.form, word.upos, self.lang)


lemmatizer_for = lru_cache(maxsize=8)(Lemmatizer)


class _WordClass:
    """The lexicon's entries for one part of speech."""

    def __init__(self, entries: list[Entry], lang: str) -> None:
        self._written, self.lang = entries, lang
        self.by_form = defaultdict(list)
        self._casing_of = cache(self._commonest_casing)
        for entry in entries:
            self.by_form[entry.form].append(entry)

    def look_up(self, word: TaggedWord) -> str | None:
        spellings = [word.form, lower(word.form, self.lang)]
        if word.upos == "PROPN":
            spellings = [word.form, word.form.title()] if word.form.isupper() else [word.form]
        elif word.is_first:
            spellings.reverse()
        if not (entries := next(filter(None, map(self.by_form.get, spellings)), None)):
            return None
        if len(entries) == 1:
            return entries[0].lemma
        feats, votes = set(word.feats.split("|")), defaultdict[str, float](float)
        for entry in entries:
            differences = len(feats ^ set(entry.feats.split("|"))) + (entry.upos != word.upos)
            votes[entry.lemma] += entry.times * 0.1**differences
        return max(votes, key=votes.__getitem__)

    def guess(self, word: TaggedWord) -> str:
        form = lower(word.form, self.lang)
        chances = self.rules.candidates(form, word.feats)
        listed = self._listed(word.form)
        if listed:
            chances[listed] = chances.get(listed, 0) + _IRREGULAR * self.trust
        if_listed = _LISTED_VERB if _word_class(word.upos) == "VERB" else _LISTED

        def score(lemma: str) -> float:
            support = _KNOWN if lemma in self.lemmas else 1.0
            support *= 1.0 if lemma[-2:] in self.endings else self.new_ending
            return chances[lemma] * support * (_OF_THE_FORM**self.trust if lemma == listed else 1)

        best, highest = form, 0.0
        for lemma in sorted(chances, key=chances.__getitem__, reverse=True)[:8]:
            # Asking the dictionary is slow, so it is not asked where it cannot change the choice.
            unlisted = score(lemma)
            if unlisted * if_listed > highest:
                total = unlisted * (if_listed if self._listed(lemma) == lemma else 1.0)
                best, highest = (lemma, total) if total > highest else (best, highest)
        return self._casing(word)(best, word.form, self.lang)

    @cached_property
    def entries(self) -> list[Entry]:
        """What a guess learns from. A plain form tells nothing of its lemma's vowel marks."""
        return [
            entry
            if (plain := plain_word(entry.lemma, self.lang)) == entry.lemma
            else entry._replace(lemma=plain)
            for entry in self._written
        ]

    @cached_property
    def rules(self) -> EditRules:
        return EditRules(self.entries, self.lang)

    @cached_property
    def lemmas(self) -> set[str]:
        return {lower(entry.lemma, self.lang) for entry in self.entries}

    @cached_property
    def endings(self) -> Counter[str]:
        return Counter(lemma[-2:] for lemma in self.lemmas)

    @cached_property
    def new_ending(self) -> float:
        """The chance that a lemma ends as no known one does (Good 1953). For verbs it is small."""
        return (list(self.endings.values()).count(1) + 0.1) / (self.endings.total() + 0.1)

    @cached_property
    def trust(self) -> float:
        """How often the dictionary's lemma is the treebank's."""
        sample = _spread(self.entries, _SAMPLE)
        pairs = [(self._listed(entry.form), lower(entry.lemma, self.lang)) for entry in sample]
        agree = [listed == lemma for listed, lemma in pairs if listed]
        return (sum(agree) + 1) / (len(agree) + 1)

    def _listed(self, form: str) -> str | None:
        lemma = listed_lemma(form, self.lang)
        return lemma and lower(lemma, self.lang)

    def _casing(self, word: TaggedWord) -> _Casing:
        """How lemmas mostly take their capitals from forms of this shape."""
        shape = _shape(word.form)
        casing = self._casing_of(None if word.is_first and shape == "title" else shape)
        return casing or (_as_the_form if word.upos == "PROPN" else _in_lower_case)

    def _commonest_casing(self, shape: str | None) -> _Casing | None:
        """Among the forms of a shape, or among all."""
        votes: list[_Casing]
        if shape is None:
            capitals = (e.lemma[0].isupper() for e in _spread(self.entries, _CASING_SAMPLE))
            votes = [_with_a_capital if capital else _in_lower_case for capital in capitals]
        else:
            alike = [entry for entry in self.entries if _shape(entry.form) == shape]
            # A form in lower case has no capitals to give.
            casings = _CASINGS[:2] if shape == "lower" else _CASINGS
            votes = [
                casing
                for form, _, _, lemma, _ in _spread(alike, _CASING_SAMPLE)
                for casing in casings
                if casing(lower(lemma, self.lang), form, self.lang) == lemma
            ]
        return Counter(votes).most_common(1)[0][0] if votes else None


def _spread(entries: list[Entry], count: int) -> list[Entry]:
    return entries[:: len(entries) // count + 1]


def _word_class(upos: str) -> str:
    return "VERB" if upos == "AUX" else upos


def _shape(form: str) -> str:
    if form == form.lower():
        return "lower"
    return "title" if form.istitle() else "upper" if form.isupper() else "mixed"
