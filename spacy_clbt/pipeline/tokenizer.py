"""spaCy's tokenizer for a language, brought nearer to UD's tokens."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy import Language, registry
from spacy.attrs import ORTH
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex

from ..segment.facts import language_facts

STOCK_TOKENIZER = "spacy.Tokenizer.v1"
TOKENIZER = "spacy_clbt.tokenizer.v1"
WHITESPACE_TOKENIZER = "spacy_clbt.whitespace_tokenizer.v1"


class ComposingTokenizer(Tokenizer):
    """Splits decomposed text where it would split the same text in NFC."""

    def __call__(self, text: str) -> Doc:
        if unicodedata.is_normalized("NFC", text):
            return super().__call__(text)
        # Each cluster composes by itself, so the ends of the clusters are common to both texts.
        places, composed, length, end = {0: 0}, [], 0, 0
        for cluster in _clusters(text):
            composed.append(unicodedata.normalize("NFC", cluster))
            length, end = length + len(composed[-1]), end + len(cluster)
            places[length] = end
        words, spaces, norms, start = [], [], [], 0
        for token in super().__call__("".join(composed)):
            if (end := places.get(token.idx + len(token), 0)) > start:
                spaces.append(bool(token.whitespace_) and text[end] == " ")
                words.append(text[start:end])
                norms.append(token.norm_)
                start = end + spaces[-1]
        if start < len(text):
            words, spaces = [*words, text[start:]], [*spaces, False]
        doc = Doc(self.vocab, words, spaces)
        for token, norm in zip(doc, norms, strict=False):
            token.norm_ = norm
        return doc


def unsplit_cases(contractions: Iterable[str]) -> dict[str, list[dict[int, str]]]:
    """Special cases that keep each contraction one token, as spaCy's Catalan `del` is not."""
    forms = (form.replace("'", apostrophe) for form in contractions for apostrophe in "'’")
    spelled = (spell(form) for form in forms for spell in (str, str.capitalize, str.upper))
    return {form: [{ORTH: form}] for form in spelled}


@registry.tokenizers(TOKENIZER)
def ud_tokenizer(lang: str | None = None) -> Callable[[Language], Any]:
    """`lang` names the facts to use, where it is not the pipeline's language."""

    def create(nlp: Language) -> Any:
        stock = nlp.default_config["nlp"]["tokenizer"]
        if stock["@tokenizers"] != STOCK_TOKENIZER:
            return registry.resolve({"tokenizer": stock})["tokenizer"](nlp)
        return rule_tokenizer(nlp, lang or nlp.lang or "xx")

    return create


def rule_tokenizer(nlp: Language, lang: str) -> Tokenizer:
    facts, defaults = language_facts(lang), nlp.Defaults
    own, cases = facts.tokens, defaults.tokenizer_exceptions or {}
    rules = {k: v for k, v in cases.items() if not (own.dropped and own.dropped.fullmatch(k))}
    unsplit = re.compile(f"(?i)(?:{'|'.join(own.unsplit)})$")
    prefixes = [*(rf"(?i:{pattern})(?=\w)" for pattern in own.proclitics), *own.prefixes]
    return ComposingTokenizer(
        nlp.vocab,
        rules=rules | unsplit_cases(facts.contractions),
        prefix_search=compile_prefix_regex([*prefixes, *(defaults.prefixes or ())]).search,
        suffix_search=compile_suffix_regex([*own.suffixes, *(defaults.suffixes or ())]).search,
        infix_finditer=compile_infix_regex([*own.infixes, *(defaults.infixes or ())]).finditer,
        token_match=unsplit.match if own.unsplit else defaults.token_match,
        url_match=defaults.url_match,
    )


@registry.tokenizers(WHITESPACE_TOKENIZER)
def whitespace_tokenizer() -> Callable[[Language], Tokenizer]:
    """For text that comes tokenised."""
    return lambda nlp: Tokenizer(nlp.vocab)


def _clusters(text: str) -> Iterator[str]:
    """The shortest parts of a text whose compositions, joined, are its composition."""
    start = 0
    for i in range(1, len(text)):
        if text[i].isascii() or not (unicodedata.combining(text[i]) or _composes(text, start, i)):
            yield text[start:i]
            start = i
    yield text[start:]


def _composes(text: str, start: int, i: int) -> bool:
    """Hangul letters and some Indic vowel signs compose although they are not combining marks."""
    last = unicodedata.normalize("NFC", text[start:i])[-1]
    return len(unicodedata.normalize("NFC", last + text[i])) == 1
