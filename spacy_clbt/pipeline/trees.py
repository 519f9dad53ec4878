"""The basic tree on spaCy's tokens: `token.head`, `token.dep_`, `token.pos_` and lemmas."""

from dataclasses import replace

import numpy as np
from spacy.attrs import DEP, HEAD, LEMMA, POS
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc

from ..graph.types import Graph, Node
from .storage import Sentence, has_stored_sentences, load_sentences, sentence_tokens
from .words import split_words


def write_trees(doc: Doc, sentences: list[Sentence]) -> None:
    """Set all heads at once, with one root a sentence, so that the boundaries stay as they are."""
    if not len(doc):
        return
    heads: list[int | None] = [None] * len(doc)
    labels, tags = ["dep"] * len(doc), [POS_IDS["SPACE"]] * len(doc)
    strings, lemmas = doc.vocab.strings, doc.to_array(LEMMA)
    for graph, tokens, word_tokens in sentences:
        root = None
        for position, word in _top_words(graph, word_tokens).items():
            i = tokens[position].i
            tags[i] = POS_IDS.get(word.upos or "", POS_IDS["X"])
            if word.lemma and not lemmas[i]:
                lemmas[i] = strings.add(word.lemma)
            if word.head:
                heads[i], labels[i] = tokens[word_tokens[word.head - 1]].i, word.deprel or "dep"
            else:
                root = heads[i] = i if root is None else root
    for span in doc.sents if doc.has_annotation("SENT_START") else [doc[:]]:
        # Whitespace hangs on the token before it, or on the first one that is not whitespace.
        anchor = next((i for i in range(span.start, span.end) if heads[i] is not None), span.start)
        for i in range(span.start, span.end):
            if heads[i] is None:
                heads[i] = anchor
            else:
                anchor = i
    offsets = np.array(heads) - np.arange(len(doc))
    deps = [
        strings.add(lb if offset else "ROOT") for lb, offset in zip(labels, offsets, strict=True)
    ]
    columns = [offsets.astype(np.uint64), np.array(deps, np.uint64), np.array(tags, np.uint64)]
    doc.from_array([HEAD, DEP, POS, LEMMA], np.stack([*columns, lemmas], 1))  # type: ignore[arg-type]


def read_trees(doc: Doc) -> list[Sentence]:
    """Sentences for a Doc that has only spaCy's own annotation. Its tokens are the words."""
    sentences = []
    for tokens in sentence_tokens(doc):
        sentence = split_words(tokens)
        numbers = {token.i: number for number, token in enumerate(tokens, 1)}
        words = []
        for word, token in zip(sentence.graph.words, tokens, strict=True):
            head, deprel = None, None
            if token.dep:
                is_root = token.head.i == token.i
                head, deprel = (0, "root") if is_root else (numbers.get(token.head.i), token.dep_)
            words.append(replace(word, head=head, deprel=deprel))
        sentences.append(sentence._replace(graph=Graph(tuple(words))))
    return sentences


def annotated_graphs(doc: Doc) -> list[Graph]:
    """A Doc's stored graphs, or its tokens' trees if it was not made by `clbt convert`."""
    read = load_sentences if has_stored_sentences(doc) else read_trees
    return [sentence.graph for sentence in read(doc)]


def _top_words(graph: Graph, word_tokens: list[int]) -> dict[int, Node]:
    """For each token, its word that is nearest the root. Their arcs cannot form a cycle."""

    def depth(word: Node) -> int:
        steps = 0
        while word.head:
            word, steps = graph.words[word.head - 1], steps + 1
        return steps

    top: dict[int, Node] = {}
    for word, position in zip(graph.words, word_tokens, strict=True):
        if position not in top or depth(word) < depth(top[position]):
            top[position] = word
    return top
