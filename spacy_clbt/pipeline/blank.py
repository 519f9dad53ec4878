"""A pipeline that only segments, for any language code, whether spaCy knows it or not."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import spacy
from spacy import Language, registry
from spacy.util import get_lang_class

from ..errors import ClbtError
from ..files.reading import given_words
from ..nn.pieces import InLanguage
from ..segment.languages import spacy_code
from ..segment.truecasing import plain_words
from .components.segmenter import Segmenter, segmenter_of
from .doc.storage import content_tokens
from .doc.words import split_words
from .learned_tokenizer import LEARNED_TOKENIZER
from .tokenizer import STOCK_TOKENIZER, TOKENIZER, WHITESPACE_TOKENIZER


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
    settings: dict[str, Any] = {"@tokenizers": tokenizer or TOKENIZER}
    if tokenizer in (None, TOKENIZER) and stock["@tokenizers"] != STOCK_TOKENIZER:
        # A language with a tokenizer of its own, such as Japanese, keeps that and its settings.
        settings = stock
    elif tokenizer in (None, TOKENIZER, LEARNED_TOKENIZER):
        settings["lang"] = _facts_code(known_as, name)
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


def word_splitter(nlp: Language, tokenized: bool) -> Callable[[str], list[str]]:
    """Split a line into words just as the pipeline will, as its networks read them."""
    segmenter, lang = segmenter_of(nlp), facts_code(nlp)
    if tokenized:
        return lambda line: InLanguage(plain_words(given_words(line), lang), lang)
    splitter = segmenter.splitter if segmenter else None

    def split(line: str) -> list[str]:
        with nlp.memory_zone():
            if not (tokens := content_tokens((doc := nlp.make_doc(line))[:])):
                return []
            found = segmenter.boundaries(doc) if segmenter else None
            words = split_words(tokens, splitter, found).analysis.form
            return InLanguage(plain_words(words, lang), lang)

    return split


def _facts_code(known_as: str, name: str) -> str:
    return name.partition("_")[0] if known_as == "xx" else known_as
