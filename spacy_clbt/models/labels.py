"""Between graphs and the numbers that the parser learns and predicts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ..graph.encoding import decode_graph, encode_graph
from ..graph.enhancer import enhance
from ..graph.markers import learn_spellings, remove_markers, restore_markers
from ..graph.types import Dep, Graph, Node, as_column, has_enhanced_graph

UNKNOWN = -100


class Target(NamedTuple):
    words: list[tuple[int, int, int]]  # tag, head, label; each may be UNKNOWN
    arcs: list[tuple[int, int, int]]  # dependent, head, label; none if the graph is unknown


class Prediction(NamedTuple):
    words: list[tuple[int, int, int, float]]  # tag, head, label, probability
    arcs: list[tuple[int, int, int, float]]  # dependent, head, label, probability


@dataclass(frozen=True)
class LabelSet:
    """What a parser can say. `graph` holds encoded labels, with placeholders for markers."""

    tags: list[str]
    tree: list[str]
    graph: list[str]
    # False if the treebank had no enhanced graphs. The basic tree then stands in for the graph.
    enhanced: bool
    spellings: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def collect(cls, graphs: Iterable[Graph]) -> "LabelSet":
        graphs = list(graphs)
        enhanced = list(filter(has_enhanced_graph, graphs))
        words = [word for graph in graphs for word in graph.words]
        encoded = (word for graph in enhanced for word in _encode(graph).words)
        return cls(
            tags=sorted({word.upos for word in words if word.upos} or {"X"}),
            tree=sorted({word.deprel for word in words if word.deprel} | {"root", "dep"}),
            graph=sorted({dep.label for word in encoded for dep in word.deps} | {"root", "dep"}),
            enhanced=bool(enhanced),
            spellings=learn_spellings(enhanced),
        )

    def extended(self, other: "LabelSet") -> "LabelSet":
        """These labels in their places, and after them those that only `other` has."""
        pairs = ((self.tags, other.tags), (self.tree, other.tree), (self.graph, other.graph))
        tags, tree, graph = (list(dict.fromkeys(ours + theirs)) for ours, theirs in pairs)
        spellings = {**self.spellings, **other.spellings}
        return LabelSet(tags, tree, graph, self.enhanced or other.enhanced, spellings)

    def target(self, graph: Graph) -> Target:
        tags, tree, labels = self._indices
        words = [
            (tags.get(w.upos, UNKNOWN), UNKNOWN, UNKNOWN)
            if w.head is None
            else (tags.get(w.upos, UNKNOWN), w.head, tree.get(w.deprel, UNKNOWN))
            for w in graph.words
        ]
        arcs = [
            (int(word.id), int(dep.head), labels.get(dep.label, UNKNOWN))
            for word in (_encode(graph).words if has_enhanced_graph(graph) else ())
            for dep in word.deps
            if dep.head != word.id
        ]
        return Target(words, arcs)

    def annotate(
        self,
        sentence: Graph,
        prediction: Prediction,
        keep_tags: bool,
        lemmatize: Callable[[str, str | None], str | None],
        ud_rules: bool,
    ) -> Graph:
        """Give a sentence's words the predicted tags and arcs, and the lemmas that they lack."""
        deps: list[list[Dep]] = [[] for _ in prediction.words]
        if self.enhanced:
            for dependent, head, label, sure in prediction.arcs:
                deps[dependent - 1].append(Dep(str(head), self.graph[label], round(sure, 4)))
        words = []
        for word, row, arcs in zip(sentence.words, prediction.words, deps, strict=True):
            tag, head, label, sure = row
            deprel, sure = self.tree[label], round(sure, 4)
            arcs = arcs or [Dep(str(head), deprel, sure)]
            upos = word.upos if keep_tags else self.tags[tag]
            lemma = word.lemma or as_column(lemmatize(word.form, upos))
            columns = (word.id, word.form, lemma, upos, word.xpos, word.feats)
            words.append(Node(*columns, head, deprel, tuple(arcs), word.misc, sure))
        graph = decode_graph(replace(sentence, nodes=tuple(words)))
        return restore_markers(enhance(graph) if ud_rules else graph, self.spellings)

    @cached_property
    def _indices(self) -> list[dict[str | None, int]]:
        return [{name: i for i, name in enumerate(n)} for n in (self.tags, self.tree, self.graph)]


def _encode(graph: Graph) -> Graph:
    return encode_graph(remove_markers(graph))
