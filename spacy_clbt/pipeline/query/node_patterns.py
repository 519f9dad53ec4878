"""Conditions on a graph's nodes and labels, which spaCy's `Matcher` reads and tests."""

from collections import Counter
from typing import Any

from spacy import Vocab
from spacy.matcher import Matcher
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, MorphAnalysis, Span

from ...ud import Graph

# What only a token has, and so all of its words share. Every other attribute is the word's own.
_OF_TOKENS = ("_", "ENT_", "IS_SENT_START", "SENT_START", "SPACY")


class NodePattern:
    def __init__(self, vocab: Vocab, attributes: dict[str, Any]) -> None:
        if not isinstance(attributes, dict) or "OP" in map(str.upper, attributes):
            raise ValueError("RIGHT_ATTRS must be a dict of one token's attributes, with no OP.")
        shared = {key: v for key, v in attributes.items() if key.upper().startswith(_OF_TOKENS)}
        own = {key: value for key, value in attributes.items() if key not in shared}
        self._words, self._tokens = (_matcher(vocab, p) if p else None for p in (own, shared))

    def places(self, graph: Graph, words: Doc) -> set[int]:
        """The nodes that fit, counted from 0. `words` is the graph's `word_doc`."""
        places = _matching(self._words, words) if self._words else set(range(len(words)))
        if self._tokens is None or not places:
            return places
        tokens = {i: node.token for i, node in enumerate(graph.nodes) if node.token is not None}
        first, last = tokens[min(tokens)], tokens[max(tokens)]
        fitting = _matching(self._tokens, first.doc[first.i : last.i + 1])
        return {i for i in places if i in tokens and tokens[i].i - first.i in fitting}


class LabelPattern:
    def __init__(self, condition: str | dict[str, Any]) -> None:
        if not isinstance(condition, str | dict):
            raise ValueError('REL_LABEL must be a label, or a dict such as {"IN": ["obj"]}.')
        self._vocab = Vocab()
        self._matcher = _matcher(self._vocab, {"ORTH": condition})
        self._known: dict[str, bool] = {}

    def __call__(self, label: str) -> bool:
        if label not in self._known:
            self._known[label] = bool(self._matcher(Doc(self._vocab, [label])))
        return self._known[label]


def word_doc(vocab: Vocab, graph: Graph) -> Doc:
    """One token for each node. A word that is a whole token has what components set on it."""
    doc = Doc(vocab, [node.form for node in graph.nodes])
    counts = Counter(node.token.i for node in graph.nodes if node.token is not None)
    for word, node in zip(doc, graph.nodes, strict=True):
        token = node.token
        if token is not None and counts[token.i] == 1:
            word.lemma_, word.pos, word.tag_ = token.lemma_, token.pos, token.tag_
            word.dep_, word.norm_ = token.dep_, token.norm_
            word.morph = MorphAnalysis(vocab, str(token.morph) or node.feats or "")
        else:
            word.lemma_, word.tag_ = node.lemma or "", node.xpos or ""
            word.pos = POS_IDS.get(node.upos or "", 0)
            word.dep_ = "ROOT" if node.head == 0 else node.deprel or ""
            word.morph = MorphAnalysis(vocab, node.feats or "")
    return doc


def _matcher(vocab: Vocab, attributes: dict[str, Any]) -> Matcher:
    matcher = Matcher(vocab, validate=True)
    matcher.add("node", [[attributes]])
    return matcher


def _matching(matcher: Matcher, doclike: Doc | Span) -> set[int]:
    return {start for _, start, _ in matcher(doclike, allow_missing=True)}
