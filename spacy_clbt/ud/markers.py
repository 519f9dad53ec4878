"""Taking marker words out of enhanced labels (`obl:in` to `obl:[marker]`), and putting them back.

The parser never predicts a word. It comes from the parsed sentence, and so in its language.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from .analysis import Analysis
from .nodes import Dep, sort_deps, universal

MARKER = "[marker]"

# For each relation that takes a marker: the dependents that can be it, the preferred one first.
_MARKED_BY = {
    "nmod": ("case", "mark"),
    "obl": ("case", "mark"),
    "acl": ("case", "mark"),
    "advcl": ("case", "mark", "advmod"),
    "conj": ("cc",),
}
_NOMINAL = ("nmod", "obl")
_ANY_MARKER = ("mark", "case")
# Parts of those relations' labels that are not words. The basic tree shows any other subtypes.
_SUBTYPES = frozenset(("agent", "arg", "npmod", "poss", "relcl", "tmod", "unmarked"))
# The values of UD's Case feature.
_CASES = frozenset(
    "abe abl abs acc add ade all ben cau cmp cns com dat del dis ela equ erg ess gen ill ine ins "  # noqa: SIM905
    "lat loc nom par per sbe sbl spl sub sup tem ter tra voc".split()
)


def remove_markers(sentence: Analysis) -> Analysis:
    return _relabel(sentence, lambda markers, node, dep: markers.split_label(node, dep)[0])


def restore_markers(sentence: Analysis, spellings: Mapping[str, str] | None = None) -> Analysis:
    """Fill each placeholder from the sentence, or drop it where there is no marker to be found.

    A marker is its word's lemma, or the forms of several words, unless `spellings` has how the
    treebank's labels spell it. Of two markers treebanks take the first, and the guidelines both.
    """
    known = spellings or {}

    def restore(markers: Markers, node: str, dep: Dep) -> str:
        form, lemma = markers.find(node, dep, every=not known)
        marker = known.get(form) or (form if "_" in form else lemma)
        return dep.label.replace(f":{MARKER}", f":{marker}" if _fits_label(marker) else "")

    return _relabel(sentence, restore, lambda label: MARKER in label)


def with_cases(sentence: Analysis, everywhere: bool) -> Analysis:
    """The case in each label, as the features have it. The labels have placeholders for markers.

    With `everywhere`, each `obl` and `nmod` gets one, and otherwise those that have one already.
    """

    def takes_case(label: str) -> bool:
        return has_case(label) or (everywhere and universal(label) in _NOMINAL and ">" not in label)

    def inflected(markers: Markers, node: str, dep: Dep) -> str:
        if not (case := markers.case(node, dep)):
            return dep.label
        return f"{dep.label.rpartition(':')[0] if has_case(dep.label) else dep.label}:{case}"

    return _relabel(sentence, inflected, takes_case)


def learn_spellings(treebank: Iterable[Analysis]) -> dict[str, str]:
    """How labels mostly spell each marker's form: `and` for `&`, and `including` as it is."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in treebank:
        markers = Markers(sentence)
        for node, deps in sentence.by_id(sentence.deps).items():
            for dep in deps:
                spelled = markers.split_label(node, dep)[1]
                form, lemma = markers.find(node, dep) if spelled else ("", "")
                if form:  # One sighting is enough where the word's lemma bears it out.
                    counts[form][spelled] += 1 + (spelled == lemma)
    best = {form: spellings.most_common(1)[0] for form, spellings in sorted(counts.items())}
    return {form: spelled for form, (spelled, n) in best.items() if n > 1}


def with_placeholder(relation: str) -> str:
    """A basic label as an enhanced one, with room for a marker if it takes one."""
    return f"{relation}:{MARKER}" if relation in _MARKED_BY else relation


def has_case(label: str) -> bool:
    """Whether a label ends in a morphological case. Its marker must be gone: `per` can be both."""
    return ":" in label and label.rpartition(":")[2] in _CASES


@lru_cache(maxsize=1024)
def _fits_label(marker: str) -> bool:
    """UD allows only lower-case or caseless letters and marks there, in parts joined by `_`."""
    return all(
        part and all(unicodedata.category(c) in ("Ll", "Lm", "Lo", "Mn", "Mc", "Me") for c in part)
        for part in marker.split("_")
    )


def _relabel(
    sentence: Analysis,
    label_of: Callable[["Markers", str, Dep], str],
    is_wanted: Callable[[str], bool] = lambda label: True,
) -> Analysis:
    rows = {row for row, own in enumerate(sentence.deps) for dep in own if is_wanted(dep.label)}
    if not rows:
        return sentence
    markers = Markers(sentence)
    deps = [sort_deps(own) if own[1:] else own for own in sentence.deps]
    for row in rows:
        node = sentence.id[row]
        deps[row] = sort_deps(
            Dep(d.head, label_of(markers, node, d), d.probability) if is_wanted(d.label) else d
            for d in sentence.deps[row]
        )
    return sentence.but(deps=deps)


def _spell(words: Iterable[str]) -> str:
    return unicodedata.normalize("NFC", "_".join(words).lower().replace(" ", "_"))


class Markers:
    """Finds the marker words of a sentence's arcs. Nodes are their ids."""

    def __init__(self, nodes: Analysis) -> None:
        self.form, self.lemma = nodes.by_id(nodes.form), nodes.by_id(nodes.lemma)
        self.head, self.deprel = nodes.by_id(nodes.head), nodes.by_id(nodes.deprel)
        self.feats = nodes.by_id(feats or "" for feats in nodes.feats)
        self.subtypes = {deprel.partition(":")[2] for deprel in set(nodes.deprel) if deprel}
        # By head and relation. An empty node has its dependents in the enhanced graph only.
        self.children: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (node, deprel), deps in zip(self.deprel.items(), nodes.deps, strict=True):
            if deprel and deprel != "cc:preconj":
                self.children[str(self.head[node]), universal(deprel)].append(node)
            for dep in deps:
                if "." in dep.head or dep.label == "ref":
                    self.children[dep.head, universal(dep.label)].append(node)

    def split_label(self, node: str, dep: Dep) -> tuple[str, str]:
        """Return the label with a placeholder, and the marker that stood there, if any."""
        relation, *parts = dep.label.split(":")
        if not parts or dep.label == self.deprel[node]:
            return dep.label, ""
        _, found = self.find(node, dep)
        for i, part in enumerate(parts):
            is_grammar = part in _SUBTYPES or part in _CASES or part in self.subtypes
            is_word = relation in _MARKED_BY or not (part.isascii() and part.isalpha())
            if part == found or (is_word and not is_grammar):
                return ":".join([relation, *parts[:i], MARKER, *parts[i + 1 :]]), part
        return dep.label, ""

    def find(self, node: str, dep: Dep, every: bool = False) -> tuple[str, str]:
        """The marker with its `fixed` parts, spelled by forms and by lemmas. Both may be empty."""
        relations = _MARKED_BY.get(universal(dep.label), _ANY_MARKER)
        for carrier in self._carriers(node, dep):
            for relation in relations:
                if markers := self.children.get((carrier, relation)):
                    firsts = markers[: 2 if every and relation != "cc" else 1]
                    words = [w for m in firsts for w in (m, *self.children.get((m, "fixed"), ()))]
                    lemmas = [self.lemma[word] or self.form[word] for word in words]
                    return _spell([self.form[word] for word in words]), _spell(lemmas)
        return "", ""

    def case(self, node: str, dep: Dep) -> str | None:
        """That which the adposition governs, or else that of the noun or its relative pronoun."""
        for carrier in self._carriers(node, dep):
            for word in (*self.children.get((carrier, "case"), ())[:1], carrier):
                case = self.feats[word].partition("Case=")[2].partition("|")[0].lower()
                if case in _CASES:
                    return case
        return None

    def _carriers(self, node: str, dep: Dep) -> Iterable[str]:
        """The nodes on which the arc's marker may hang, the likeliest first."""
        if universal(dep.label) == "conj":
            # In "A, B and C", B takes the conjunction of the next conjunct that has one.
            yield node
            conjuncts = self.children.get((dep.head, "conj"), [])
            yield from (other for other in conjuncts if float(other) > float(node))
            yield from (other for other in reversed(conjuncts) if float(other) < float(node))
            return
        if str(self.head[node]) != dep.head:
            # In "the house in which", the noun takes the place and the marker of the pronoun.
            yield from self.children.get((node, "ref"), ())
        yield node
        while self.head[node] and universal(self.deprel[node] or "") == "conj":
            yield (node := str(self.head[node]))
