"""Parsing one part of a corpus: the unit of work, in this process or in a worker."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from spacy import Language
from spacy.tokens import Doc

from ..errors import ClbtError
from ..files.reading import given_words
from ..pipeline.components.segmenter import segmenter_of
from ..pipeline.doc.conversion import doc_from_graphs
from ..pipeline.doc.handover import MAX_WORDS
from ..pipeline.doc.storage import load_graphs, sentence_tokens
from ..pipeline.learned_tokenizer import LearnedTokenizer
from ..pipeline.shipped.loading import load_pipeline
from ..ud import Graph, parse_conllu
from ..ud.analysis import graph_of_words
from ..ud.numbering import Unnumbered
from ..ud.probabilities import probabilities_to_misc
from .documents import Document, Seam
from .identity import digest_of
from .inputs import InputKind
from .json_lines import Exported, JsonLine, export, json_line
from .offsets import token_places, with_token_ranges
from .parts import Part, in_batches, in_wholes

_MAX_LINE_TOKENS = 1000

_Result = list[Unnumbered] | Exported


class Job(NamedTuple):
    pipeline: str
    probabilities: bool
    gpu_id: int
    # Tells runs apart, so that a worker that outlives one never serves the next an old pipeline.
    run: str
    offsets: bool = False
    as_json: bool = False
    digest: str | None = None  # of the pipeline, which workers must all have


class ParsedPart(NamedTuple):
    sentences: list[Unnumbered]  # or else, as JSON Lines:
    objects: list[JsonLine]
    faults: list[str]


def parse_here(job: Job, parts: Iterable[Part]) -> Generator[ParsedPart, None, None]:
    try:
        _loaded(job)
        yield from (parse_part(job, part) for part in parts)
    finally:
        _loaded.cache_clear()


def parse_part(job: Job, part: Part) -> ParsedPart:
    nlp, parsed = _loaded(job), ParsedPart([], [], [])
    part = [_in_whole_sentences(nlp, document) for document in part]
    batches = (_results(nlp, job, batch, parsed.faults) for batch in in_batches(part))
    results: Iterator[Any] = chain.from_iterable(batches)
    if job.as_json:
        for whole in in_wholes(part):
            parsed.objects.append(json_line(zip(whole, islice(results, len(whole)), strict=True)))
    else:
        parsed.sentences.extend(s for found in results if isinstance(found, list) for s in found)
    return parsed


@lru_cache(maxsize=1)
def _loaded(job: Job) -> Language:
    if job.digest and job.digest != digest_of(job.pipeline):
        raise ClbtError(f"A worker has another {job.pipeline} than this run started with.")
    nlp = load_pipeline(job.pipeline, job.gpu_id)
    # What is wrong with the pipeline itself shows here, and is not put down to a document.
    _parse(nlp, job, [Document(InputKind.conllu, "", 1, "1\tA\t_\tNOUN" + "\t_" * 6)])
    return nlp


def _in_whole_sentences(nlp: Language, document: Document) -> Document:
    """Move each cut back to where its sentence starts. Both sides of it find the same place."""
    if not any(document.seams):
        return document
    document = document._replace(opening=document.opening or document.text)
    try:
        gained, lost = (_opening_of_sentence(nlp, document, s) if s else "" for s in document.seams)
    except ClbtError:  # Its language is unknown, as parsing it will say.
        return document
    text = gained + document.text[: len(document.text) - len(lost)]
    return document._replace(text=text, start=document.start - len(gained))


def _opening_of_sentence(nlp: Language, document: Document, seam: Seam) -> str:
    """What comes before the cut. It is empty if the sentence starts there, or too long before."""
    if not (segmenter := segmenter_of(nlp)):
        return ""
    with nlp.memory_zone():
        doc = segmenter(_tokenized(nlp, document, seam.before + seam.after))
        starts = [tokens[0].idx for tokens in sentence_tokens(doc)][1:]
    cut = len(seam.before)
    return seam.before[max((start for start in starts if start <= cut), default=cut) :]


def _results(nlp: Language, job: Job, batch: Part, faults: list[str]) -> list[_Result | str]:
    """Each document's result, or else its fault, which is also added to `faults`."""
    try:
        together = iter(_parse(nlp, job, [document for document in batch if not document.fault]))
        results = [document.fault or next(together) for document in batch]
    except ValueError:  # One of them is at fault, and parsing each alone shows which.
        results = [document.fault or _parse_alone(nlp, job, document) for document in batch]
    faults += (result for result in results if isinstance(result, str))
    return results


def _parse_alone(nlp: Language, job: Job, document: Document) -> _Result | str:
    place = ""  # The errors of `_given` name their place themselves.
    try:
        _given(document)
        place = f"{document.place}: "
        return _parse(nlp, job, [document])[0]
    except ValueError as error:
        return f"{place}{error}"


def _parse(nlp: Language, job: Job, batch: Part) -> list[_Result]:
    pairs = [(document, _given(document)) for document in batch]
    with nlp.memory_zone():
        docs = nlp.pipe(_to_doc(nlp, *pair) for pair in pairs)
        return [_written(job, *pair, doc) for pair, doc in zip(pairs, docs, strict=True)]


def _written(job: Job, document: Document, given: Graph | None, doc: Doc) -> _Result:
    """The Doc in the job's format, which outlives the memory zone."""
    text = doc.text if document.kind == "conllu" else document.text
    is_placed = job.offsets or job.as_json
    places = token_places(doc, text) if is_placed else []
    graphs = list(doc._.dep_graph.sents) if is_placed else load_graphs(doc)
    if given:
        graphs[0] = _with_tags_of(given, graphs[0])
    if job.offsets:
        graphs = [with_token_ranges(graph, places, document.start) for graph in graphs]
    graphs = [probabilities_to_misc(graph, job.probabilities) for graph in graphs]
    if job.as_json:
        return export(doc, graphs, text, places)
    if document.opens and graphs:
        # A line break in an id must not end the comment.
        name = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in document.opens)
        graphs[0] = replace(
            graphs[0], comments=(f"# newdoc id = {name}".rstrip(), *graphs[0].comments)
        )
    return list(map(Unnumbered.of, graphs))


def _given(document: Document) -> Graph | None:
    """The sentence, if the input comes with its words."""
    if document.kind == "conllu":
        graph = parse_conllu(document.text, document.source, document.line)[0]
    elif document.kind == "tokens" and (words := given_words(document.text, MAX_WORDS + 1)):
        graph = graph_of_words(words)
    else:
        return None
    if len(graph.words) > MAX_WORDS:
        raise ClbtError(
            f"{document.place}: The sentence is over the limit of {MAX_WORDS:,} words. "
            "Split it, or give it as running text."
        )
    return graph


def _to_doc(nlp: Language, document: Document, given: Graph | None) -> Doc:
    if given:
        unparsed = (replace(word, head=None, deprel=None, deps=()) for word in given.words)
        return doc_from_graphs(nlp.vocab, [replace(given, nodes=tuple(unparsed))])
    doc = _tokenized(nlp, document, document.text)
    # A line that is far too long for a sentence is left to the segmenter, as running text.
    for token in doc if document.kind == "lines" and len(doc) <= _MAX_LINE_TOKENS else ():
        token.is_sent_start = token.i == 0
    return doc


def _tokenized(nlp: Language, document: Document, text: str) -> Doc:
    """Under `xx`, all the stretches of a file or record are in one language."""
    segmenter = segmenter_of(nlp)
    if not (segmenter and segmenter.languages and isinstance(nlp.tokenizer, LearnedTokenizer)):
        return nlp.make_doc(text)
    return nlp.tokenizer(text, segmenter.language_of(document.opening or text, document.lang))


def _with_tags_of(given: Graph, parsed: Graph) -> Graph:
    tags = {word.id: word.upos for word in given.words if word.upos}
    nodes = (replace(n, upos=tags[n.id]) if n.id in tags else n for n in parsed.nodes)
    return replace(parsed, nodes=tuple(nodes)) if tags else parsed
