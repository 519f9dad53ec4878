"""The `clbt_segmenter` component."""

from spacy.pipeline import Pipe
from spacy.tokens import Doc

from ..errors import ClbtError
from ..lang import language_facts
from .sentences import set_sentence_starts
from .storage import store_sentences
from .words import sentences_of


class Segmenter(Pipe):
    """Finds sentences and syntactic words. It keeps the boundaries and words that a Doc has."""

    def __init__(self, name: str, lang: str, max_length: int) -> None:
        if max_length < 1:
            raise ClbtError(f"{name} has max_length = {max_length}, but it must be at least 1.")
        self.name, self.max_length, self.facts = name, max_length, language_facts(lang)

    def __call__(self, doc: Doc) -> Doc:
        set_sentence_starts(doc, self.max_length)
        store_sentences(doc, sentences_of(doc, self.facts))
        return doc
