"""Parsing one part of a corpus: the unit of work, in this process or in a worker."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from spacy import Language
from spacy.tokens import Doc

from ..batching import bounded_batches
from ..errors import ClbtError
from ..pipeline.doc.conversion import doc_from_graphs, graph_of_words
from ..pipeline.doc.storage import load_graphs
from ..pipeline.loading import load_pipeline
from ..ud import Graph, parse_conllu
from ..ud.numbering import Unnumbered
from ..ud.probabilities import probabilities_to_misc
from . import documents
from .documents import Document

_MAX_DOCUMENTS = 1000
_MAX_LINE_TOKENS = 1000

Part = list[Document]


class Job(NamedTuple):
    pipeline: str
    probabilities: bool
    gpu_id: int
    # Tells runs apart, so that a worker that outlives one never serves the next an old pipeline.
    run: str


class ParsedPart(NamedTuple):
    sentences: list[Unnumbered]
    faults: list[str]


def in_parts(stream: Iterable[Document]) -> Iterator[Part]:
    """Parts depend on the input alone, so every way to run them gives the same result."""

    def size(document: Document) -> int:
        # Of CoNLL-U's characters, about a tenth are text.
        return len(document.text) // (10 if document.kind == "conllu" else 1)

    return bounded_batches(stream, _MAX_DOCUMENTS, documents.MAX_CHARACTERS // 2, size)


def parse_here(job: Job, parts: Iterable[Part]) -> Generator[ParsedPart, None, None]:
    try:
        _loaded(job)
        yield from (parse_part(job, part) for part in parts)
    finally:
        _loaded.cache_clear()


def parse_part(job: Job, part: Part) -> ParsedPart:
    nlp, result = _loaded(job), ParsedPart([], [])
    write = partial(probabilities_to_misc, wanted=job.probabilities)
    readable = [document for document in part if not document.fault]
    try:
        together = iter(_parse(nlp, readable))
    except ValueError:
        together = None  # One of them is at fault, and parsing each alone shows which.
    for document in part:
        try:
            if document.fault:
                raise ClbtError(document.fault)
            graphs = next(together) if together else _parse_alone(nlp, document)
        except ClbtError as error:
            result.faults.append(str(error))
        else:
            result.sentences.extend(Unnumbered.of(write(graph)) for graph in graphs)
    return result


@lru_cache(maxsize=1)
def _loaded(job: Job) -> Language:
    nlp = load_pipeline(job.pipeline, job.gpu_id)
    # What is wrong with the pipeline itself shows here, and is not put down to a document.
    _parse(nlp, [Document(documents.InputKind.conllu, "", 1, "1\tA\t_\tNOUN" + "\t_" * 6)])
    return nlp


def _parse_alone(nlp: Language, document: Document) -> list[Graph]:
    _given(document)  # Its errors name their place themselves.
    try:
        return _parse(nlp, [document])[0]
    except ValueError as error:
        raise ClbtError(f"{document.place}: {error}") from error


def _parse(nlp: Language, part: Part) -> list[list[Graph]]:
    """Each document's sentences."""
    given = list(map(_given, part))
    with nlp.memory_zone():
        docs = nlp.pipe(_to_doc(nlp, *pair) for pair in zip(part, given, strict=True))
        parsed = list(map(load_graphs, docs))
    for document, words, graphs in zip(part, given, parsed, strict=True):
        if words:
            graphs[0] = _with_tags_of(words, graphs[0])
        if document.opens and graphs:
            # A line break in an id must not end the comment.
            name = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in document.opens)
            graphs[0] = replace(graphs[0], comments=(f"# newdoc id = {name}".rstrip(),))
    return parsed


def _given(document: Document) -> Graph | None:
    """The sentence, if the input comes with its words."""
    if document.kind == "conllu":
        return parse_conllu(document.text, document.source, document.line)[0]
    return graph_of_words(document.text.split()) if document.kind == "tokens" else None


def _to_doc(nlp: Language, document: Document, given: Graph | None) -> Doc:
    if given:
        unparsed = (replace(word, head=None, deprel=None, deps=()) for word in given.words)
        return doc_from_graphs(nlp.vocab, [replace(given, nodes=tuple(unparsed))])
    doc = nlp.make_doc(document.text)
    # A line that is far too long for a sentence is left to the segmenter, as running text.
    for token in doc if document.kind == "lines" and len(doc) <= _MAX_LINE_TOKENS else ():
        token.is_sent_start = token.i == 0
    return doc


def _with_tags_of(given: Graph, parsed: Graph) -> Graph:
    tags = {word.id: word.upos for word in given.words if word.upos}
    nodes = (replace(n, upos=tags[n.id]) if n.id in tags else n for n in parsed.nodes)
    return replace(parsed, nodes=tuple(nodes)) if tags else parsed
