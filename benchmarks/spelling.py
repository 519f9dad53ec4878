"""What other spellings cost, and whether `PhraseMatcher` finds terms. It needs the `dev` extra."""

import random
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

import cyrtranslit
import typer
from spacy.matcher import PhraseMatcher

import spacy_clbt
from spacy_clbt import Graph
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.shipped.segmenting import learned_pipeline
from spacy_clbt.ud.graph import SurfaceToken, surface_tokens

from .data import paragraphs, treebank
from .multilingual import official_scores
from .segmentation import measure

app = typer.Typer()


def _graphs(lang: str, split: str) -> list[Graph]:
    return treebank(lang, "2.16", split)


def _respelled(graph: Graph, spell: Callable[[str], str]) -> Graph:
    nodes = tuple(replace(node, form=spell(node.form)) for node in graph.nodes)
    ranges = tuple(span._replace(form=spell(span.form)) for span in graph.ranges)
    return Graph(nodes, ranges, (f"# text = {spell(graph.text)}",))


@app.command()
def capitals(languages: str = "de,fi,ru", sentences: int = 200) -> None:
    """LAS on gold words, and words and sentences from raw text, as written and in capitals."""
    for lang in languages.split(","):
        nlp, plain = spacy_clbt.load(lang), _graphs(lang, "dev")[:sentences]
        for name, spell in (("as written", str), ("capitals", str.upper)):
            gold = [_respelled(graph, spell) for graph in plain]
            las = official_scores(gold, list(parse_gold_words(nlp, gold)))["LAS"]
            words, found = measure(learned_pipeline(lang), gold, paragraphs(gold))
            print(f"{lang}, {name}: LAS {las:.2f}, Words {words:.2f}, Sentences {found:.2f}")


@app.command()
def cyrillic() -> None:
    """The Serbian test set in Cyrillic: are its lemmas those of the Latin text, in one script?"""
    nlp, latin = spacy_clbt.load("sr"), _graphs("sr", "test")
    to_cyrillic = partial(cyrtranslit.to_cyrillic, lang_code="sr")
    parses = (
        parse_gold_words(nlp, gs) for gs in (latin, [_respelled(g, to_cyrillic) for g in latin])
    )
    one, other = ([word.lemma for graph in graphs for word in graph.words] for graphs in parses)
    same = sum(to_cyrillic(a) == b for a, b in zip(one, other, strict=True))
    print(f"{same:,} of {len(one):,} lemmas are the same")


def _terms(graph: Graph) -> Iterator[str]:
    """Its runs of proper nouns, with any hyphens among them, and its nouns that have a mark."""
    tokens = list(surface_tokens(graph))
    for is_name, run in groupby(tokens, _is_in_name):
        text = "".join(token.form + " " * token.space_after for token in run).strip(" -")
        if is_name and text:
            yield text
    yield from (t.form for t in tokens if t.words[0].upos == "NOUN" and not t.form.isalnum())


def _is_in_name(token: SurfaceToken) -> bool:
    return token.words[0].upos == "PROPN" or (token.form == "-" and not token.space_after)


@app.command()
def terms(languages: str = "en,es,de,ru", count: int = 500, split: str = "test") -> None:
    """A sample of all names and terms, and then one of those that have a mark in them."""
    for lang in languages.split(","):
        nlp = learned_pipeline(lang)
        texts = {term: graph.text for graph in _graphs(lang, split) for term in _terms(graph)}
        marked = [term for term in texts if not term.replace(" ", "").isalnum()]
        for name, pool in (("any", list(texts)), ("with a mark", marked)):
            chosen, missed = random.Random(0).sample(pool, min(len(pool), count)), []
            for term in chosen:
                (matcher := PhraseMatcher(nlp.vocab)).add("term", [nlp.make_doc(term)])
                missed += [term] * (not matcher(nlp.make_doc(texts[term])))
            print(f"{lang}, {name}: {len(chosen) - len(missed)} of {len(chosen)}, not {missed}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    app()
