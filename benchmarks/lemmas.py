"""The lemmatiser alone, given gold tags. It learns from four fifths of each language's sentences.

A wrong lemma counts as invented unless it is the form, or a lemma of the treebank or dictionary.
`--fit` prints the weights of `lemmas/guessing.py`.
"""

from collections.abc import Iterator
from statistics import fmean

import torch
import typer

from spacy_clbt.lemmas.guessing import Evidence
from spacy_clbt.lemmas.lemmatizer import Lemmatizer
from spacy_clbt.lemmas.lexicon import TaggedWord, tagged_words, write_lexicon
from spacy_clbt.lemmas.notation import plain_lemma
from spacy_clbt.segment.dictionary import listed_lemma
from spacy_clbt.segment.spelling import lower, plain_word
from spacy_clbt.ud import Analysis, Graph
from spacy_clbt.workflow.treebanks import source_sentences

from .data import DOWNLOADS

_MOST_WORDS, _MOST_CANDIDATES = 3000, 14
Cases = list[tuple[TaggedWord, str]]


def split(graphs: list[Graph], lang: str) -> tuple[Lemmatizer, Cases]:
    sentences = [Analysis.of(graph).words.but(lang=lang) for graph in graphs]
    cut = len(sentences) * 4 // 5
    cases = [
        (word._replace(form=form), plain_lemma(form, lemma, word.upos, lang))
        for words in sentences[cut:]
        for word, lemma in zip(tagged_words(words), words.lemma, strict=True)
        if lemma and (form := plain_word(word.form, lang))
    ]
    return Lemmatizer(write_lexicon(sentences[:cut]), lang), cases[:_MOST_WORDS]


def choices(lemmatizer: Lemmatizer, cases: Cases) -> Iterator[list[Evidence]]:
    """The candidates for each unknown word, with the right one first."""
    for word, lemma in cases:
        if (words := lemmatizer.class_of(word)) and not words.look_up(word):
            form, right = (lower(text, lemmatizer.lang) for text in (word.form, lemma))
            found = words.guesser.candidates(form, word.feats, lemmatizer.in_any_class(form))
            if right in found:
                yield [found.pop(right), *found.values()]


def fitted(rows: list[list[Evidence]]) -> Evidence:
    blank = [[0.0] * len(Evidence._fields)] * _MOST_CANDIDATES
    evidence = torch.tensor([[*row, *blank[len(row) :]] for row in rows]).float()
    absent = torch.arange(_MOST_CANDIDATES) >= torch.tensor(list(map(len, rows)))[:, None]
    weights = torch.zeros(len(Evidence._fields), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = -(evidence @ weights).masked_fill(absent, -1e9).log_softmax(1)[:, 0].mean()
        value.backward()
        return value

    optimizer.step(loss)
    return Evidence(*(round(weight, 2) for weight in weights.tolist()))


def measure(lemmatizer: Lemmatizer, cases: Cases, known: set[str]) -> tuple[float, float]:
    """The percentages of right and of invented lemmas."""
    found = [(lemmatizer.lemma(word) or word.form, word.form, lemma) for word, lemma in cases]
    wrong = [(own.lower(), form.lower()) for own, form, lemma in found if own != lemma]
    new = [own for own, form in wrong if own != form and own not in known]
    invented = [own for own in new if not listed_lemma(own, lemmatizer.lang)]
    return 100 - 100 * len(wrong) / len(cases), 100 * len(invented) / len(cases)


def main(fit: bool = False) -> None:
    rows, figures = [], []
    for lang, graphs in source_sentences(DOWNLOADS.parent).items():
        lemmatizer, cases = split(graphs, lang)
        if cases and fit:
            rows += choices(lemmatizer, cases)
        elif cases:
            known = {word.lemma.lower() for graph in graphs for word in graph.words if word.lemma}
            figures.append(measure(lemmatizer, cases, known))
            print(lang, "right {:.1f}, invented {:.1f}".format(*figures[-1]), flush=True)
    if fit:
        print(fitted(rows))
    else:
        print("Mean: right {:.2f}, invented {:.2f}".format(*map(fmean, zip(*figures, strict=True))))


if __name__ == "__main__":
    typer.run(main)
