"""A sentence's words in their plain spelling, with text in capitals put in ordinary case."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from ..ud import Analysis, Graph
from .dictionary import MAX_LENGTH, exact_lemma, guessed_lemma, has_dictionary
from .spelling import capitalized, in_script_of, lower, plain_word, with_lost_letters

# Fewer words in capitals in a row, among others that are not, are taken for abbreviations.
_SHORTEST_RUN = 3
_LONGEST_ABBREVIATION = 3


def plain_words(words: Sequence[str], lang: str) -> list[str]:
    plain = [word if word.isascii() else plain_word(word, lang) for word in words]
    if max(map(len, filter(str.isupper, plain)), default=0) < 2:
        return plain
    first = next((i for i, word in enumerate(plain) if word[0].isalnum()), 0)
    for i in _in_capitals(plain):
        plain[i] = _ordinary_case(plain[i], lang)
        if i == first:
            plain[i] = capitalized(plain[i], lang)
    return plain


def plain_forms(graph: Graph, lang: str) -> list[str]:
    return plain_words([word.form for word in graph.words], lang)


def in_plain_spelling(sentence: Analysis, default_lang: str) -> Analysis:
    """Its words alone. The sentence's own language goes before the default."""
    words = sentence.words
    return words.but(form=plain_words(words.form, words.lang or default_lang))


def in_written_spelling(parsed: Analysis, written: Analysis) -> Analysis:
    """The parse of the plain spelling, with the user's forms and with lemmas in their script."""
    words, lang = written.words, parsed.lang or "xx"
    if parsed.words.form == list(words.form):
        return parsed
    own, kept = words.by_id(words.form), words.by_id(words.lemma)
    # An empty node copies the form of a word.
    copied = dict(zip(parsed.words.form, words.form, strict=True))
    forms = [own.get(i) or copied.get(f, f) for i, f in parsed.by_id(parsed.form).items()]
    lemmas = [
        kept.get(node) or (lemma and in_script_of(form, lemma, lang))
        for node, form, lemma in zip(parsed.id, forms, parsed.lemma, strict=True)
    ]
    return parsed.but(form=forms, lemma=lemmas)


def _in_capitals(words: list[str]) -> list[int]:
    """The places of the words that are in capitals because the text around them is."""
    runs = (
        [i for i in run if words[i].isupper()]
        for has_lower, run in groupby(range(len(words)), lambda i: _has_other_letters(words[i]))
        if not has_lower
    )
    if not any(map(_has_other_letters, words)):
        places = next(runs)
        return places if len(places) > 1 or len(words[places[0]]) > _LONGEST_ABBREVIATION else []
    return [i for run in runs if _is_phrase(run, words) for i in run]


def _has_other_letters(word: str) -> bool:
    return not word.isupper() and any(map(str.isalpha, word))


def _is_phrase(run: list[int], words: list[str]) -> bool:
    """A list of abbreviations has commas between them."""
    places = [i for i in run if len(words[i]) > 1]
    return len(places) >= _SHORTEST_RUN and any(i + 1 in run for i in places)


@lru_cache(maxsize=2**14)
def _ordinary_case(word: str, lang: str) -> str:
    """As the dictionary has it. A word that it lacks is most likely a name."""
    small = lower(word, lang)
    if not has_dictionary(lang) or len(word) > MAX_LENGTH:
        return small
    listed = _as_listed(small, lang)
    for other in filter(None, (_as_listed(s, lang) for s in with_lost_letters(small, lang))):
        # Dictionaries also have old and Swiss spellings, under the lemma of the usual one.
        if not listed or (
            small[1:] and _is_like_its_lemma(other, lang) > _is_like_its_lemma(listed, lang)
        ):
            listed = other
    if listed:
        is_acronym = word in (exact_lemma(small, lang), exact_lemma(listed, lang))
        return word if is_acronym else listed
    if exact_lemma(word, lang) or len(word) <= _LONGEST_ABBREVIATION:
        return word
    guess = guessed_lemma(small, lang)
    return small if guess and guess[0].islower() else capitalized(small, lang)


def _as_listed(small: str, lang: str) -> str | None:
    title = capitalized(small, lang)
    if lemma := exact_lemma(small, lang):
        return title if lemma[0].isupper() else small
    return title if exact_lemma(title, lang) else None


def _is_like_its_lemma(listed: str, lang: str) -> bool:
    lemma = exact_lemma(listed, lang) or ""
    return lemma.startswith(listed) or (listed.startswith(lemma) and not lemma.isascii())
