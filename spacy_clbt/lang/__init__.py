"""Facts about languages, as data."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class LanguageFacts:
    # Tokens that stand for several syntactic words, in lower case.
    contractions: Mapping[str, list[str]] = field(default_factory=dict)
    # Words that spaCy splits off and that UD joins to the word before as a multiword token.
    enclitics: list[str] = field(default_factory=list)
    # Other multiword tokens that spaCy splits, in lower case.
    fused: list[str] = field(default_factory=list)


@cache
def language_facts(code: str) -> LanguageFacts:
    """What is known about a language, which for most is nothing."""
    for path in files(__name__).iterdir():
        if path.name == f"{code}.toml":
            return LanguageFacts(**tomllib.loads(path.read_text(encoding="utf-8")))
    return LanguageFacts()
