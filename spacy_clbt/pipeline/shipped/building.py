"""A pipeline for a language, from multilingual weights."""

from typing import Any

from spacy import Language

from ...about import __version__
from ...core.base_model import base_model, encoder_knows
from ...errors import warn
from ...pretrained.weights import Weights
from ...segment.languages import MULTILINGUAL, SMALL, language_name
from .. import ENCODER
from ..blank import facts_code
from ..components.segmenter import segmenter_of
from ..components.word_encoder import encoders_of
from ..meta import add_sources, record_scores
from .cache import load_cached
from .segmenting import learned_pipeline


def build_pipeline(code: str, weights: Weights) -> Language:
    """`code` is a standard one."""
    nlp, manifest = learned_pipeline(code), weights.manifest
    lang = facts_code(nlp)
    nlp.batch_size = manifest["batch_size"]
    encoder: Any = nlp.add_pipe(ENCODER, config={"model": manifest["encoder"]})
    decoding = weights.decoding(lang)
    settings = {"model": manifest["parser"], "lang": lang, "ud_rules": decoding.ud_rules}
    parser: Any = nlp.add_pipe("dep_graph", config=settings)
    load_cached(parser, "parser", weights.digest, lambda: parser.set_network(weights.network()))
    parser.calibration = decoding.calibration
    load_cached(encoder, "encoder", weights.digest, lambda: _unpack_encoder(nlp, weights))

    zero_shot, name = lang not in manifest["languages"], language_name(code)
    description = f"A {'small ' * _is_small(weights)}Universal Dependencies parser for {name}."
    if zero_shot and lang != MULTILINGUAL:
        description += " It is zero-shot: it has learned only from other languages' treebanks."
        if not encoder_knows(lang):
            warning = f"The encoder does not know {name}, so expect poor parses."
            warn(f"{warning} Parallel text helps: see `clbt transfer`.")
            description += f" {warning}"
    nlp.meta.update(name=pipeline_name(weights), version=__version__, description=description)
    nlp.meta["zero_shot"] = zero_shot
    add_sources(nlp.meta, [*manifest["sources"], base_model()["credit"]])
    record_scores(nlp.meta, weights.scores.get(lang))
    return nlp


def pipeline_name(weights: Weights) -> str:
    return "clbt_dep" + SMALL * _is_small(weights)


def _unpack_encoder(nlp: Language, weights: Weights) -> None:
    encoder, segmenter = weights.encoder(), segmenter_of(nlp)
    if _is_small(weights) and segmenter and segmenter.finder:
        # Its own tokenizer is the same but for how it is written, and one loads faster than two.
        encoder.pieces.tokenizer = segmenter.finder.tokenizer
    encoders_of(nlp)[0].set_encoder(encoder)


def _is_small(weights: Weights) -> bool:
    return bool(weights.manifest["encoder"]["name"] == base_model()["small"]["name"])
