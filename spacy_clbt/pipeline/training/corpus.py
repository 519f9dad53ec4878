"""Treebanks as examples for training: from a file, from a folder, or drawn without end."""

import random
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from random import Random

from spacy import Language, registry
from spacy.training import Example

from ...errors import ClbtError
from ...files.folders import files_in
from ...segment.languages import usual_code
from ...training.batches import by_length, count_batches, mixture
from ...ud import Graph
from ...ud.conllu import is_conllu
from ...ud.graph import words_only
from ..blank import facts_code
from ..components.batched import Corpus
from ..doc.conversion import doc_from_graphs, is_docbin, read_graphs

# As UD names its files: es_gsd-ud-train.conllu.
UD_FILE = re.compile(r"(([a-z]{2,3})_[a-z0-9]+)-ud-")


def is_treebank(path: Path) -> bool:
    return is_docbin(path) or is_conllu(path)


def treebank_paths(path: str | Path | None) -> list[Path]:
    """The file, or the treebanks in and under the folder."""
    if path is None:
        raise ClbtError("A corpus has no path. Give --paths.train and --paths.dev.")
    if not Path(path).is_dir():
        return [Path(path)]
    paths = files_in(Path(path), is_treebank)
    if not paths:
        raise ClbtError(f"{path} has no file that ends in .conllu, .conll or .spacy.")
    return paths


def read_treebanks(path: str | Path | None) -> dict[Path, list[Graph]]:
    return _read_treebanks(tuple((p.resolve(), p.stat().st_mtime_ns) for p in treebank_paths(path)))


# A training run asks for its corpora at each of several stages.
@lru_cache(maxsize=2)
def _read_treebanks(files: tuple[tuple[Path, int], ...]) -> dict[Path, list[Graph]]:
    return {path: list(read_graphs(path)) for path, _ in files}


@registry.readers("spacy_clbt.corpus.v1")
def corpus(path: str | None, limit: int = 0, upos: bool = False) -> Corpus:
    """One example per sentence. Its predicted side has the gold words and, with `upos`, tags."""

    def examples(nlp: Language) -> Iterator[Example]:
        for file, graphs in read_treebanks(path).items():
            yield from (make_example(nlp, graph, upos, file) for graph in graphs[: limit or None])

    return examples


@registry.readers("spacy_clbt.sampler.v1")
def sampler(
    path: str | None,
    exponent: float = 0.5,
    boost: dict[str, float] = {},  # noqa: B006
    seed: int = 0,
    upos: bool = False,
    limit: int = 0,
) -> Corpus:
    """Examples in which each language has a share of the words: endless, or `limit` at a time.

    That share follows its number of words to the power `exponent`, times its `boost` if it has one.
    """
    drawn: dict[str, Iterator[_Sentence]] = {}  # A second reading goes on where the first ended.

    def examples(nlp: Language) -> Iterator[Example]:
        pools: dict[str, list[_Sentence]] = {}
        for file, graphs in read_treebanks(path).items():
            lang = origin_of(file)[0] or facts_code(nlp)
            for graph in graphs:
                pools.setdefault(lang, []).append(_Sentence(graph, file))
        shares = [
            boost.get(lang, 1) * sum(map(len, own)) ** exponent for lang, own in pools.items()
        ]
        stream = drawn.setdefault(facts_code(nlp), mixture([*pools.values()], shares, Random(seed)))
        return (make_example(nlp, s.graph, upos, s.file) for s in islice(stream, limit or None))

    return examples


@dataclass
class _Sentence:
    graph: Graph
    file: Path

    def __len__(self) -> int:
        return len(self.graph.words)


def origin_of(file: Path) -> tuple[str | None, str]:
    """The language, if the file is named as UD does, and the treebank."""
    named = UD_FILE.match(file.name)
    return (usual_code(named[2]), named[1]) if named else (None, file.name.partition(".")[0])


def make_example(nlp: Language, graph: Graph, upos: bool, file: Path | None = None) -> Example:
    """Its language and treebank are those in the file's name, or else the pipeline's language."""
    lang, treebank = origin_of(file) if file else (None, None)
    lang = lang or facts_code(nlp)
    given = doc_from_graphs(nlp.vocab, [words_only(graph, upos)], lang=lang)
    return Example(given, doc_from_graphs(nlp.vocab, [graph], lang=lang, treebank=treebank))


@registry.batchers("spacy_clbt.batch_by_length.v1")
def length_batcher(words: int) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Batches of about `words` tokens from sentences of about one length, in random order."""
    return lambda stream: by_length(stream, words, Random(random.random()))


@registry.misc("spacy_clbt.count_steps.v1")
def count_steps(path: str | None, epochs: float, words: int, at_least: int = 0) -> int:
    """The updates in `epochs` passes over a corpus, for a schedule that must know its end."""
    graphs = chain.from_iterable(read_treebanks(path).values())
    return max(at_least, round(epochs * count_batches((len(g.words) for g in graphs), words)))
