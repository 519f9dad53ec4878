"""Lemmas from simplemma, which reads a language's dictionary when it is first asked."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from os.path import commonprefix
from types import SimpleNamespace

import simplemma
from marisa_trie import BinaryTrie
from simplemma import strategies
from simplemma.strategies.dictionaries import frontcode
from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamMap

from ..files.cache import cached
from .spelling import lower

# Codes under which simplemma has a language that spaCy and UD call otherwise.
_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs", "no": "nb"}
# simplemma drew these two from treebanks that forbid commercial use.
_NON_COMMERCIAL = ("grc", "la")
_OWN_LEMMA = frozenset(("PROPN", "NUM", "PUNCT", "SYM", "X"))
_UNINFLECTED = frozenset(("ADP", "ADV", "CCONJ", "SCONJ", "INTJ"))
# No word is longer, and simplemma would search the whole length of a URL for affixes.
MAX_LENGTH = 60
_APART = b"\xff"  # It is in no UTF-8.


class _Dictionary:
    """Each key of its trie is a form, and how to turn that into its lemma.

    simplemma's own takes up to 45 MiB and is slower. Its trie has no checksum, and is slow to make.
    """

    def __init__(self, code: str) -> None:
        """Raises ValueError for a language that has none."""
        name = f"{code}-{simplemma.__version__}.trie"
        self._stored = cached("dictionaries", name, partial(_packed, code))
        self._trie = BinaryTrie().map(self._stored)

    def get(self, form: str, default: str | None = None) -> str | None:
        start = form.encode(errors="ignore") + _APART
        for key in self._trie.keys(start):
            dropped, added = key[len(start)], key[len(start) + 1 :]
            return bytes(start[:-dropped] + added).decode()
        return default

    def __contains__(self, form: str) -> bool:
        return self.get(form) is not None


def _packed(code: str) -> bytes:
    def keys() -> Iterator[bytes]:
        for _, form, lemma in frontcode._iter_records(stream._data, stream._pos):
            form, lemma = (form[::-1], lemma[::-1]) if stream._rev else (form, lemma)
            kept = len(commonprefix([form, lemma]))
            if len(form) < 255:
                yield b"%b%b%c%b" % (form, _APART, len(form + _APART) - kept, lemma[kept:])

    stream = StreamMap(code)
    return bytes(BinaryTrie(keys()).tobytes())


_dictionary = cache(_Dictionary)
_factory = SimpleNamespace(get_dictionary=_dictionary)
_look_up = strategies.DictionaryLookupStrategy(_factory).get_lemma
_guess = strategies.DefaultStrategy(dictionary_factory=_factory).get_lemma


@cache
def has_dictionary(lang: str) -> bool:
    try:
        return lang not in _NON_COMMERCIAL and _dictionary(_CODES.get(lang, lang)) is not None
    except ValueError:
        return False


@lru_cache(maxsize=2**15)
def listed_lemma(form: str, lang: str) -> str | None:
    """The lemma of a form that the dictionary has."""
    return _look_up(form, _CODES.get(lang, lang)) if form and has_dictionary(lang) else None


def exact_lemma(form: str, lang: str) -> str | None:
    """The same, if it has the form with these very capitals."""
    return _dictionary(_CODES.get(lang, lang)).get(form)


def guessed_lemma(form: str, lang: str) -> str | None:
    """Also of a form that it lacks, by its affixes."""
    return _guess(form, _CODES.get(lang, lang)) if len(form) <= MAX_LENGTH else None


def find_lemma(form: str, upos: str | None, lang: str) -> str | None:
    """A word's lemma by the dictionary alone, or None if the language has none."""
    if not has_dictionary(lang):
        return None
    if upos in _OWN_LEMMA or len(form) > MAX_LENGTH:
        return form
    # It knows no parts of speech, so the tag decides how far to trust it. A word that does not
    # inflect may be a variant of a shorter one, or elided as French `d'` is, but no more.
    small = lower(form, lang)
    if upos in _UNINFLECTED:
        listed = lower(listed_lemma(small, lang) or small, lang)
        is_variant = listed[:1] == small[:1] and (len(listed) <= len(small) or small.endswith("'"))
        return listed if is_variant else small
    # Only a noun's capital can belong to its lemma, as in German.
    return guessed_lemma(form if upos == "NOUN" else small, lang) or small
