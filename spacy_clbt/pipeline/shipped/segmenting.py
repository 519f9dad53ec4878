"""Choosing how a new pipeline splits text: with the shipped segmenter, or by rules."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from spacy import Language

from ...pretrained.segmenter import SHIPPED_SEGMENTER, read_manifest, segmenter_for, unpack_finder
from ...segment.languages import MULTILINGUAL
from ...segment.learned import Learned
from ..blank import MissingTokenizerError, blank_pipeline, facts_code
from ..components.segmenter import Segmenter, segmenter_of
from ..components.word_encoder import encoders_of
from ..learned_tokenizer import LEARNED_TOKENIZER
from ..meta import add_sources
from .cache import load_cached

# spaCy's rules cut these into characters or whole clauses.
_NO_WORDS_BY_RULES = ("bo", "dz", "km", "lo", "my", "yue", "zh")


def learned_pipeline(
    code: str,
    tokenizer: str | None = None,
    words: Path | None = None,
    folder: Path = SHIPPED_SEGMENTER,
) -> Language:
    """One that only segments. With another `tokenizer`, the network still finds the sentences."""
    nlp = blank_pipeline(code, tokenizer or LEARNED_TOKENIZER, words=words)
    load_segmenter(cast(Segmenter, segmenter_of(nlp)), nlp, folder)
    return nlp


def load_segmenter(pipe: Segmenter, nlp: Language, folder: Path) -> None:
    """Give the segmenter of `nlp` the network, and all that was learned about its language."""
    manifest, shared = read_manifest(folder), Segmenter(pipe.name, pipe.lang, pipe.max_length)

    def unpack() -> None:
        shared.finder = unpack_finder(folder, manifest)

    load_cached(shared, "segmenter", manifest["sha256"], unpack)
    orthography, pipe.splitter.edits = Learned.about(pipe.lang, manifest["languages"])
    pipe.finder = shared.finder and replace(shared.finder, orthography=orthography)
    pipe.languages = manifest["languages"] if pipe.lang == MULTILINGUAL else {}
    add_sources(nlp.meta, manifest["sources"])


def pipeline_like(
    source: Language,
    code: str,
    tokenizer: str | None = None,
    tokenized: bool = False,
    words: Path | None = None,
) -> Language:
    """One that segments another language as `source` segments its own."""
    segmenter = segmenter_of(source)
    if tokenizer == LEARNED_TOKENIZER or (segmenter and segmenter.finder):
        encoder = next((pipe.model.attrs["name"] for pipe in encoders_of(source)), None)
        return learned_pipeline(code, tokenizer, words, segmenter_for(encoder))
    return blank_pipeline(code, tokenizer, tokenized, words)


def counting_pipeline(
    code: str, tokenizer: str | None = None, tokenized: bool = False, words: Path | None = None
) -> Language:
    """The one whose words a file of links counts.

    It splits by rules wherever they give words, so that the links outlast the weights.
    """
    try:
        nlp = blank_pipeline(code, tokenizer, tokenized, words)
    except MissingTokenizerError:
        if tokenizer:
            raise
        return learned_pipeline(code, words=words)
    needs_network = not (tokenizer or tokenized) and facts_code(nlp) in _NO_WORDS_BY_RULES
    if needs_network or tokenizer == LEARNED_TOKENIZER:
        return learned_pipeline(code, words=words)
    return nlp
