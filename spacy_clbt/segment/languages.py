"""Language codes: checking them, and what spaCy and the registry know of their languages."""

import re

import langcodes
from spacy import Vocab
from spacy.util import get_lang_class
from spacy.vocab import create_vocab

from ..errors import ClbtError

MULTILINGUAL = "xx"
# After a code or a pipeline's name, for the small size.
SMALL = "_sm"
# UD calls Norwegian `no`, and most of it is written in Bokmål. Filipino is standard Tagalog.
_WRITTEN_AS = {"no": "nb", "nor": "nb", "fil": "tl", "tgl": "tl"}
# Their treebanks are of one written standard, which the code of the macrolanguage means too.
_STANDARDS = {"bua": "bxr", "kv": "kpv"}
# Dari is parsed as Persian, but has parallel text of its own to learn from.
_OWN_TEXT = ("prs",)
# The two-letter codes that have been withdrawn.
_WITHDRAWN = ("in", "iw", "ji", "jw", "mo", "sh")


def standard_code(code: str) -> str | None:
    """As pipelines spell it: es for spa, and pt_br for pt-BR. None if it is no language."""
    if code == MULTILINGUAL:
        return code
    lang, *rest = code.lower().replace("-", "_").split("_")
    if not (langcodes.tag_is_valid(code) and len(lang) in (2, 3)) or lang == "und":
        return None
    lang = _WRITTEN_AS.get(lang, lang)
    if (known := spacy_code(lang)) != MULTILINGUAL:
        lang = known
    elif len(lang) == 3 or lang in _WITHDRAWN:
        lang = langcodes.get(lang).prefer_macrolanguage().language or lang
    return "_".join([_STANDARDS.get(lang, lang), *rest])


def usual_code(code: str) -> str:
    """The standard one, or the user's own for a language that has none."""
    spacy_code(code)  # This refuses what is no code at all.
    return code if code in _OWN_TEXT else standard_code(code) or code


def known_code(given: str) -> str:
    """The code under which the facts about a language are found: pt for pt-BR and Portuguese."""
    if not (code := standard_code(given) or code_named(given)):
        raise ClbtError(f"{given!r} is not a language code. `clbt languages` lists the codes.")
    return code.partition("_")[0]


def language_name(code: str) -> str:
    return "any language" if code == MULTILINGUAL else langcodes.get(code, False).display_name()


def code_named(name: str) -> str | None:
    """The code of a language from its name, in English or in any other language."""
    try:
        return standard_code(str(langcodes.find(name)))
    except LookupError:
        return None


def spacy_code(code: str) -> str:
    """The code of spaCy's class for the language, which is xx if it has none."""
    if not re.fullmatch(r"[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*", code):
        raise ClbtError(f"{code!r} is not a language code, such as gl or pcm.")
    try:
        return get_lang_class(re.split("[-_]", code.lower())[0]).lang or "xx"
    except (ImportError, AttributeError):
        return "xx"


def listed_abbreviations(code: str) -> frozenset[str]:
    """Those that spaCy's rules for the language know, each with its full stop."""
    cases = get_lang_class(spacy_code(code)).Defaults.tokenizer_exceptions or {}
    parts = (part for case, tokens in cases.items() if len(tokens) == 1 for part in case.split())
    return frozenset(part for part in parts if part.endswith(".") and part[0].isalpha())


def vocab_for(code: str) -> Vocab:
    language = get_lang_class(spacy_code(code))
    return create_vocab(language.lang, language.Defaults)
