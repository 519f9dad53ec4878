"""A language's words with their tags and lemmas: what a lemmatiser learns from."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..ud import Analysis


class TaggedWord(NamedTuple):
    form: str
    upos: str
    feats: str
    is_first: bool  # of its sentence, where a capital says nothing


class Entry(NamedTuple):
    form: str
    upos: str
    feats: str
    lemma: str
    times: int


def lower(text: str) -> str:
    """Python would make two characters of the Turkish capital I."""
    return text.replace("İ", "i").lower()


def tagged_words(words: Analysis) -> Iterator[TaggedWord]:
    is_first = True
    for form, upos, feats in zip(words.form, words.upos, words.feats, strict=True):
        yield TaggedWord(unicodedata.normalize("NFC", form), upos or "", feats or "", is_first)
        is_first = is_first and upos == "PUNCT"


def write_lexicon(treebank: Iterable[Analysis]) -> str:
    """One line for each entry. It stays text until a language needs it."""
    counts: Counter[tuple[str, ...]] = Counter()
    for words in (sentence.words for sentence in treebank):
        for word, lemma in zip(tagged_words(words), words.lemma, strict=True):
            if lemma and "Typo=Yes" not in word.feats:
                form = lower(word.form) if word.is_first and lemma.islower() else word.form
                counts[word.upos, word.feats, form, lemma] += 1
    return "".join("\t".join([*entry, f"{times}\n"]) for entry, times in sorted(counts.items()))


def read_lexicon(text: str) -> list[Entry]:
    rows = (line.split("\t") for line in text.split("\n")[:-1])
    return [Entry(form, upos, feats, lemma, int(times)) for upos, feats, form, lemma, times in rows]
