"""Improving a boundary finder for one language, with a treebank or with lines of text."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..core.boundaries import BoundaryFinder
from ..nn.encoder import as_stored
from ..segment.examples import Segment, SegmentedSentence, from_graph, orthography_of
from ..segment.positions import TOKEN, WORD
from ..segment.spelling import plain_text
from ..ud import Graph
from .fit import own_seed
from .segmenter import LanguageSentences, SegmenterSettings, train_network

_ROWS, _WORDS_PER_STEP = 16, 900
# A treebank's own tokens may need to overrule much. Lines only say where sentences end.
_TREEBANK_EPOCHS, _TREEBANK_STEPS, _TREEBANK_RATE = 10, (10, 300), 1e-3
_LINES_STEPS, _LINES_RATE = 60, 2e-4
_LONGEST_ABBREVIATION = 6


def with_treebank(finder: BoundaryFinder, treebank: Sequence[Graph]) -> BoundaryFinder:
    orthography = orthography_of(treebank, finder.orthography)
    sentences = [from_graph(graph, orthography) for graph in treebank]
    steps = _TREEBANK_EPOCHS * sum(len(own.segments) for own in sentences) // _WORDS_PER_STEP
    steps = min(max(steps, _TREEBANK_STEPS[0]), _TREEBANK_STEPS[1])
    return _trained(replace(finder, orthography=orthography), sentences, steps, _TREEBANK_RATE)


def with_lines(finder: BoundaryFinder, lines: Sequence[str]) -> BoundaryFinder:
    """Learn the abbreviations in the lines, and then how the lines end.

    A line that still seems to hold several sentences is left out, as it may be a paragraph.
    """
    lines = [plain_text(line, finder.lang).text for line in lines]
    abbreviations = finder.orthography.abbreviations | _abbreviations(lines)
    finder = replace(finder, orthography=replace(finder.orthography, abbreviations=abbreviations))
    sentences = [sentence for line in lines if (sentence := _as_found(finder, line))]
    if 2 * len(sentences) < len(lines):
        return finder
    return _trained(finder, sentences, _LINES_STEPS, _LINES_RATE)


def _abbreviations(lines: Sequence[str]) -> set[str]:
    """Short words that have a full stop inside lines, and seldom stand without it or at the end."""
    inside, elsewhere = Counter[str](), Counter[str]()
    for *words, last in filter(None, map(str.split, lines)):
        inside.update(word for word in words if word.endswith("."))
        elsewhere.update(f"{word.rstrip(',;:')}." for word in words if not word.endswith("."))
        elsewhere[last] += 1
    short = (w for w in inside if len(w) <= _LONGEST_ABBREVIATION + 1 and w[0].isalpha())
    return {word for word in short if inside[word] >= 2 + 2 * elsewhere[word]}


def _as_found(finder: BoundaryFinder, line: str) -> SegmentedSentence | None:
    spans, words, sentences, _ = finder(text := " ".join(line.split()) + " ")
    if len(sentences) != 1:
        return None
    segments = [
        Segment(text[start:end], " " * (text[end] == " "), WORD if start in words else TOKEN)
        for start, end in spans
    ]
    if segments[-1].form in "。！？":
        segments[-1] = segments[-1]._replace(gap="")
    return SegmentedSentence(segments)


def _trained(
    finder: BoundaryFinder, sentences: list[SegmentedSentence], steps: int, rate: float
) -> BoundaryFinder:
    """The given finder stays as it is. Training has a seed of its own."""
    table = finder.network.pieces
    network = copy.deepcopy(finder.network, {id(table): table})
    with own_seed():
        corpus = LanguageSentences(sentences, finder.orthography, finder.lang)
        train_network(network, finder.tokenizer, [corpus], SegmenterSettings(steps, rate, _ROWS))
    # It must decide the same before and after it is stored.
    network.load_state_dict({name: as_stored(w) for name, w in network.state_dict().items()})
    return replace(finder, network=network)
