"""What a language's TOML file can say. Forms and patterns are in lower case."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..errors import ClbtError
from ..files import read_lines
from .spelling import plain_word


def _checked_form(form: str) -> str:
    if form.split() != [form]:
        raise ValueError(f"{form!r} is empty or has a space in it")
    return fold(form)


@lru_cache(maxsize=2**15)
def fold(form: str, lang: str = "xx") -> str:
    """The spelling in which a form is compared with the data."""
    return plain_word(form, lang).lower()


Form = Annotated[str, AfterValidator(_checked_form)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Whole(_Table):
    """A context in which `forms` are single words. All of its conditions must hold."""

    forms: list[Form]
    # Patterns for the neighbouring tokens. Beyond the sentence, they meet the empty string.
    after: re.Pattern[str] | None = None
    before: re.Pattern[str] | None = None
    after_verb: bool = False
    before_verb: bool = False


class Host(_Table):
    """A shape of verb that takes clitics. The templates refer to the groups of `pattern`."""

    pattern: re.Pattern[str]
    form: str = r"\g<0>"
    # What the dictionary must have the form as. It has one lemma a form, maybe a noun's.
    listed_as: Literal["verb", "any word", "nothing"] = "verb"
    # In place of that: what it must have as a verb's infinitive.
    infinitive: str | None = None
    # The shape is that of other words too, so a token that the dictionary has stays whole.
    only_unknown: bool = False
    # A pattern for the first pronoun, if the verb has this shape only before some.
    before: re.Pattern[str] | None = None

    @model_validator(mode="after")
    def _templates_fit(self) -> Self:
        for template in (self.form, self.infinitive or ""):
            try:
                self.pattern.sub(template, "")
            except (re.error, IndexError) as error:
                raise ValueError(f"{template!r} does not fit the pattern: {error}") from None
        return self


class Clitics(_Table):
    pronouns: list[Form] = []
    separator: str = ""
    # Endings that follow the pronouns and belong to the verb, as in Portuguese dar-lhe-ei.
    endings: list[Form] = []
    hosts: list[Host] = []


class WordFacts(_Table):
    """How tokens become syntactic words. This is the part that users can add to."""

    contractions: dict[Form, Annotated[list[Form], Field(min_length=1)]] = {}
    whole: list[Whole] = []
    clitics: Clitics = Clitics()
    # A lemma is a verb if the dictionary inflects it by one of these changes of its ending.
    conjugations: list[tuple[str, str]] = []
    # Words that the tokenizer splits off and UD joins to the word before, as a multiword token.
    enclitics: list[Form] = []
    # Other multiword tokens that the tokenizer splits.
    fused: list[Form] = []

    def extended(self, more: "WordFacts") -> "WordFacts":
        """These facts and `more`, which wins where they differ."""
        ours, theirs = self.clitics, more.clitics
        separator = (theirs if "separator" in theirs.model_fields_set else ours).separator
        return WordFacts(
            contractions=self.contractions | more.contractions,
            whole=more.whole + self.whole,
            clitics=Clitics(
                pronouns=theirs.pronouns + ours.pronouns,
                endings=theirs.endings + ours.endings,
                hosts=theirs.hosts + ours.hosts,
                **({"separator": separator} if separator else {}),
            ),
            conjugations=more.conjugations + self.conjugations,
            enclitics=more.enclitics + self.enclitics,
            fused=more.fused + self.fused,
        )


class TokenFacts(_Table):
    """Patterns that go before spaCy's own, where UD's tokens differ from spaCy's."""

    prefixes: list[str] = []
    suffixes: list[str] = []
    infixes: list[str] = []
    # What is never split. These replace spaCy's `token_match`, and ignore case.
    unsplit: list[str] = []
    # Words that end in a hyphen or an apostrophe, with no space before the next. They ignore case.
    proclitics: list[str] = []
    # Words that start with one, and end the word before unless another of them follows.
    enclitics: list[str] = []
    # Words that a treebank also has as a contraction with no apostrophe. No network splits them.
    plain_words: list[Form] = []
    # spaCy's special cases that are dropped.
    dropped: re.Pattern[str] | None = None


class LanguageFacts(WordFacts):
    tokens: TokenFacts = TokenFacts()
    # Those of several words, which are parsed as `fixed` while no treebank has taught otherwise.
    prepositions: list[str] = []
    # Paradigms to learn lemmas from, by UPOS and lemma: the forms, with spaces between them.
    lemmas: dict[str, dict[str, str]] = {}


@cache
def language_facts(code: str) -> LanguageFacts:
    """What is known about a language, which for most is nothing."""
    for path in files(__package__).iterdir():
        if path.name == f"{code}.toml":
            return LanguageFacts(**tomllib.loads(path.read_text(encoding="utf-8")))
    return LanguageFacts()


def read_word_facts(path: Path) -> WordFacts:
    try:
        return WordFacts(**tomllib.loads("".join(read_lines(path))))
    except tomllib.TOMLDecodeError as error:
        raise ClbtError(f"{path} is not TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ClbtError(f"{path}, at {place}: {first['msg']}.") from None
