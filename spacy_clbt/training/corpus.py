"""Treebanks as DocBins, and as examples for training."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from spacy import registry
from spacy.language import Language
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from ..errors import ClbtError
from ..files import replacing
from ..graph.conllu import read_conllu
from ..graph.types import Graph
from ..models.batching import batch_by_length, shuffled_batches
from ..pipeline.docs import doc_from_graphs, words_only
from ..pipeline.trees import annotated_graphs


def write_docbin(graphs: Iterable[Graph], vocab: Vocab, path: Path) -> int:
    """Write one Doc per sentence, and return their number."""
    docs = DocBin(store_user_data=True, docs=(doc_from_graphs(vocab, [g]) for g in graphs))
    with replacing(path) as scratch:
        docs.to_disk(scratch)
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
    return read_docbin(path) if path and path.suffix == ".spacy" else read_conllu(path, encoding)


def read_treebank(path: Path) -> tuple[Graph, ...]:
    """The sentences of a `.spacy` or CoNLL-U file."""
    return _read_treebank(path.resolve(), path.stat().st_mtime_ns)


# A training run asks for its corpora at each of several stages.
@lru_cache(maxsize=2)
def _read_treebank(path: Path, modified: int) -> tuple[Graph, ...]:
    return tuple(read_graphs(path))


@registry.readers("spacy_clbt.corpus.v1")
def corpus(
    path: str | None, limit: int = 0, upos: bool = False
) -> Callable[[Language], Iterator[Example]]:
    """One example per sentence. Its predicted side has the gold words and, with `upos`, tags."""

    def examples(nlp: Language) -> Iterator[Example]:
        for graph in read_treebank(_required(path))[: limit or None]:
            yield make_example(nlp.vocab, graph, upos)

    return examples


def make_example(vocab: Vocab, graph: Graph, upos: bool) -> Example:
    given = doc_from_graphs(vocab, [words_only(graph, upos)])
    return Example(given, doc_from_graphs(vocab, [graph]))


@registry.batchers("spacy_clbt.batch_by_length.v1")
def length_batcher(words: int) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Batches of about `words` tokens from sentences of about one length, in random order."""

    def batches(stream: Iterable[Example]) -> Iterator[list[Example]]:
        examples = list(stream)
        return iter(shuffled_batches(examples, list(map(len, examples)), words))

    return batches


@registry.misc("spacy_clbt.count_steps.v1")
def count_steps(path: str | None, epochs: float, words: int, at_least: int = 0) -> int:
    """The updates in `epochs` passes over a treebank, for a schedule that must know its end."""
    return max(at_least, round(epochs * count_batches(read_treebank(_required(path)), words)))


def count_batches(treebank: Iterable[Graph], words: int) -> int:
    return sum(1 for _ in batch_by_length([len(graph.words) for graph in treebank], words))


def _required(path: str | None) -> Path:
    if path is None:
        raise ClbtError("A corpus has no path. Give --paths.train and --paths.dev.")
    return Path(path)
