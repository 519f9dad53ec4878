"""Taking marker words out of enhanced labels (`obl:in` to `obl:[marker]`), and putting them back.

The parser never predicts a word. It comes from the parsed sentence, and so in its language.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from .types import Dep, Graph, Node, universal, with_deps

MARKER = "[marker]"

# For each relation that takes a marker: the dependents that can be it, the preferred one first.
_MARKED_BY = {
    "nmod": ("case", "mark"),
    "obl": ("case", "mark"),
    "acl": ("case", "mark"),
    "advcl": ("case", "mark", "advmod"),
    "conj": ("cc",),
}
_ANY_MARKER = ("mark", "case")
# Parts of those relations' labels that are not words. The basic tree shows any other subtypes.
_SUBTYPES = frozenset(("agent", "arg", "npmod", "poss", "relcl", "tmod", "unmarked"))
# The values of UD's Case feature.
_CASES = frozenset(
    "abe abl abs acc add ade all ben cau cmp cns com dat del dis ela equ erg ess gen ill ine ins "  # noqa: SIM905
    "lat loc nom par per sbe sbl spl sub sup tem ter tra voc".split()
)


def remove_markers(graph: Graph) -> Graph:
    sentence = _Sentence(graph)
    return _relabel(graph, lambda node, dep: sentence.split_label(node, dep)[0])


def restore_markers(graph: Graph, spellings: Mapping[str, str] | None = None) -> Graph:
    """Fill each placeholder from the sentence, or drop it where there is no marker to be found.

    A marker is its words' lemmas, unless `spellings` has how the treebank's labels spell its form.
    """
    if not any(MARKER in dep.label for node in graph.nodes for dep in node.deps):
        return graph
    sentence, known = _Sentence(graph), spellings or {}

    def restore(node: Node, dep: Dep) -> str:
        if MARKER not in dep.label:
            return dep.label
        words = sentence.find_marker(node, dep)
        marker = known.get(_spell(words, lemmas=False)) or _spell(words)
        return dep.label.replace(f":{MARKER}", f":{marker}" if _fits_label(marker) else "")

    return _relabel(graph, restore)


def with_placeholder(relation: str) -> str:
    """A basic label as an enhanced one, with room for a marker if it takes one."""
    return f"{relation}:{MARKER}" if relation in _MARKED_BY else relation


def labels_without_markers(graph: Graph) -> dict[tuple[str, Dep], str]:
    """For each node's id and arc: the label with a placeholder where its marker was."""
    sentence = _Sentence(graph)
    return {(n.id, dep): sentence.split_label(n, dep)[0] for n in graph.nodes for dep in n.deps}


def has_case(label: str) -> bool:
    """Whether a label ends in a morphological case. Its marker must be gone: `per` can be both."""
    return ":" in label and label.rpartition(":")[2] in _CASES


def learn_spellings(graphs: Iterable[Graph]) -> dict[str, str]:
    """How labels mostly spell each marker's form: `and` for `&`, and `including` as it is."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for graph in graphs:
        sentence = _Sentence(graph)
        for node in graph.nodes:
            for dep in node.deps:
                spelled = sentence.split_label(node, dep)[1]
                if spelled and (words := sentence.find_marker(node, dep)):
                    # One sighting is enough where the word's lemma bears it out.
                    counts[_spell(words, lemmas=False)][spelled] += 1 + (spelled == _spell(words))
    best = {form: spellings.most_common(1)[0] for form, spellings in sorted(counts.items())}
    return {form: spelled for form, (spelled, n) in best.items() if n > 1}


def _relabel(graph: Graph, label_of: Callable[[Node, Dep], str]) -> Graph:
    nodes = []
    for node in graph.nodes:
        deps = tuple([Dep(dep.head, label_of(node, dep), dep.probability) for dep in node.deps])
        nodes.append(node if deps == node.deps else with_deps(node, deps))
    return replace(graph, nodes=tuple(nodes))


def _spell(words: list[Node], lemmas: bool = True) -> str:
    spelled = "_".join((lemmas and word.lemma) or word.form for word in words)
    return unicodedata.normalize("NFC", spelled.lower().replace(" ", "_"))


def _fits_label(marker: str) -> bool:
    """UD allows only lower-case or caseless letters and marks there, in parts joined by `_`."""
    return all(
        part and all(unicodedata.category(c) in ("Ll", "Lm", "Lo", "Mn", "Mc", "Me") for c in part)
        for part in marker.split("_")
    )


class _Sentence:
    """Finds the marker words of a sentence's arcs."""

    def __init__(self, graph: Graph) -> None:
        self.nodes = {node.id: node for node in graph.nodes}
        self.subtypes = {w.deprel.partition(":")[2] for w in graph.words if w.deprel}
        # By head and relation. An empty node has its dependents in the enhanced graph only.
        self.children: dict[tuple[str, str], list[Node]] = defaultdict(list)
        for node in graph.nodes:
            if node.deprel and node.deprel != "cc:preconj":
                self.children[str(node.head), universal(node.deprel)].append(node)
            for dep in node.deps:
                if "." in dep.head or dep.label == "ref":
                    self.children[dep.head, universal(dep.label)].append(node)

    def split_label(self, node: Node, dep: Dep) -> tuple[str, str]:
        """Return the label with a placeholder, and the marker that stood there, if any."""
        relation, *parts = dep.label.split(":")
        if not parts or dep.label == node.deprel:
            return dep.label, ""
        found = _spell(self.find_marker(node, dep))
        for i, part in enumerate(parts):
            is_grammar = part in _SUBTYPES or part in _CASES or part in self.subtypes
            is_word = relation in _MARKED_BY or not (part.isascii() and part.isalpha())
            if part == found or (is_word and not is_grammar):
                return ":".join([relation, *parts[:i], MARKER, *parts[i + 1 :]]), part
        return dep.label, ""

    def find_marker(self, node: Node, dep: Dep) -> list[Node]:
        """The marker with its `fixed` parts, or nothing."""
        relations = _MARKED_BY.get(universal(dep.label), _ANY_MARKER)
        for carrier in self._carriers(node, dep):
            for relation in relations:
                if markers := self.children.get((carrier.id, relation)):
                    return [markers[0], *self.children.get((markers[0].id, "fixed"), ())]
        return []

    def _carriers(self, node: Node, dep: Dep) -> Iterable[Node]:
        """The nodes on which the arc's marker may hang, the likeliest first."""
        if universal(dep.label) == "conj":
            # In "A, B and C", B takes the conjunction of the next conjunct that has one.
            yield node
            conjuncts = self.children.get((dep.head, "conj"), [])
            position = float(node.id)
            yield from (other for other in conjuncts if float(other.id) > position)
            yield from (other for other in reversed(conjuncts) if float(other.id) < position)
            return
        if str(node.head) != dep.head:
            # In "the house in which", the noun takes the place and the marker of the pronoun.
            yield from self.children.get((node.id, "ref"), ())
        yield node
        while node.head and node.deprel and universal(node.deprel) == "conj":
            node = self.nodes[str(node.head)]
            yield node
