"""Reading sentences and their translations, and checking that they belong together."""

from functools import lru_cache
from typing import NamedTuple

import langcodes

Sides = tuple[str, str]  # a sentence and its translation

# The registry of tags keeps these apart, but text in one is often labelled as the other.
_SYNONYMS = {"no": "nb"}


class Languages(NamedTuple):
    """The codes of the two sides."""

    source: str
    target: str


class Match(NamedTuple):
    distance: int  # 0 for the same script and region
    side: int  # 0 for the source and 1 for the target


@lru_cache(maxsize=1024)
def match_tag(tag: str, languages: Languages) -> Match | None:
    """The nearer of the sides that are in the language of a tag such as `pt-BR`, in any script."""
    sides = (side for side, code in enumerate(languages) if language_of(code) == language_of(tag))
    return min((Match(_distance(languages[side], tag), side) for side in sides), default=None)


def language_of(tag: str) -> str:
    """The shortest code of a tag's language: `es` for `spa` and for `es-MX`."""
    try:
        code = langcodes.Language.get(tag).prefer_macrolanguage().language or tag
    except ValueError:
        code = tag.lower()
    return _SYNONYMS.get(code, code)


def _distance(wanted: str, found: str) -> int:
    try:
        return langcodes.tag_distance(wanted, found)
    except ValueError:  # The two are spelled alike, but are not standard tags.
        return 0
