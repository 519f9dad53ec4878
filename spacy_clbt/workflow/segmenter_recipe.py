"""Training the shipped segmenter, on the source treebanks and on NTREX's lines."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import cast

from thinc.api import fix_random_seed

from ..core.base_model import base_model, encoder_credit
from ..nn.boundaries import BoundaryNetwork, ProjectedTable
from ..nn.unigram import AnyTokenizer
from ..pretrained.segmenter import (
    new_network,
    read_manifest,
    stored_weights,
    unpack_finder,
    write_segmenter,
)
from ..segment.examples import from_graph, from_line, orthography_of
from ..segment.facts import language_facts
from ..segment.languages import listed_abbreviations
from ..segment.learned import Learned
from ..segment.positions import Orthography
from ..segment.word_rules import WordRules
from ..segment.word_splitter import WordSplitter
from ..training.fit import partly_undone
from ..training.segmenter import LanguageSentences, SegmenterSettings, train_network
from ..ud import Graph
from .assets import facts, parallel_file, parallel_lines
from .treebanks import listed_treebanks, source_sentences

RECIPE = SegmenterSettings(steps=4400, rate=0.002, rows=32, anonymous=0.3)
# The default one has only to get used to the small encoder's word embeddings.
SMALL_RECIPE = RECIPE._replace(steps=2200, rate=0.001)
# A treebank is drawn by the square root of its size, and up to so many times more often as no
# space shows where its words end.
_UNSPACED = 11.0
# The share of NTREX, which says nothing about tokens, but shows sentences in many more scripts.
_LINES = 0.15
# A second stage gives English this share, with these parts of the first stage's steps and rate.
_ENGLISH, _STEPS, _RATE = 0.6, 0.3, 0.6
# Going back this part of the way costs English little, and gives the others back what they lost.
_UNDONE = 1 / 3


def train_segmenter(
    assets: Path, folder: Path, encoder_name: str, start: Path | None, recipe: SegmenterSettings
) -> None:
    """It goes on from the weights in `start`, if there are any."""
    treebanks = source_sentences(assets)
    languages = {
        lang: _learn(lang, row, own) for row, (lang, own) in enumerate(treebanks.items(), 1)
    }
    by_language = {k: _corpus(own, languages[k].orthography, k) for k, own in treebanks.items()}
    corpora = list(by_language.values())
    lines = list(_lines(assets, languages))
    weight = sum(corpus.weight for corpus in corpora) * _LINES / (1 - _LINES) / len(lines)
    corpora += (corpus._replace(weight=weight) for corpus in lines)

    fix_random_seed(0)
    network, encoder = new_network(encoder_name, 1 + len(languages))
    if start:
        _take_weights(network, list(languages), encoder_name, start)
    train_network(network, encoder.pieces.tokenizer, corpora, recipe)
    _add_english(network, encoder.pieces.tokenizer, corpora, by_language["en"], recipe)
    credits = [bank.credit for bank in listed_treebanks() if bank.learn]
    credits += [facts()["credits"]["parallel"], base_model()["credit"]]
    credits += [credit for credit in [encoder_credit(encoder_name)] if credit not in credits]
    write_segmenter(network, encoder_name, languages, credits, folder)


def _take_weights(
    network: BoundaryNetwork, languages: list[str], encoder: str, start: Path
) -> None:
    """A language that is new to them begins as any other does."""
    weights = stored_weights(start, manifest := read_manifest(start))
    rows = (Learned.about(lang, manifest["languages"]).orthography.row for lang in languages)
    if manifest["encoder"] != encoder:
        table = cast(ProjectedTable, network.pieces)
        table.approach(unpack_finder(start, manifest).network.pieces)
        weights |= table.state_dict(prefix="pieces.")
    network.load_state_dict(weights | {"languages": weights["languages"][[0, *rows]]})


def _add_english(
    network: BoundaryNetwork,
    tokenizer: AnyTokenizer,
    corpora: list[LanguageSentences],
    english: LanguageSentences,
    first: SegmenterSettings,
) -> None:
    """English has the largest treebank, and many of its sentences end with no stop."""
    others = [corpus for corpus in corpora if corpus is not english]
    weight = sum(corpus.weight for corpus in others) * _ENGLISH / (1 - _ENGLISH)
    second = first._replace(steps=math.ceil(first.steps * _STEPS), rate=first.rate * _RATE)
    with partly_undone(network, _UNDONE):
        train_network(network, tokenizer, [english._replace(weight=weight), *others], second)


def _learn(lang: str, row: int, treebank: list[Graph]) -> Learned:
    known = Orthography(row, abbreviations=listed_abbreviations(lang))
    orthography = orthography_of(treebank, known)
    splitter = WordSplitter(WordRules(language_facts(lang), lang))
    splitter.learn(treebank, orthography.cuts_letters)
    return Learned(orthography, splitter.edits)


def _corpus(treebank: list[Graph], orthography: Orthography, lang: str) -> LanguageSentences:
    sentences = [from_graph(graph, orthography) for graph in treebank]
    is_hidden = [
        " " in word.form or (not word.gap and word.form[-1].isalpha() and after.form[0].isalpha())
        for sentence in sentences
        for word, after in pairwise(sentence.segments)
    ]
    weight = len(is_hidden) ** 0.5 * (1 + _UNSPACED * fmean(is_hidden) ** 0.75)
    return LanguageSentences(sentences, orthography, lang, weight)


def _lines(assets: Path, languages: Mapping[str, Learned]) -> Iterator[LanguageSentences]:
    """The languages that measure the segmenter stay out, as if there were no text in them."""
    held_out = {bank.lang for bank in listed_treebanks()} - languages.keys()
    codes = {parallel_file(code): code for code in facts()["ntrex"]}  # Some codes share a file.
    for code in codes.values():
        if (lang := code.partition("_")[0]) not in held_out:
            lines = filter(str.strip, parallel_lines(code, assets))
            unknown = Orthography(abbreviations=listed_abbreviations(lang))
            orthography = languages[lang].orthography if lang in languages else unknown
            yield LanguageSentences(list(map(from_line, lines)), orthography, lang)
