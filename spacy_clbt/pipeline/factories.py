"""The component factories.

spaCy imports this module for every pipeline on the machine, so the components, and with them
transformers, are imported only when one is made.
"""

from typing import Any

from spacy import Language
from thinc.api import Model

from ..process import collector_paused
from . import DEFAULT_ENCODER, ENCODER

_SENTENCES = ["token.is_sent_start", "doc.sents"]
_COLUMNS = ["token.head", "token.dep", "token.pos", "token.tag", "token.morph", "token.lemma"]
_EXTENSIONS = ["doc._.dep_graph", "doc._.conllu", "span._.dep_graph", "token._.heads"]
_EXTENSIONS += ["doc._.confidence"]
_XLMR = {"@architectures": "spacy_clbt.word_encoder.v1", "name": DEFAULT_ENCODER, "layers": [8]}
_LISTENER = {"@architectures": "spacy_clbt.encoder_listener.v1", "upstream": ENCODER, "width": 768}
_DECODING = {"lemmatize": True, "ud_rules": False, "case_labels": False}
_PARSER = {"@architectures": "spacy_clbt.graph_parser.v1", "tok2vec": _LISTENER}


@Language.factory(
    "clbt_segmenter",
    assigns=[*_SENTENCES, "doc._.language"],
    default_config={"lang": None, "max_length": 500},
)
def make_segmenter(nlp: Language, name: str, lang: str | None, max_length: int) -> Any:
    with collector_paused():  # It stands first, and so imports most of the package.
        from .components.segmenter import Segmenter

    return Segmenter(name, lang or nlp.lang or "xx", max_length)


@Language.factory(ENCODER, default_config={"frozen": False, "model": _XLMR})
def make_word_encoder(nlp: Language, name: str, model: Model, frozen: bool) -> Any:
    from .components.word_encoder import WordEncoderPipe

    return WordEncoderPipe(nlp.vocab, model, name, frozen)


@Language.factory("clbt_projector", default_config={"upstream": ENCODER})
def make_projector(nlp: Language, name: str, upstream: str) -> Any:
    from .components.projector import Projector

    return Projector(name, upstream)


@Language.factory(
    "dep_graph",
    assigns=_COLUMNS + _SENTENCES + _EXTENSIONS,
    default_config={"lang": None, **_DECODING, "model": _PARSER},
    default_score_weights=dict(pos_acc=0.0, dep_uas=0.0, dep_las=0.5, elas=0.5, eulas=0.0),  # noqa: C408
)
def make_dep_graph(
    nlp: Language,
    name: str,
    model: Model,
    lang: str | None,
    lemmatize: bool,
    ud_rules: bool,
    case_labels: bool,
) -> Any:
    from .components.dep_graph import DepGraphParser

    settings = lang or nlp.lang, lemmatize, ud_rules, case_labels
    return DepGraphParser(nlp, model, name, *settings)
