"""Docs and DocBins made from graphs, for input that comes with its sentences and words."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy import Vocab
from spacy.tokens import Doc, DocBin

from ...errors import ClbtError
from ...files import writing_bytes
from ...ud import Analysis, Graph, has_tree, read_conllu, surface_tokens
from ...ud.name_tags import name_tag
from .names import write_names
from .storage import Sentence, store_sentences
from .trees import annotated_graphs, write_trees


def doc_from_graphs(vocab: Vocab, graphs: Sequence[Graph], **origin: Any) -> Doc:
    """A Doc that spells the sentences and holds their graphs, `lang` and `treebank`."""
    texts: list[str] = []
    spaces: list[bool] = []
    sentences = []
    for graph in graphs:
        start = len(texts)
        word_tokens: list[int] = []
        for form, words, space_after in surface_tokens(graph):
            forms = [word.form for word in words]
            if "".join(forms) == form:
                word_tokens += range(len(texts) - start, len(texts) - start + len(forms))
            else:
                word_tokens += [len(texts) - start] * len(forms)
                forms = [form]
            texts += forms
            spaces += [False] * (len(forms) - 1) + [space_after]
        analysis = replace(Analysis.of(graph), **origin)
        sentences.append(Sentence(analysis, range(start, len(texts)), word_tokens))
    if spaces:
        spaces[-1] = False
    starts = {sentence.tokens[0] for sentence in sentences}
    doc = Doc(vocab, texts, spaces, sent_starts=[i in starts for i in range(len(texts))])
    store_sentences(doc, sentences)
    if all(map(has_tree, graphs)):
        write_trees(doc, sentences)
        if any(name_tag(node.misc) for graph in graphs for node in graph.nodes):
            write_names(doc, sentences, as_entities=True)
    return doc


def write_docbin(graphs: Iterable[Graph], vocab: Vocab, path: Path) -> int:
    """Write one Doc per sentence, and return their number."""
    docs = DocBin(store_user_data=True, docs=(doc_from_graphs(vocab, [g]) for g in graphs))
    with writing_bytes(path) as file:
        file.write(docs.to_bytes())
    return len(docs)


def read_docbin(path: Path) -> Iterator[Graph]:
    try:
        docs = DocBin().from_disk(path)
    except (ValueError, zlib.error, KeyError, TypeError):
        raise ClbtError(f"{path} is not a DocBin, or is cut off.") from None
    for doc in docs.get_docs(Vocab()):
        yield from annotated_graphs(doc)


def read_graphs(path: Path | None, encoding: str | None = None) -> Iterator[Graph]:
    """Stream the sentences of a `.spacy` or CoNLL-U file, or with no path of standard input."""
    return read_docbin(path) if path and is_docbin(path) else read_conllu(path, encoding)


def is_docbin(path: Path) -> bool:
    return path.suffix.lower() == ".spacy"
