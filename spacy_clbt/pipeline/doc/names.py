"""The names of `NE=` in MISC, as spans of a Doc."""

from collections.abc import Iterable

from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ...ud.name_tags import names_in
from .storage import Sentence

NAMES = "names"


def write_names(doc: Doc, sentences: Iterable[Sentence], as_entities: bool) -> None:
    """Entities that something else has set stay as they are."""
    spans = []
    for sentence in sentences:
        for kind, rows in names_in(sentence.analysis.words.misc):
            first, last = (sentence.tokens[sentence.word_tokens[rows[i]]] for i in (0, -1))
            spans.append(Span(doc, first, last + 1, kind))
    earlier, doc.spans[NAMES] = doc.spans.get(NAMES, ()), spans
    if as_entities and doc.ents in ((), tuple(filter_spans(earlier))):
        doc.set_ents(filter_spans(spans))  # Two names may meet in one multiword token.
