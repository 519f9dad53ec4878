"""A blank pipeline for any language code, whether spaCy knows it or not."""

import re
from collections.abc import Callable

import spacy
from spacy import registry
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.util import get_lang_class
from spacy.vocab import Vocab, create_vocab

from ..errors import ClbtError

WHITESPACE_TOKENIZER = "spacy_clbt.whitespace_tokenizer.v1"


@registry.tokenizers(WHITESPACE_TOKENIZER)
def whitespace_tokenizer() -> Callable[[Language], Tokenizer]:
    """For text that comes tokenised."""
    return lambda nlp: Tokenizer(nlp.vocab)


def blank_pipeline(code: str, tokenizer: str | None = None, tokenized: bool = False) -> Language:
    """With `tokenized`, a language whose tokenizer is not installed splits at whitespace."""
    if tokenizer and not registry.has("tokenizers", tokenizer):
        known = ", ".join(sorted(registry.tokenizers.get_all()))
        raise ClbtError(f"No tokenizer is registered as {tokenizer!r}. There are: {known}.")
    config = {"nlp": {"tokenizer": {"@tokenizers": tokenizer}}} if tokenizer else {}
    try:
        nlp = spacy.blank(_spacy_code(code), config=config)
        nlp.make_doc("a")  # Some tokenizers load their package on first use.
    except ImportError as error:
        if tokenized and not tokenizer:
            return blank_pipeline(code, WHITESPACE_TOKENIZER)
        raise ClbtError(
            f"spaCy's tokenizer for {code!r} needs a package that is not installed. {error}\n"
            "Or name another with --tokenizer, or bring tokenised text with --tokenized."
        ) from error
    nlp.meta["lang"] = code.lower().replace("-", "_")  # It becomes part of a package's name.
    return nlp


def facts_code(nlp: Language) -> str:
    """The code under which the facts about a pipeline's language are found: es for spa or es_mx."""
    return str(nlp.meta["lang"].partition("_")[0] if nlp.lang == "xx" else nlp.lang)


def vocab_for(code: str) -> Vocab:
    language = get_lang_class(_spacy_code(code))
    return create_vocab(language.lang, language.Defaults)


def _spacy_code(code: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*", code):
        raise ClbtError(f"{code!r} is not a language code, such as gl or pcm.")
    try:
        return get_lang_class(re.split("[-_]", code.lower())[0]).lang or "xx"
    except (ImportError, AttributeError):
        return "xx"
