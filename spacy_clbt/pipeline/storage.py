"""Keeping each sentence's graph in its Doc.

A sentence is one string in `doc.user_data`, under a token extension's key for its first token, and
so spaCy moves it along when it joins, slices or serialises Docs. The key holds a digest of the
sentence's tokens. A graph is therefore never found for tokens that have changed, and the stray
entries that `Span.as_doc` copies cannot overwrite another sentence's.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, Token

from ..errors import ClbtError, check_format
from ..graph.conllu import format_conllu, parse_conllu
from ..graph.types import Graph

FORMAT = 1
_PREFIX = "clbt_sentence_"


class Sentence(NamedTuple):
    """A graph and its place in a Doc. Before parsing, the graph has only its words."""

    graph: Graph
    tokens: list[Token]  # without whitespace
    word_tokens: list[int]  # for each word, the index of its token in `tokens`


def sentence_tokens(doc: Doc) -> Iterator[list[Token]]:
    """The tokens of each sentence, without whitespace. A Doc with no boundaries is one sentence."""
    for span in doc.sents if doc.has_annotation("SENT_START") else [doc[:]]:
        if tokens := content_tokens(span):
            yield tokens


def content_tokens(span: Span) -> list[Token]:
    # Not `is_space`, which is never set in a Doc that was read into a bare Vocab.
    return [token for token in span if not token.text.isspace()]


def store_sentences(doc: Doc, sentences: list[Sentence]) -> None:
    for key in _stored_keys(doc):
        del doc.user_data[key]
    for graph, tokens, word_tokens in sentences:
        record: dict[str, object] = {
            "format": FORMAT,
            "conllu": format_conllu(graph),
            "word_tokens": word_tokens,
        }
        if graph.words[0].head_probability is not None:
            record["probabilities"] = [
                [node.head_probability, *[dep.probability for dep in node.deps]]
                for node in graph.nodes
            ]
        doc.user_data[_key(tokens)] = stored = json.dumps(record, ensure_ascii=False)
        _remembered(id(stored), stored)[:] = graph, word_tokens


def find_sentence(tokens: list[Token]) -> Sentence | None:
    record = tokens[0].doc.user_data.get(_key(tokens))
    if record is None:
        return None
    if not (known := _remembered(id(record), record)):
        known[:] = _read_record(record)
    graph, word_tokens = known
    return Sentence(graph, tokens, word_tokens)


def load_sentence(tokens: list[Token]) -> Sentence:
    if sentence := find_sentence(tokens):
        return sentence
    if has_stored_sentences(tokens[0].doc):
        raise ClbtError(
            f"The graph of the sentence at token {tokens[0].i} no longer fits: "
            "its tokens or boundaries changed after parsing. Run the pipeline on the Doc again."
        )
    raise ClbtError(
        "This Doc has no dependency graph. Either no dep_graph component has parsed it, or it was "
        "copied without its user data: use as_doc(copy_user_data=True) and "
        "DocBin(store_user_data=True)."
    )


def load_sentences(doc: Doc) -> list[Sentence]:
    return [load_sentence(tokens) for tokens in sentence_tokens(doc)]


def has_stored_sentences(doc: Doc) -> bool:
    return bool(_stored_keys(doc))


def _stored_keys(doc: Doc) -> list[Any]:
    keys = (key for key in doc.user_data if isinstance(key, tuple) and len(key) == 4)
    return [key for key in keys if str(key[1]).startswith(_PREFIX)]


def _key(tokens: list[Token]) -> Any:
    """A tuple, as spaCy's extensions use. Its type stubs allow only strings."""
    texts = "\0".join([token.text for token in tokens]).encode()
    return "._.", _PREFIX + hashlib.blake2b(texts, digest_size=8).hexdigest(), tokens[0].idx, None


# Each component reads the sentences of its batch, and `token._.heads` is read in loops.
@lru_cache(maxsize=2048)
def _remembered(identity: int, stored: str) -> list[Any]:
    """A place for what this very string holds, so that it is not parsed again and again."""
    return []


def _read_record(stored: str) -> tuple[Graph, list[int]]:
    record = json.loads(stored)
    check_format("The graph in this Doc", record.get("format"), FORMAT)
    (graph,) = parse_conllu(record["conllu"])
    if "probabilities" in record:
        nodes = []
        for node, (basic, *enhanced) in zip(graph.nodes, record["probabilities"], strict=True):
            deps = (d._replace(probability=p) for d, p in zip(node.deps, enhanced, strict=True))
            nodes.append(replace(node, head_probability=basic, deps=tuple(deps)))
        graph = replace(graph, nodes=tuple(nodes))
    return graph, record["word_tokens"]
