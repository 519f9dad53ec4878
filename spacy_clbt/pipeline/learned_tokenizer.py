"""The tokenizer that asks the network of its pipeline's `clbt_segmenter`."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any

from spacy import Language, registry
from spacy.attrs import NORM, ORTH, intify_attrs
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..errors import warn
from ..process import collector_paused
from ..segment.facts import language_facts
from ..segment.languages import MULTILINGUAL
from .doc.language import give_language
from .tokenizer import rule_tokenizer, unsplit_cases

LEARNED_TOKENIZER = "spacy_clbt.learned_tokenizer.v1"
# A special case may replace up to so many of the network's tokens.
_LONGEST_CASE = 6
_Span = tuple[int, int]
_Rules = dict[str, Any]


class LearnedTokenizer(Tokenizer):
    """Special cases overrule the network. In a pipeline that has no network, rules split."""

    nlp: Language
    lang: str

    @collector_paused()
    def __call__(self, text: str, lang: str | None = None) -> Doc:
        """In an `xx` pipeline, `lang` names the text's language, which is otherwise found."""
        if not (segmenter := self._segmenter()):
            return self._by_rules(text)
        if self.prefix_search or self.suffix_search or self.infix_finditer or self.token_match:
            warn(
                f"{LEARNED_TOKENIZER} obeys special cases, but no prefix, suffix or infix pattern."
            )
        is_given, lang = bool(lang and segmenter.languages), segmenter.language_of(text, lang)
        found, norms = segmenter.in_language(lang).finder(text), dict[int, str]()
        if found.is_guess:
            warn(
                "This script has no spaces and no treebank has taught it, so its words are a guess."
            )
        spans = found.spans
        if rules := self._rules_in(lang):
            spans = [span for span, _ in _with_cases(rules, text, spans, norms)]
        doc = Doc(self.vocab, *_words_and_spaces(text, spans))
        for token in doc if norms else ():
            token.norm_ = norms.get(token.idx, token.norm_)
        starts = {start for start, _ in spans}
        words = [word for word in found.words if word in starts]
        segmenter.found[doc] = lang, found._replace(words=words)
        if is_given:
            give_language(doc, lang)
        return doc

    def explain(self, text: str) -> list[tuple[str, str]]:
        """Each token that is not whitespace, after what decided it."""
        if not (segmenter := self._segmenter()):
            return self._by_rules.explain(text)
        spans = segmenter.in_language(lang := segmenter.language_of(text)).finder(text).spans
        found = _with_cases(self._rules_in(lang), text, spans, {})
        return [(f"SPECIAL-{n}" if n else "NETWORK", text[slice(*span)]) for span, n in found]

    def __reduce__(self) -> Any:
        return type(self), (self.vocab, self.rules), {"nlp": self.nlp, "lang": self.lang}

    def _segmenter(self) -> Any:
        return next(
            (pipe for _, pipe in self.nlp.components if getattr(pipe, "finder", None)), None
        )

    @cached_property
    def _by_rules(self) -> Tokenizer:
        tokenizer = rule_tokenizer(self.nlp, self.lang)
        tokenizer.rules = (tokenizer.rules or {}) | (self.rules or {})
        return tokenizer

    def _rules_in(self, lang: str) -> _Rules:
        if self.lang != MULTILINGUAL:
            return self.rules or {}
        return _contractions(lang) | (self.rules or {})


@cache
def _contractions(lang: str) -> _Rules:
    return unsplit_cases(language_facts(lang).contractions)


def _with_cases(
    rules: _Rules, text: str, spans: list[_Span], norms: dict[int, str]
) -> Iterator[tuple[_Span, int]]:
    """Each span with its number in its special case, or 0."""
    done = 0
    while done < len(spans):
        start, case, size = spans[done][0], None, 1
        for i in range(done, min(done + _LONGEST_CASE, len(spans))):
            if longer := rules.get(text[start : spans[i][1]]):
                case, size = longer, i - done + 1
            if text[spans[i][1] : spans[i][1] + 1].isspace():
                break
        for number, attributes in enumerate(map(intify_attrs, case or ()), 1):
            if NORM in attributes:
                norms[start] = attributes[NORM]
            yield (start, start := start + len(attributes[ORTH])), number
        if not case:
            yield spans[done], 0
        done += size


@registry.tokenizers(LEARNED_TOKENIZER)
def learned_tokenizer(lang: str | None = None) -> Callable[[Language], Tokenizer]:
    """`lang` names the facts to use, where it is not the pipeline's language."""

    def create(nlp: Language) -> Tokenizer:
        code = lang or nlp.lang or "xx"
        tokenizer = LearnedTokenizer(nlp.vocab, unsplit_cases(language_facts(code).contractions))
        tokenizer.nlp, tokenizer.lang = nlp, code
        return tokenizer

    return create


def _words_and_spaces(text: str, spans: list[_Span]) -> tuple[list[str], list[bool]]:
    """As spaCy has it, one space goes with the token before it, and other whitespace is a token."""
    words, spaces, done = [], [], 0
    for start, end in [*spans, (len(text), len(text))]:
        if done < start:
            words.append(text[done:start])
            spaces.append(False)
        if start < end:
            words.append(text[start:end])
            spaces.append(text[end : end + 1] == " ")
            done = end + spaces[-1]
    return words, spaces
