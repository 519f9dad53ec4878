"""A pipeline that only segments, for any language code, whether spaCy knows it or not."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import spacy
from spacy import Language, registry
from spacy.util import get_lang_class
from spacy.vocab import Vocab, create_vocab

from ..errors import ClbtError
from ..files import given_words
from ..segment.truecasing import plain_words
from .components.segmenter import Segmenter, segmenter_of
from .doc.storage import content_tokens
from .doc.words import split_words
from .learned_tokenizer import LEARNED_TOKENIZER
from .tokenizer import STOCK_TOKENIZER, TOKENIZER, WHITESPACE_TOKENIZER

# Characters. A longer line is no sentence, and aligning it would take quadratic memory.
MAX_LINE = 5000


class MissingTokenizerError(ClbtError):
    """spaCy's tokenizer for a language needs a package that is not installed."""


def blank_pipeline(
    code: str, tokenizer: str | None = None, tokenized: bool = False, words: Path | None = None
) -> Language:
    """With `tokenized`, a language whose tokenizer is not installed splits at whitespace.

    `words` is a file with more rules for syntactic words.
    """
    check_tokenizer(tokenizer)
    known_as, name = spacy_code(code), code.lower().replace("-", "_")
    stock = get_lang_class(known_as).default_config["nlp"]["tokenizer"]
    settings: dict[str, Any] = {"@tokenizers": tokenizer}
    if tokenizer == LEARNED_TOKENIZER:
        settings["lang"] = _facts_code(known_as, name)
    if tokenizer in (None, TOKENIZER):
        # A language with a tokenizer of its own, such as Japanese, keeps that and its settings.
        ours = {"@tokenizers": TOKENIZER, "lang": _facts_code(known_as, name)}
        settings = ours if stock["@tokenizers"] == STOCK_TOKENIZER else stock
    try:
        nlp = spacy.blank(known_as, config={"nlp": {"tokenizer": settings}})
        if tokenizer != LEARNED_TOKENIZER:
            nlp.make_doc("a")  # Some tokenizers load their package on first use.
    except ImportError as error:
        if tokenized and not tokenizer:
            return blank_pipeline(code, WHITESPACE_TOKENIZER, words=words)
        raise MissingTokenizerError(
            f"spaCy's tokenizer for {code!r} needs a package that is not installed. {error}\n"
            f"Or name another, such as --tokenizer {LEARNED_TOKENIZER}, "
            "or bring tokenised text with --tokenized."
        ) from error
    nlp.meta["lang"] = name  # It becomes part of a package's name.
    segmenter = nlp.add_pipe("clbt_segmenter", config={"lang": facts_code(nlp)})
    if words:
        cast(Segmenter, segmenter).add_words(words, nlp)
    return nlp


def check_tokenizer(name: str | None) -> None:
    if name and not registry.has("tokenizers", name):
        known = ", ".join(sorted(registry.tokenizers.get_all()))
        raise ClbtError(f"No tokenizer is registered as {name!r}. There are: {known}.")


def facts_code(nlp: Language) -> str:
    """The code under which the facts about a pipeline's language are found: es for spa or es_mx."""
    return _facts_code(nlp.lang or "xx", nlp.meta["lang"])


def listed_abbreviations(code: str) -> frozenset[str]:
    """Those that spaCy's rules for the language know, each with its full stop."""
    cases = get_lang_class(spacy_code(code)).Defaults.tokenizer_exceptions or {}
    parts = (part for case, tokens in cases.items() if len(tokens) == 1 for part in case.split())
    return frozenset(part for part in parts if part.endswith(".") and part[0].isalpha())


def vocab_for(code: str) -> Vocab:
    language = get_lang_class(spacy_code(code))
    return create_vocab(language.lang, language.Defaults)


def spacy_code(code: str) -> str:
    """The code of spaCy's class for the language, which is xx if it has none."""
    if not re.fullmatch(r"[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*", code):
        raise ClbtError(f"{code!r} is not a language code, such as gl or pcm.")
    try:
        return get_lang_class(re.split("[-_]", code.lower())[0]).lang or "xx"
    except (ImportError, AttributeError):
        return "xx"


def word_splitter(nlp: Language, tokenized: bool) -> Callable[[str], list[str]]:
    """Split a line into words just as the pipeline will, in the spelling that its networks read."""
    segmenter, lang = segmenter_of(nlp), facts_code(nlp)
    if tokenized:
        return lambda line: plain_words(given_words(line), lang)
    splitter = segmenter.splitter if segmenter else None

    def split(line: str) -> list[str]:
        with nlp.memory_zone():
            if not (tokens := content_tokens((doc := nlp.make_doc(line))[:])):
                return []
            found = segmenter.boundaries(doc) if segmenter else None
            return plain_words(split_words(tokens, splitter, found).analysis.form, lang)

    return split


def _facts_code(known_as: str, name: str) -> str:
    return name.partition("_")[0] if known_as == "xx" else known_as
