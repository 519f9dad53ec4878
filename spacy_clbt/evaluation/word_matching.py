"""Matching the words of two segmentations of one text, by the CoNLL 2018 shared task's rules."""

import unicodedata
from collections.abc import Iterable, Iterator
from os.path import commonprefix
from typing import NamedTuple

from ..errors import ClbtError
from ..ud import Graph, Node, surface_tokens


class PlacedWord(NamedTuple):
    node: Node
    # The characters of its token, counted without spaces.
    start: int
    end: int
    in_multiword: bool
    # The number of words in earlier sentences.
    offset: int


class Segmentation:
    """A text's tokens, sentences and words, placed on its characters."""

    def __init__(self, graphs: Iterable[Graph]) -> None:
        self.tokens: list[tuple[int, int]] = []
        self.sentences: list[tuple[int, int]] = []
        self.words: list[PlacedWord] = []
        forms = []
        end = 0
        for graph in graphs:
            sentence_start, offset = end, len(self.words)
            for token in surface_tokens(graph):
                forms.append(_without_spaces(token.form))
                start, end = end, end + len(forms[-1])
                self.tokens.append((start, end))
                multiword = len(token.words) > 1
                self.words += [PlacedWord(w, start, end, multiword, offset) for w in token.words]
            self.sentences.append((sentence_start, end))
        self.characters = "".join(forms)


def match_words(gold: Segmentation, system: Segmentation) -> list[tuple[int, int]]:
    """Pair gold and system words by index: by span, and inside multiword tokens by form."""
    _check_same_text(gold, system)
    pairs = []
    g = s = 0
    while g < len(gold.words) and s < len(system.words):
        gold_word, system_word = gold.words[g], system.words[s]
        if gold_word.in_multiword or system_word.in_multiword:
            gold_stretch, system_stretch = _multiword_stretch(gold.words, system.words, g, s)
            gold_forms = [_comparable(gold.words[i]) for i in gold_stretch]
            system_forms = [_comparable(system.words[i]) for i in system_stretch]
            for i, j in _longest_common_subsequence(gold_forms, system_forms):
                pairs.append((gold_stretch[i], system_stretch[j]))
            g, s = gold_stretch.stop, system_stretch.stop
        elif (gold_word.start, gold_word.end) == (system_word.start, system_word.end):
            pairs.append((g, s))
            g, s = g + 1, s + 1
        elif gold_word.start <= system_word.start:
            g += 1
        else:
            s += 1
    return pairs


def _without_spaces(form: str) -> str:
    return "".join(unicodedata.normalize("NFC", form).split())


def _comparable(word: PlacedWord) -> str:
    return (word.node.form if word.in_multiword else _without_spaces(word.node.form)).lower()


def _check_same_text(gold: Segmentation, system: Segmentation) -> None:
    if gold.characters != system.characters:
        at = len(commonprefix([gold.characters, system.characters]))
        sentence = 1 + sum(end <= at for _, end in gold.sentences)
        raise ClbtError(
            f"The gold and the system text differ at gold sentence {sentence}: "
            f"{gold.characters[at : at + 20]!r} against {system.characters[at : at + 20]!r}. "
            "Apart from spaces, their tokens must spell the same text."
        )


def _multiword_stretch(
    gold: list[PlacedWord], system: list[PlacedWord], g: int, s: int
) -> tuple[range, range]:
    """The words of each side from here to where no multiword token overlaps the next word."""
    if gold[g].in_multiword:
        end = gold[g].end
        s += not system[s].in_multiword and system[s].start < gold[g].start
    else:
        end = system[s].end
        g += gold[g].start < system[s].start
    first_g, first_s = g, s

    def inside(words: list[PlacedWord], i: int) -> bool:
        if i >= len(words):
            return False
        return words[i].start < end if words[i].in_multiword else words[i].end <= end

    while inside(gold, g) or inside(system, s):
        if s >= len(system) or (g < len(gold) and gold[g].start <= system[s].start):
            taken, g = gold[g], g + 1
        else:
            taken, s = system[s], s + 1
        if taken.in_multiword:
            end = max(end, taken.end)
    return range(first_g, g), range(first_s, s)


def _longest_common_subsequence(left: list[str], right: list[str]) -> Iterator[tuple[int, int]]:
    longest = [[0] * (len(right) + 1) for _ in range(len(left) + 1)]
    for i in reversed(range(len(left))):
        for j in reversed(range(len(right))):
            diagonal = longest[i + 1][j + 1] + 1 if left[i] == right[j] else 0
            longest[i][j] = max(diagonal, longest[i + 1][j], longest[i][j + 1])
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] == right[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1
