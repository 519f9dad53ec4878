"""The official UD metrics, with the names and the values that `udeval` gives."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..ud import Graph, Node, has_enhanced_graphs, universal
from ..ud.collapsing import STEP
from .word_matching import PlacedWord, Segmentation, match_words

_ROOT = -1
# The features that udeval compares.
_UNIVERSAL = frozenset(
    "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood Number NumType Person "  # noqa: SIM905
    "Polarity Polite Poss PronType Reflex Tense VerbForm Voice".split()
)


class Score(NamedTuple):
    correct: int
    gold: int
    system: int

    @property
    def precision(self) -> float:
        return self.correct / self.system if self.system else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.gold + self.system) if self.correct else 0.0


class Comparison:
    """A system's analysis of a text beside the gold one. They may segment it differently."""

    def __init__(self, gold: Iterable[Graph], system: Iterable[Graph]) -> None:
        self.gold, self.system = Segmentation(gold), Segmentation(system)
        pairs = match_words(self.gold, self.system)
        self._as_gold = {_ROOT: _ROOT} | {s: g for g, s in pairs}
        self._matched = [(self.gold.words[g], self.system.words[s]) for g, s in pairs]

    def scores(self) -> dict[str, Score]:
        return {
            "Tokens": _score_spans(self.gold.tokens, self.system.tokens),
            "Sentences": _score_spans(self.gold.sentences, self.system.sentences),
            "Words": self._score_words(lambda gold, system: True),
            "UPOS": self._score_words(lambda gold, system: gold.node.upos == system.node.upos),
            "UFeats": self._score_words(lambda gold, system: _features(gold) == _features(system)),
            "Lemmas": self._score_words(
                lambda gold, own: gold.node.lemma in (None, own.node.lemma)
            ),
            "UAS": self._score_words(self._same_head),
            "LAS": self._score_words(self._same_arc),
            "ELAS": self._score_enhanced(lambda label: label),
            "EULAS": self._score_enhanced(lambda label: [*map(universal, label.split(STEP))]),
        }

    def all_features(self) -> Score:
        """As UFeats, but with the features that it leaves out, such as NounClass."""
        return self._score_words(lambda gold, own: _pairs(gold.node) == _pairs(own.node))

    def las_by_relation(self) -> dict[str, Score]:
        gold = Counter(map(_relation, self.gold.words))
        system = Counter(map(_relation, self.system.words))
        correct = Counter(_relation(g) for g, s in self._matched if self._same_arc(g, s))
        relations = [relation for relation, _ in (gold + system).most_common()]
        return {name: Score(correct[name], gold[name], system[name]) for name in relations}

    def shared_arcs(self) -> tuple[list[bool], list[bool]]:
        """For the gold and for the system's enhanced arcs, in order: whether the other has it."""
        gold, system = (
            [(i, *arc) for i, word in enumerate(side.words) for arc in _enhanced_arcs(word)]
            for side in (self.gold, self.system)
        )
        placed = [(self._as_gold.get(i), self._as_gold.get(h), label) for i, h, label in system]
        shared = set(placed).intersection(gold)
        return [arc in shared for arc in gold], [arc in shared for arc in placed]

    def _score_words(self, is_correct: Callable[[PlacedWord, PlacedWord], bool]) -> Score:
        correct = sum(is_correct(gold, system) for gold, system in self._matched)
        return Score(correct, len(self.gold.words), len(self.system.words))

    def _same_head(self, gold: PlacedWord, system: PlacedWord) -> bool:
        if gold.node.head is None or system.node.head is None:
            return False
        return _index(gold, gold.node.head) == self._as_gold.get(_index(system, system.node.head))

    def _same_arc(self, gold: PlacedWord, system: PlacedWord) -> bool:
        return self._same_head(gold, system) and _relation(gold) == _relation(system)

    def _score_enhanced(self, compared: Callable[[str], object]) -> Score:
        # Each matching pair counts, so parallel arcs can count twice in EULAS, as in udeval.
        correct = sum(
            gold_head == self._as_gold.get(head) and compared(gold_label) == compared(label)
            for gold, system in self._matched
            for gold_head, gold_label in _enhanced_arcs(gold)
            for head, label in _enhanced_arcs(system)
        )
        gold_arcs = sum(len(_enhanced_arcs(word)) for word in self.gold.words)
        system_arcs = sum(len(_enhanced_arcs(word)) for word in self.system.words)
        return Score(correct, gold_arcs, system_arcs)


def annotated_metrics(gold: Sequence[Graph]) -> list[str]:
    """The metrics for gold words whose columns this treebank has."""
    words = [word for graph in gold for word in graph.words]
    enhanced = has_enhanced_graphs(gold)
    has = {"UFeats": any(w.feats for w in words), "Lemmas": any(w.lemma for w in words)}
    has = {"UPOS": True, **has, "UAS": True, "LAS": True, "ELAS": enhanced, "EULAS": enhanced}
    return [name for name, annotated in has.items() if annotated]


def has_own_features(gold: Sequence[Graph]) -> bool:
    pairs = (pair for graph in gold for word in graph.words for pair in _pairs(word))
    return any(pair.partition("=")[0] not in _UNIVERSAL for pair in pairs)


def percentages(scores: dict[str, Score]) -> dict[str, float]:
    return {name: round(100 * score.f1, 2) for name, score in scores.items()}


def format_scores(scores: dict[str, Score]) -> str:
    lines = [f"{'Metric':<10}{'Precision':>10}{'Recall':>10}{'F1':>10}"]
    for name, score in scores.items():
        values = (score.precision, score.recall, score.f1)
        lines.append(f"{name:<10}" + "".join(f"{100 * value:10.2f}" for value in values))
    return "\n".join(lines)


def _score_spans(gold: list[tuple[int, int]], system: list[tuple[int, int]]) -> Score:
    return Score(len(set(gold) & set(system)), len(gold), len(system))


def _index(word: PlacedWord, head: int) -> int:
    return word.offset + head - 1 if head else _ROOT


def _enhanced_arcs(word: PlacedWord) -> list[tuple[int, str]]:
    """The arcs that udeval counts: those that do not come from an empty node."""
    return [(_index(word, int(d.head)), d.label) for d in word.node.deps if "." not in d.head]


def _features(word: PlacedWord) -> list[str]:
    return [pair for pair in _pairs(word.node) if pair.partition("=")[0] in _UNIVERSAL]


def _pairs(word: Node) -> list[str]:
    return sorted(word.feats.split("|")) if word.feats else []


def _relation(word: PlacedWord) -> str:
    return universal(word.node.deprel or "_")
