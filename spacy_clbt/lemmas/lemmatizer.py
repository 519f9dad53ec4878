"""A word's lemma, given its tag and features.

A word that the lexicon has is looked up, and another is guessed. A part of speech with no examples
has only the dictionary.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from itertools import chain
from os.path import commonprefix

from ..segment.dictionary import MAX_LENGTH, find_lemma
from ..segment.spelling import capitalized, lower
from .guessing import Guesser
from .lexicon import Entry, TaggedWord, paradigms, read_lexicon
from .notation import plain_lemma

# The words that vote on capitals.
_CASING_SAMPLE = 300
# Forms of two lemmas seldom differ in these alone.
_AGREEMENT = ("Number=", "Person=")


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
    def __init__(self, lexicon: str, lang: str, own: str = "") -> None:
        """Only the user's `own` lexicon keeps its notation."""
        plain = (
            e
            if (lemma := plain_lemma(e.form, e.lemma, e.upos, lang)) == e.lemma
            else e._replace(lemma=lemma)
            for e in read_lexicon(lexicon, lang)
        )
        by_class = defaultdict(list)
        self.lang, self._lemma_of = lang, dict[str, str]()
        for entry in chain(plain, read_lexicon(own, lang), paradigms(lang)):
            by_class[_word_class(entry.upos)].append(entry)
            self._lemma_of[entry.form] = entry.lemma
        self._classes = {name: WordClass(own, lang) for name, own in by_class.items()}
        self.lemma = lru_cache(maxsize=2**15)(self._lemma)

    def class_of(self, word: TaggedWord) -> "WordClass | None":
        return self._classes.get(_word_class(word.upos)) if len(word.form) <= MAX_LENGTH else None

    def in_any_class(self, form: str) -> str | None:
        return lower(self._lemma_of.get(lower(form, self.lang), ""), self.lang) or None

    def _lemma(self, word: TaggedWord) -> str | None:
        """None where the language has neither examples nor a dictionary."""
        if words := self.class_of(word):
            return words.look_up(word) or words.guess(word, self.in_any_class(word.form))
        listed = find_lemma(word.form, word.upos, self.lang)
        return listed and plain_lemma(word.form, listed, word.upos, self.lang)


lemmatizer_for = lru_cache(maxsize=160)(Lemmatizer)  # `xx` may meet every language.


class WordClass:
    """The lexicon's entries for one part of speech."""

    def __init__(self, entries: list[Entry], lang: str) -> None:
        self.entries, self.lang = entries, lang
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
            others = feats ^ set(entry.feats.split("|"))
            differences = sum([0.5 if pair.startswith(_AGREEMENT) else 1 for pair in others])
            votes[entry.lemma] += entry.times * 0.1 ** (differences + (entry.upos != word.upos))
        return max(votes, key=votes.__getitem__)

    def guess(self, word: TaggedWord, elsewhere: str | None) -> str:
        if word.upos == "PUNCT":
            return word.form
        lemma = self.guesser.guess(lower(word.form, self.lang), word.feats, elsewhere)
        return self._casing(word)(lemma, word.form, self.lang)

    @cached_property
    def guesser(self) -> Guesser:
        return Guesser(self.entries, self.lang)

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
