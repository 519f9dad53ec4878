"""LEMMA, from a dictionary and the tags. A given lemma is kept."""

from dataclasses import replace

from ...decode.arcs import Decoding
from ...segment.dictionary import find_lemma
from ...ud import Analysis, as_column
from .base import Head


class Lemmas(Head):
    def label(self, words: Analysis, choice: None, decoding: Decoding) -> Analysis:
        lemmas = [
            given or as_column(find_lemma(form, upos, decoding.lang or "xx"))
            for given, form, upos in zip(words.lemma, words.form, words.upos, strict=True)
        ]
        return replace(words, lemma=lemmas)


HEAD = Lemmas
