"""How often `clbt adapt` takes gold DEPS for stale, and how many corrections it notices."""

import random
from dataclasses import replace

from spacy_clbt import Graph
from spacy_clbt.ud import has_enhanced_graph, relation_of
from spacy_clbt.ud.contradictions import find_contradictions

from .data import treebank

LANGUAGES = "bg cs en et fi it lt lv nl pl sk sv ta uk"


def corrected(graph: Graph, draw: random.Random) -> Graph:
    """One word gets another word's relation, or its grandparent as head, and DEPS stays."""
    word = draw.choice([word for word in graph.words if word.head])
    grandparent = graph.words[(word.head or 0) - 1].head
    if grandparent and draw.random() < 0.5:
        new = replace(word, head=grandparent)
    else:
        others = (other for other in graph.words if relation_of(other) != relation_of(word))
        new = replace(word, deprel=draw.choice([w.deprel for w in others if w.head] or ["list"]))
    return replace(graph, nodes=tuple(new if node is word else node for node in graph.nodes))


def main() -> None:
    print("language  sentences  gold flagged  corrections noticed")
    for lang in LANGUAGES.split():
        gold = [g for g in treebank(lang, "2.7", "test") if has_enhanced_graph(g) and g.words[1:]]
        draw = random.Random(0)
        flagged = len(find_contradictions(gold))
        noticed = len(find_contradictions([corrected(graph, draw) for graph in gold]))
        print(f"{lang:8}{len(gold):11}{flagged:14}{noticed:21}")


if __name__ == "__main__":
    main()
