"""A pipeline for a language, from multilingual weights."""

from typing import cast

from spacy import Language

from ...about import __version__
from ...core.base_model import base_model
from ...errors import warn
from ...pretrained.segmenter import segmenter_for
from ...pretrained.weights import Weights
from ...segment.languages import MULTILINGUAL, SMALL, language_name
from .. import ENCODER
from ..blank import facts_code
from ..components.segmenter import Segmenter, segmenter_of
from ..components.word_encoder import encoders_of
from ..loading import parser_of
from ..meta import add_sources, record_scores
from .cache import load_cached
from .segmenting import learned_pipeline, load_segmenter

# Below this LAS most arcs are wrong.
_POOR = 50


def build_pipeline(code: str, weights: Weights) -> Language:
    """`code` is a standard one."""
    manifest = weights.manifest
    nlp = learned_pipeline(code, folder=segmenter_for(weights.encoder_name))
    lang = facts_code(nlp)
    nlp.batch_size = manifest["batch_size"]
    nlp.add_pipe(ENCODER, config={"model": manifest["encoder"]})
    settings = {"lang": lang, "ud_rules": weights.decoding(lang).ud_rules}
    nlp.add_pipe("dep_graph", config={"model": manifest["parser"], **settings})
    _fill_networks(nlp, weights)

    zero_shot, name = lang not in manifest["languages"], language_name(code)
    description = f"A {'small ' * _is_small(weights)}Universal Dependencies parser for {name}."
    if zero_shot and lang != MULTILINGUAL:
        description += f" It is zero-shot: it has learned from {weights.data_of(lang)} alone."
    if warning := _warning(lang, name, weights):
        warn(warning)
        description += f" {warning}"
    nlp.meta.update(name=pipeline_name(weights), version=__version__, description=description)
    nlp.meta["zero_shot"] = zero_shot
    add_sources(nlp.meta, [*manifest["sources"], base_model()["credit"]])
    record_scores(nlp.meta, weights.scores.get(lang))
    return nlp


def fill_pipeline(nlp: Language, weights: Weights) -> None:
    """Give weights to a pipeline that was made from the config of a built one."""
    load_segmenter(cast(Segmenter, segmenter_of(nlp)), nlp, segmenter_for(weights.encoder_name))
    _fill_networks(nlp, weights)


def _fill_networks(nlp: Language, weights: Weights) -> None:
    parser, (encoder,) = parser_of(nlp), encoders_of(nlp)
    load_cached(parser, "parser", weights.digest, lambda: parser.set_network(weights.network()))
    parser.calibration = weights.calibration(parser.lang or MULTILINGUAL)
    if parser.lang == MULTILINGUAL:
        lines = {lang: weights.calibration(lang) for lang in weights.languages}
        parser.calibrations = {lang: line for lang, line in lines.items() if line}
    load_cached(encoder, "encoder", weights.digest, lambda: encoder.set_encoder(weights.encoder()))


def pipeline_name(weights: Weights) -> str:
    return "clbt_dep" + SMALL * _is_small(weights)


def _warning(lang: str, name: str, weights: Weights) -> str | None:
    kind, las = weights.kind_of(lang), weights.expected_las(lang)
    remedy = "Corrected trees help: see `clbt adapt`."
    if kind not in ("source", "projected"):
        remedy = "Parallel text helps: see `clbt transfer`."
    if las is None and kind == "unknown":
        return f"The encoder does not know {name}, so expect poor parses. {remedy}"
    if las is not None and las < _POOR:
        return f"Expect poor parses of {name}: its LAS is about {las:.0f}. {remedy}"
    return None


def _is_small(weights: Weights) -> bool:
    return bool(weights.encoder_name == base_model()["small"]["name"])
