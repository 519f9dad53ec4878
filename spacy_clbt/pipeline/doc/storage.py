"""Keeping each sentence's analysis in its Doc.

A sentence is plain arrays in `doc.user_data`, under a token extension's key for its first token, so
spaCy moves it along when it joins, slices or serialises Docs. The key holds a digest of the
sentence's tokens. Tokens that have changed are therefore noticed, and the stray
entries that `Span.as_doc` copies cannot overwrite another sentence's.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, Token

from ...errors import ClbtError, check_format
from ...ud import Analysis, Dep, Graph, parse_conllu
from .arcs import with_changed_arcs
from .attributes import with_changes
from .retokenizing import retokenized

FORMAT = 2
_PREFIX = "clbt_sentence_"


class Sentence(NamedTuple):
    """An analysis and its place in a Doc. Before parsing, it has only its words."""

    analysis: Analysis
    tokens: Sequence[int]  # their indices in the Doc, without whitespace
    word_tokens: Sequence[int]  # for each word, the place of its token in `tokens`

    @property
    def token_of_word(self) -> list[int]:
        return [self.tokens[place] for place in self.word_tokens]


def sentence_tokens(doc: Doc) -> Iterator[list[Token]]:
    """The tokens of each sentence, without whitespace. A Doc with no boundaries is one sentence."""
    for span in doc.sents if doc.has_annotation("SENT_START") else [doc[:]]:
        if tokens := content_tokens(span):
            yield tokens


def content_tokens(span: Span) -> list[Token]:
    # Not `is_space`, which is never set in a Doc that was read into a bare Vocab.
    return [token for token in span if not token.text.isspace()]


def store_sentences(doc: Doc, sentences: list[Sentence]) -> None:
    for key in stored_keys(doc):
        del doc.user_data[key]
    for analysis, tokens, word_tokens in sentences:
        _store([doc[i] for i in tokens], analysis, word_tokens)


def find_sentence(tokens: list[Token]) -> Sentence | None:
    stored = tokens[0].doc.user_data
    if not stored or (record := stored.get(_key(tokens))) is None:
        return None
    analysis, word_tokens = _read(record)
    return Sentence(analysis, [token.i for token in tokens], word_tokens)


def fitted_sentence(tokens: list[Token]) -> Sentence | None:
    """The same, also if tokens were merged or split after parsing."""
    if sentence := find_sentence(tokens):
        return sentence
    # All sentences are fitted at once, so that the Doc is searched only once.
    doc = tokens[0].doc
    by_start = {key[2]: key for key in stored_keys(doc)}
    for own in sentence_tokens(doc) if by_start else ():
        if _key(own) in doc.user_data or (key := by_start.get(own[0].idx)) is None:
            continue
        if fitted := retokenized(*_read(doc.user_data[key]), own):
            del doc.user_data[key]
            _store(own, *fitted)
    return find_sentence(tokens)


def load_sentence(tokens: list[Token]) -> Sentence:
    """The stored sentence, with the lemmas, tags, features and arcs that its tokens have now."""
    if sentence := fitted_sentence(tokens):
        analysis = with_changes(sentence.analysis, tokens, sentence.word_tokens)
        return sentence._replace(analysis=with_changed_arcs(analysis, tokens, sentence.word_tokens))
    if stored_keys(tokens[0].doc):
        raise ClbtError(
            f"The graph of the sentence at token {tokens[0].i} no longer fits: "
            "its boundaries changed after parsing. Run the pipeline on the Doc again."
        )
    raise ClbtError(
        "This Doc has no dependency graph. Either no dep_graph component has parsed it, or it was "
        "copied without its user data: use as_doc(copy_user_data=True) and "
        "DocBin(store_user_data=True)."
    )


def load_sentences(doc: Doc) -> list[Sentence]:
    return [load_sentence(tokens) for tokens in sentence_tokens(doc)]


def load_graphs(doc: Doc) -> list[Graph]:
    return [sentence.analysis.to_graph() for sentence in load_sentences(doc)]


def stored_analyses(doc: Doc) -> list[Analysis]:
    """As they were stored, and none if the Doc has none. No later change to a token shows."""
    found = map(fitted_sentence, sentence_tokens(doc)) if stored_keys(doc) else ()
    return [sentence.analysis for sentence in found if sentence]


def stored_keys(doc: Doc) -> list[Any]:
    keys = (key for key in doc.user_data if isinstance(key, tuple) and len(key) == 4)
    return [key for key in keys if str(key[1]).startswith(_PREFIX)]


def _store(tokens: list[Token], analysis: Analysis, word_tokens: Sequence[int]) -> None:
    record = {"format": FORMAT, "word_tokens": tuple(word_tokens), **analysis.to_arrays()}
    tokens[0].doc.user_data[_key(tokens)] = record


def _read(record: Any) -> tuple[Analysis, Sequence[int]]:
    record = dict(record) if isinstance(record, dict) else _migrate_sentence(record)
    check_format("The graph in this Doc", record.pop("format", None), FORMAT)
    word_tokens = record.pop("word_tokens")
    return Analysis.from_arrays(record), word_tokens


def _key(tokens: list[Token]) -> Any:
    """A tuple, as spaCy's extensions use. Its type stubs allow only strings."""
    texts = "\0".join([token.text for token in tokens]).encode()
    return "._.", _PREFIX + hashlib.blake2b(texts, digest_size=8).hexdigest(), tokens[0].idx, None


def _migrate_sentence(stored: str) -> dict[str, Any]:
    """A sentence of format 1 was JSON, with its CoNLL-U and each node's probabilities."""
    record = json.loads(stored)
    sentence = Analysis.of(*parse_conllu(record.pop("conllu")))
    if rows := record.pop("probabilities", None):
        deps = [
            tuple(Dep(*dep[:2], sure) for dep, sure in zip(deps, row[1:], strict=True))
            for deps, row in zip(sentence.deps, rows, strict=True)
        ]
        sentence = replace(sentence, head_probability=[row[0] for row in rows], deps=deps)
    return record | sentence.to_arrays()
