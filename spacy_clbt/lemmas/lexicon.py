"""A language's words with their tags and lemmas: what a lemmatiser learns from."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..segment.facts import language_facts
from ..segment.spelling import in_plain_script, lower, plain_word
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


def tagged_words(words: Analysis) -> Iterator[TaggedWord]:
    is_first = True
    for form, upos, feats in zip(words.form, words.upos, words.feats, strict=True):
        yield TaggedWord(form, upos or "", feats or "", is_first)
        is_first = is_first and upos == "PUNCT"


def write_lexicon(treebank: Iterable[Analysis]) -> str:
    """One line for each entry. It stays text until a language needs it."""
    counts: Counter[tuple[str, ...]] = Counter()
    for words in (sentence.words for sentence in treebank):
        for word, lemma in zip(tagged_words(words), words.lemma, strict=True):
            if lemma and "Typo=Yes" not in word.feats:
                is_lower = word.is_first and lemma.islower()
                form = lower(word.form, words.lang or "xx") if is_lower else word.form
                counts[word.upos, word.feats, form, lemma] += 1
    return "".join("\t".join([*entry, f"{times}\n"]) for entry, times in sorted(counts.items()))


def read_lexicon(text: str, lang: str) -> list[Entry]:
    """With the forms in their plain spelling. Lemmas keep their notation."""
    rows = (line.split("\t") for line in text.split("\n")[:-1])
    return [
        Entry(plain_word(form, lang), upos, feats, in_plain_script(lemma, lang), int(times))
        for upos, feats, form, lemma, times in rows
    ]


def paradigms(lang: str) -> Iterator[Entry]:
    """A language that has no treebank may have a few among its facts."""
    for upos, lemmas in language_facts(lang).lemmas.items():
        for lemma, forms in lemmas.items():
            yield from (Entry(form, upos, "", lemma, 1) for form in forms.split())
