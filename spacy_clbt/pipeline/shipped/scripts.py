"""The scripts in which a language is written, for which its wheel has exact embeddings."""

import langcodes
from langcodes.data_dicts import LIKELY_SUBTAGS
from spacy import Language

from ...core.encoder_io import load_pretrained
from ...nn.quantization import Int8Embedding
from ...nn.split_table import is_coarse
from ..components.word_encoder import encoders_of
from ..saving import copy_pipeline

# Unicode's scripts for the languages that mix several, or are commonly written in either of two.
_MIXED = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}
_ALSO = {"az": "Cyrl", "bs": "Cyrl", "kk": "Latn", "ku": "Arab", "sr": "Latn", "uz": "Cyrl"}
_ALSO |= {"grc": "Grek"}


def scripts_of(code: str) -> set[str]:
    """Empty for a language whose script is not known."""
    try:
        tag = langcodes.get(code)
    except ValueError:
        return set()
    # For a language that it does not know, `maximize` would answer with English's script.
    script = tag.maximize().script if tag.script or tag.language in LIKELY_SUBTAGS else None
    if not script:
        return set()
    return set(f"{_MIXED.get(script, script)} {_ALSO.get(tag.language or '', '')}".split())


def able_to_read(nlp: Language, code: str) -> Language:
    """The pipeline, or a copy in which a wheel's coarse embeddings are the base model's again."""
    coarse = [pipe.name for pipe in encoders_of(nlp) if pipe.encoder.has_coarse_table]
    if not coarse or set() < scripts_of(code) <= scripts_of(nlp.meta["lang"]):
        return nlp
    copy = copy_pipeline(nlp)
    for pipe in (pipe for pipe in encoders_of(copy) if pipe.name in coarse):
        own = pipe.encoder.transformer.get_input_embeddings()
        published = load_pretrained(pipe.model.attrs["name"], [0]).transformer
        exact = Int8Embedding.of(published.get_input_embeddings().weight.detach())
        rows = is_coarse(own.weight)
        own.weight[rows], own.scale[rows] = exact.weight[rows], exact.scale[rows]
        pipe.encoder.transformer.config.coarse_table = False
        pipe.encoder.weights_changed()
    return copy
