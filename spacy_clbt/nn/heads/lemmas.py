"""LEMMA, from the tags and features before it. It has no weights, and keeps a given lemma."""

from collections.abc import Sequence

from ...decode.arcs import Decoding
from ...decode.conventions import OWN, Conventions
from ...lemmas.lemmatizer import lemmatizer_for
from ...lemmas.lexicon import tagged_words, write_lexicon
from ...ud import Analysis, as_column
from .base import Head


class Lemmas(Head):
    @classmethod
    def conventions(cls, treebank: Sequence[Analysis]) -> Conventions:
        return Conventions(lexicon=write_lexicon(treebank))

    def label(self, words: Analysis, choice: None, decoding: Decoding) -> Analysis:
        if not decoding.lemmatize:
            return words
        lang, known = decoding.lang or "xx", self.labels.conventions
        general, own = (known[key].plain_lexicon if key in known else "" for key in (lang, OWN))
        lemmatize = lemmatizer_for(general, lang, own).lemma
        # A multilingual parser fills the column in every language, at worst with the form.
        fill = bool(self.labels.languages)
        lemmas = [
            given or as_column(lemmatize(word) or (word.form if fill else None))
            for given, word in zip(words.lemma, tagged_words(words), strict=True)
        ]
        return words.but(lemma=lemmas)


HEAD = Lemmas
