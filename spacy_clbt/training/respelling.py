"""Sentences as a related language might write them, so that one never seen is parsed better.

Noise in the letters helps transfer to close relatives (Aepli and Sennrich 2022).
"""

import unicodedata
from collections.abc import Sequence
from random import Random

import cyrtranslit
import regex

_CHANGED = 0.35  # of the words
_VOWELS, _ACCENTS = "aeiouy", "\u0300\u0301\u0301\u0308"
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
# The letters of other Slavic languages that Serbian lacks.
_LATIN = dict(zip("йыэъіґў", "jyeaigw", strict=True)) | {"ь": "", "щ": "št", "ѕ": "dz"}
_LATIN |= {"ё": "jo", "ю": "ju", "я": "ja", "ї": "ji", "є": "je", "ѓ": "gj", "ќ": "kj"}
_TO_LATIN = str.maketrans(_LATIN | {k.upper(): v.title() for k, v in _LATIN.items()})


def can_be_romanized(forms: Sequence[str]) -> bool:
    return any(map(_CYRILLIC.match, forms)) and not any(map(_CYRILLIC.search, romanized(forms)))


def romanized(forms: Sequence[str]) -> list[str]:
    return [cyrtranslit.to_latin(form, "sr").translate(_TO_LATIN) or form for form in forms]


def respelled(forms: Sequence[str], draw: Random) -> list[str]:
    """In some words, a letter gets an accent, becomes another of the sentence, or is left out."""
    letters = [letter for form in forms for letter in form[1:] if letter.isalpha()]

    def changed(form: str) -> str:
        place = draw.randrange(1, len(form))
        options = ["", draw.choice(letters), form[place] + draw.choice(letters)]
        if (vowels := [i for i, own in enumerate(form) if own in _VOWELS]) and draw.random() < 0.7:
            place = draw.choice(vowels)
            options = [draw.choice(_VOWELS), *(form[place] + own for own in _ACCENTS)]
        return unicodedata.normalize("NFC", form[:place] + draw.choice(options) + form[place + 1 :])

    is_open = (len(form) > 1 and form.isalpha() and draw.random() < _CHANGED for form in forms)
    return [changed(form) if own else form for form, own in zip(forms, is_open, strict=True)]
