"""The component factories.

spaCy imports this module for every pipeline on the machine, so the components, and with them
transformers, are imported only when one is made.
"""

from typing import Any

from spacy.language import Language
from thinc.api import Model

ENCODER = "clbt_word_encoder"


@Language.factory(
    "clbt_segmenter",
    assigns=["token.is_sent_start", "doc.sents"],
    default_config={"lang": None, "max_length": 500},
)
def make_segmenter(nlp: Language, name: str, lang: str | None, max_length: int) -> Any:
    from .segmenter import Segmenter

    return Segmenter(name, lang or nlp.lang or "xx", max_length)


@Language.factory(
    ENCODER,
    default_config={
        "frozen": False,
        "model": {
            "@architectures": "spacy_clbt.word_encoder.v1",
            "name": "FacebookAI/xlm-roberta-base",
            "layers": [8],
        },
    },
)
def make_word_encoder(nlp: Language, name: str, model: Model, frozen: bool) -> Any:
    from .word_encoder import WordEncoderPipe

    return WordEncoderPipe(nlp.vocab, model, name, frozen)


@Language.factory("clbt_projector", default_config={"upstream": ENCODER})
def make_projector(nlp: Language, name: str, upstream: str) -> Any:
    from .projector import Projector

    return Projector(name, upstream)


@Language.factory(
    "dep_graph",
    assigns=[
        *("token.head", "token.dep", "token.pos", "token.lemma"),
        *("token.is_sent_start", "doc.sents"),
        *("doc._.dep_graph", "doc._.conllu", "span._.dep_graph", "token._.heads"),
    ],
    default_config={
        "lang": None,
        "lemmatize": True,
        "ud_rules": False,
        "model": {
            "@architectures": "spacy_clbt.graph_parser.v1",
            "tok2vec": {
                "@architectures": "spacy_clbt.encoder_listener.v1",
                "upstream": ENCODER,
                "width": 768,
            },
        },
    },
    default_score_weights={
        "pos_acc": 0.0,
        "dep_uas": 0.0,
        "dep_las": 0.5,
        "elas": 0.5,
        "eulas": 0.0,
    },
)
def make_dep_graph(
    nlp: Language, name: str, model: Model, lang: str | None, lemmatize: bool, ud_rules: bool
) -> Any:
    from .dep_graph import DepGraphParser

    return DepGraphParser(
        nlp.vocab, model, name, (lang or nlp.lang) if lemmatize else None, ud_rules
    )
