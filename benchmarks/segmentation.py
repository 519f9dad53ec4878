"""Words and sentences from raw text, by `udeval`, with no parser. It needs the `dev` extra.

The text has ten sentences to a paragraph, and English is also scored in its own paragraphs.
`--rules` adds the scores of the rules alone, and `--lines` those after learning from NTREX.
"""

import io
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import typer
from spacy.language import Language
from udtools import udeval

from spacy_clbt import Graph, format_conllu
from spacy_clbt.files import read_lines
from spacy_clbt.pipeline.blank import MissingTokenizerError, blank_pipeline
from spacy_clbt.pipeline.components.segmenter import segmenter_of
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.pipeline.learned_tokenizer import LEARNED_TOKENIZER
from spacy_clbt.pipeline.shipped.segmenting import load_segmenter
from spacy_clbt.pretrained.segmenter import SHIPPED_SEGMENTER
from spacy_clbt.workflow.assets import parallel_file

from .data import asset, by_language, gold_graphs, own_paragraphs, paragraphs, print_means


def with_flat_tree(graph: Graph) -> Graph:
    """The scorer reads only files that have trees."""
    words = (replace(word, head=int(word.id != "1"), deprel="dep", deps=()) for word in graph.words)
    return replace(graph, nodes=tuple(words))


def measure(nlp: Language, gold: list[Graph], texts: list[str]) -> list[float]:
    """The F1 of words and of sentences."""
    found = [graph for doc in nlp.pipe(texts) for graph in load_graphs(doc)]
    files = ("".join(format_conllu(with_flat_tree(g)) for g in graphs) for graphs in (gold, found))
    scores = udeval.evaluate(*(udeval.load_conllu(io.StringIO(t), "text", {}) for t in files))
    return [100 * scores[name].f1 for name in ("Words", "Sentences")]


def main(
    segmenter: Path = SHIPPED_SEGMENTER,
    languages: str = "",
    split: str = "test",
    rules: bool = False,
    lines: bool = False,
) -> None:
    warnings.simplefilter("ignore")
    results: dict[str, dict[str, float]] = {}
    for lang, banks in by_language(split, languages).items():
        gold, nlp = gold_graphs(banks, split), blank_pipeline(lang, LEARNED_TOKENIZER)
        load_segmenter(pipe := segmenter_of(nlp), nlp, segmenter)
        scores = {"": measure(nlp, gold, texts := paragraphs(gold))}
        if lang == "en":
            scores["own paragraphs"] = measure(nlp, gold, own_paragraphs(gold))
        if rules:
            with suppress(MissingTokenizerError):
                scores["rules"] = measure(blank_pipeline(lang), gold, texts)
        if lines and not banks[0].learn:
            pipe.learn_sentences(read_lines(asset(parallel_file(lang))), nlp)
            scores["with lines"] = measure(nlp, gold, texts)
        print(
            lang, *(f"{k} {words:.2f} {sentences:.2f}" for k, (words, sentences) in scores.items())
        )
        columns = (
            (f"{metric} {name}".strip(), value)
            for name, own in scores.items()
            for metric, value in zip(("Words", "Sentences"), own, strict=True)
        )
        results[lang] = dict(columns)
    print_means(results, dict.fromkeys(name for own in results.values() for name in own))


if __name__ == "__main__":
    typer.run(main)
