"""Lemmas as a reader writes them, with none of a treebank's or a dictionary's own notation."""

import re

from ..segment.spelling import plain_word

_ALTERNATIVES, _HOMONYM = re.compile(r"(?<=\w)[|/]\w.*"), re.compile(r"(?<=[^\W\d])[¹²³⁴]$")
_MARKS = re.compile("[#~$_|/¹²³⁴]")


def plain_lemma(form: str, lemma: str, upos: str | None, lang: str) -> str:
    """It is in the plain spelling too, so no lemma has vowel marks that another one lacks."""
    if upos == "PUNCT":
        return form
    if _MARKS.search(lemma) and not _MARKS.search(form):
        unmarked = re.sub("[#~$]", "", _HOMONYM.sub("", _ALTERNATIVES.sub("", lemma)))
        lemma = _joined(form, list(filter(None, unmarked.split("_"))) or [form], upos)
    return plain_word(lemma, lang)


def _joined(form: str, parts: list[str], upos: str | None) -> str:
    """Dutch has `goed_keuren`, also for `keurt`, and `vrouw_wijding` for `vrouwenwijding`."""
    first, last, small = "".join(parts[:-1]), parts[-1], form.lower()
    if not first or "." in form or (form.isupper() and parts[2:]):  # An abbreviation is spelt out.
        return " ".join(parts)
    if upos in ("VERB", "AUX"):
        return first + last if first.lower()[:-1] in small[: len(first)] else last
    start = small.find(last[:2].lower(), max(len(first) - 2, 1))
    return first[0] + form[1:start] + last if start > 0 else first + last
