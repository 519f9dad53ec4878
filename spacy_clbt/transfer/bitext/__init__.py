"""Reading sentences and their translations, and checking that they belong together."""

from typing import NamedTuple

Sides = tuple[str, str]  # a sentence and its translation


class Languages(NamedTuple):
    """The codes of the two sides."""

    source: str
    target: str
