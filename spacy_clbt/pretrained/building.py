"""A pipeline for a language, from multilingual weights."""

from typing import Any

from spacy import Language

from ..about import __version__
from ..errors import warn
from ..pipeline import ENCODER
from ..pipeline.languages import facts_code
from ..pipeline.meta import add_sources, record_scores
from .base_model import base_model, encoder_knows
from .cache import load_cached
from .codes import MULTILINGUAL, language_name
from .segmenting import learned_pipeline
from .weights import Weights


def build_pipeline(code: str, weights: Weights) -> Language:
    """`code` is a standard one."""
    nlp, manifest = learned_pipeline(code), weights.manifest
    lang = facts_code(nlp)
    nlp.batch_size = manifest["batch_size"]
    encoder: Any = nlp.add_pipe(ENCODER, config={"model": manifest["encoder"]})
    # A language whose treebank has enhanced graphs gets the learned ones, with no rule over them.
    settings = {"lang": lang, "ud_rules": lang not in manifest["with_graphs"]}
    parser: Any = nlp.add_pipe("dep_graph", config={"model": manifest["parser"], **settings})
    load_cached(
        parser, "parser", weights.digest, lambda: parser.restore_files(weights.parser_files())
    )
    parser.calibration = weights.calibrations.get(kind_of(lang, weights))
    load_cached(encoder, "encoder", weights.digest, lambda: encoder.set_encoder(weights.encoder()))

    zero_shot, name = lang not in manifest["languages"], language_name(code)
    description = f"A Universal Dependencies parser for {name}."
    if zero_shot and lang != MULTILINGUAL:
        description += " It is zero-shot: it has learned only from other languages' treebanks."
        if not encoder_knows(lang):
            warning = f"The encoder does not know {name}, so expect poor parses."
            warn(f"{warning} Parallel text helps: see `clbt transfer`.")
            description += f" {warning}"
    nlp.meta.update(name="clbt_dep", version=__version__, description=description)
    nlp.meta["zero_shot"] = zero_shot
    add_sources(nlp.meta, [*manifest["sources"], base_model()["credit"]])
    record_scores(nlp.meta, weights.scores.get(lang))
    return nlp


def kind_of(lang: str, weights: Weights) -> str:
    if lang in weights.manifest["languages"]:
        return "source"
    return "unseen" if encoder_knows(lang) or lang == MULTILINGUAL else "unknown"
