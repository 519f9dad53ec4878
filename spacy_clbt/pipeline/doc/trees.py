"""The basic tree on spaCy's tokens, with the lemmas, tags and features of its words."""

from dataclasses import replace

import numpy as np
from spacy.attrs import DEP, HEAD
from spacy.tokens import Doc, Token

from ...ud import Analysis, Graph
from .arcs import token_arcs
from .attributes import top_words, write_attributes
from .storage import Sentence, load_sentences, sentence_tokens, stored_keys
from .words import split_words


def write_trees(doc: Doc, sentences: list[Sentence], fill_tags: bool = True) -> None:
    """Set all heads at once, with one root a sentence, so that the boundaries stay as they are."""
    if not len(doc):
        return
    heads: list[int | None] = [None] * len(doc)
    labels, strings = ["dep"] * len(doc), doc.vocab.strings
    for sentence in sentences:
        words, tokens = sentence.analysis.words, sentence.token_of_word
        top = top_words(words.head, tokens)
        for i, head, label in token_arcs(words, tokens, top):
            write_attributes(doc[i], words, top[i], fill_tags)
            heads[i], labels[i] = head, label
    for span in doc.sents if doc.has_annotation("SENT_START") else [doc[:]]:
        # Whitespace hangs on the token before it, or on the first one that is not whitespace.
        anchor = next((i for i in range(span.start, span.end) if heads[i] is not None), span.start)
        for i in range(span.start, span.end):
            if heads[i] is None:
                heads[i] = anchor
                doc[i].pos_, doc[i].tag_ = "SPACE", doc[i].tag_ or "_SP"
            else:
                anchor = i
    offsets = np.array(heads) - np.arange(len(doc))
    deps = [strings.add(labels[i] if offset else "ROOT") for i, offset in enumerate(offsets)]
    columns = [offsets.astype(np.uint64), np.array(deps, np.uint64)]
    doc.from_array([HEAD, DEP], np.stack(columns, 1))  # type: ignore[arg-type]


def annotations_of(doc: Doc) -> list[Analysis]:
    """A Doc's stored sentences, or its tokens' trees if it was not made by `clbt convert`."""
    if stored_keys(doc):
        return [sentence.analysis for sentence in load_sentences(doc)]
    return list(map(_read_tree, sentence_tokens(doc)))


def annotated_graphs(doc: Doc) -> list[Graph]:
    return [sentence.to_graph() for sentence in annotations_of(doc)]


def _read_tree(tokens: list[Token]) -> Analysis:
    numbers = {token.i: number for number, token in enumerate(tokens, 1)}
    heads = [(0 if t.head == t else numbers.get(t.head.i)) if t.dep else None for t in tokens]
    labels = [("root" if t.head == t else t.dep_) if t.dep else None for t in tokens]
    return replace(split_words(tokens).analysis, head=heads, deprel=labels)
