"""`doc._.language` and `doc._.confidence`."""

from collections import Counter

from spacy.tokens import Doc

from ...ud import Analysis
from ...ud.probabilities import mean_probability
from .storage import stored_analyses

_GIVEN = "clbt_language"


def language_of(doc: Doc) -> str | None:
    """That of most of its words, if it was joined from several Docs."""
    sizes = Counter[str | None]()
    for sentence in stored_analyses(doc):
        sizes[sentence.lang] += len(sentence)
    return doc.user_data.get(_GIVEN) or max(sizes, key=sizes.__getitem__, default=None)


def give_language(doc: Doc, lang: str | None) -> None:
    """For `xx` to obey, when it next reads the Doc."""
    doc.user_data[_GIVEN] = lang


def given_language(doc: Doc) -> str | None:
    """By the user, by the Doc's corpus, or by a `# lang` comment."""
    return doc.user_data.get(_GIVEN) or next(filter(None, map(_named, stored_analyses(doc))), None)


def forget_given_language(doc: Doc) -> None:
    doc.user_data.pop(_GIVEN, None)


def confidence_of(doc: Doc) -> float | None:
    return mean_probability(p for own in stored_analyses(doc) for p in own.head_probability)


def _named(sentence: Analysis) -> str | None:
    return sentence.lang or sentence.commented_language
