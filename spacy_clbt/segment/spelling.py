"""The plain spelling, which the segmenter, the encoder and the lemmatiser read.

A Doc keeps the user's. The facts are in `spelling.toml`.
"""

import tomllib
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any, NamedTuple

import cyrtranslit
import numpy as np
import regex
from numpy.typing import NDArray

_FACTS = tomllib.loads((files(__package__) / "spelling.toml").read_text(encoding="utf-8"))
# Soft hyphens, and marks of direction and of where a line may break. Joiners belong to a spelling.
_INVISIBLE = regex.compile(r"[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
# Ligatures, and letters and digits in another width, font or place in the word.
_TYPOGRAPHIC = regex.compile(
    r"[\u0132\u0133\u01c4-\u01cc\ufb00-\ufdf4\ufe80-\ufefc０-９Ａ-Ｚａ-ｚ\U0001d400-\U0001d7ff]"
    r"|[\uff66-\uff9d][\uff9e\uff9f]?"
)
_CLUSTER, _CYRILLIC = regex.compile(r"\X"), regex.compile(r"\p{Cyrillic}")

_Replace = Callable[[regex.Match[str]], str]


class PlainText(NamedTuple):
    text: str
    origins: NDArray[np.int64]  # for each offset in it, its end too, that in the user's text


def plain_text(text: str, lang: str) -> PlainText:
    """Running text keeps its invisible characters, as some of them tell where words end."""
    plain = PlainText(text, np.arange(len(text) + 1))
    if text.isascii():
        return plain
    plain = _replaced(plain, _TYPOGRAPHIC, _compatible)
    if not unicodedata.is_normalized("NFC", plain.text):
        plain = _replaced(plain, _CLUSTER, lambda found: unicodedata.normalize("NFC", found[0]))
    for pattern, replace in _folds(lang):
        plain = _replaced(plain, pattern, replace)
    return plain


@lru_cache(maxsize=2**15)
def plain_word(form: str, lang: str) -> str:
    if form.isascii():
        return form
    plain = unicodedata.normalize("NFC", _TYPOGRAPHIC.sub(_compatible, _INVISIBLE.sub("", form)))
    for pattern, replace in _folds(lang):
        plain = pattern.sub(replace, plain)
    return plain.strip() or form


def in_plain_script(lemma: str, lang: str) -> str:
    return plain_word(lemma, lang) if lang in _FACTS["serbian_cyrillic"] else lemma


def in_script_of(form: str, lemma: str, lang: str) -> str:
    """A lemma of the plain spelling, in the script in which the user wrote the form."""
    if lang not in _FACTS["serbian_cyrillic"] or not _CYRILLIC.search(form):
        return lemma
    # As far as they agree, the form tells нј from њ, and shows a stem that is in Latin letters.
    written, done = "", 0
    for letter in plain_word(form, "xx"):
        latin = _in_latin(letter).lower()
        if not lemma[done:].lower().startswith(latin):
            break
        written += letter.upper() if lemma[done].isupper() else letter.lower()
        done += len(latin)
    return written + cyrtranslit.to_cyrillic(lemma[done:], "sr")


def lower(text: str, lang: str) -> str:
    """Python would make two characters of İ."""
    dotless = text.replace("I", "ı") if lang in _FACTS["dotless_i"] else text
    return dotless.replace("İ", "i").lower()


def capitalized(text: str, lang: str) -> str:
    is_dotted = text[:1] == "i" and lang in _FACTS["dotless_i"]
    return ("İ" if is_dotted else text[:1].title()) + text[1:]


def with_lost_letters(small: str, lang: str) -> Iterator[str]:
    """The other words that look like this one in capitals, as Straße looks like Strasse."""
    for plain, lost in _FACTS["lost_in_capitals"].get(lang, {}).items():
        yield from (
            small[: at.start()] + lost + small[at.end() :] for at in regex.finditer(plain, small)
        )


@cache
def _folds(lang: str) -> list[tuple[regex.Pattern[str], _Replace]]:
    own = (f for f in _FACTS["folds"] if lang in f.get("only", [lang]))
    folds = [_compiled(fold) for fold in own if lang not in fold.get("but", ())]
    return folds + [(_CYRILLIC, _transliterated)] * (lang in _FACTS["serbian_cyrillic"])


def _compiled(fold: dict[str, Any]) -> tuple[regex.Pattern[str], _Replace]:
    letters = fold.get("letters", {})
    pattern = regex.compile(fold.get("pattern") or f"[{''.join(letters)}]")
    return pattern, lambda found: letters.get(found[0], "")


def _compatible(found: regex.Match[str]) -> str:
    """A few ligatures stand for a phrase, or for a mark over a space."""
    plain = unicodedata.normalize("NFKC", found[0])
    return found[0] if " " in plain else plain


_in_latin = cache(partial(cyrtranslit.to_latin, lang_code="sr"))


def _transliterated(found: regex.Match[str]) -> str:
    """Љ is Lj, but LJ among capitals."""
    around = found.string[max(found.start() - 1, 0) : found.end() + 1]
    among_capitals = around.isupper() and sum(map(str.isalpha, around)) > 1
    return _in_latin(found[0]).upper() if among_capitals else _in_latin(found[0])


def _replaced(plain: PlainText, pattern: regex.Pattern[str], replace: _Replace) -> PlainText:
    """A deleted mark so stays with the letter before it."""
    copies = np.ones(len(plain.origins), np.int64)  # of each origin

    def noted(found: regex.Match[str]) -> str:
        if len(new := replace(found)) != len(found[0]):
            copies[slice(*found.span())] = 0
            copies[found.start()] = len(new)
        return new

    text = pattern.sub(noted, plain.text)
    return PlainText(text, plain.origins.repeat(copies))
