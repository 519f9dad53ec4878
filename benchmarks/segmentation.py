"""Sentences and words from raw text, by `udeval`, with no parser. It needs the `dev` extra.

English and Tamil learn from their treebanks, as in `spacy train`. The others learn sentences from
the parallel text, as in `clbt transfer`.
"""

import io
from dataclasses import replace
from time import perf_counter

import typer
from spacy.language import Language
from udtools import udeval

from spacy_clbt import Graph, format_conllu
from spacy_clbt.pipeline.components.segmenter import segmenter_of
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.pipeline.languages import blank_pipeline

from .data import ntrex, paragraphs, treebank

SUPERVISED = ("en", "ta")


def with_flat_tree(graph: Graph) -> Graph:
    """The scorer reads only files that have trees."""
    words = (replace(word, head=int(word.id != "1"), deprel="dep") for word in graph.words)
    return replace(graph, nodes=tuple(words))


def measure(nlp: Language, gold: list[Graph]) -> str:
    start = perf_counter()
    docs = list(nlp.pipe(paragraphs(gold)))
    rate = sum(len(graph.words) for graph in gold) / (perf_counter() - start)
    found = [with_flat_tree(graph) for doc in docs for graph in load_graphs(doc)]
    texts = ("".join(map(format_conllu, graphs)) for graphs in (gold, found))
    scores = udeval.evaluate(*(udeval.load_conllu(io.StringIO(t), "text", {}) for t in texts))
    figures = (f"{name} {100 * scores[name].f1:.2f}" for name in ("Words", "Sentences"))
    return "  ".join([*figures, f"{rate:,.0f} words a second"])


def main(languages: str = "en,es,de,fr,it,ta", split: str = "test") -> None:
    for lang in languages.split(","):
        release, nlp = "2.7" if lang == "ta" else "2.16", blank_pipeline(lang)
        gold, segmenter = treebank(lang, release, split, "ISDT" * (lang == "it")), segmenter_of(nlp)
        print(lang, "rules  ", measure(nlp, gold))
        if lang in SUPERVISED:
            segmenter.splitter.learn(train := treebank(lang, release, "train"))
            segmenter.learn_sentences((graph.text for graph in train), nlp)
        else:
            segmenter.learn_sentences(ntrex(lang).target_lines(), nlp)
        print(lang, "trained", measure(nlp, gold), flush=True)


if __name__ == "__main__":
    typer.run(main)
