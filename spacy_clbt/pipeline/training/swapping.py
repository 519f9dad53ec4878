"""Putting one encoder in the place of all that a trained parser reads."""

from collections.abc import Sequence
from typing import Any

import torch
from spacy import Language
from spacy.pipeline import TrainablePipe

from ...errors import ClbtError
from ...nn.encoder import WordEncoder
from ...nn.least_squares import Sums, fit_ridge
from ...nn.pieces import InLanguage, Words
from ...segment.truecasing import plain_forms
from ...ud import Graph
from .. import ENCODER
from ..architectures.static_vectors import drop_unread_vectors
from ..blank import facts_code
from ..components.projector import projectors_of
from ..components.word_encoder import encoders_of
from ..loading import core_of, full_name, parser_of
from ..saving import remake

_LISTENER = "spacy_clbt.encoder_listener.v1"
_SAMPLE = 1000  # sentences


def check_swappable(nlp: Language, purpose: str) -> None:
    parser, refusal = parser_of(nlp), f"{full_name(nlp)} cannot {purpose}"
    if parser.reads_upos:
        raise ClbtError(f"{refusal}: it must read words alone, and no tags.")
    for name, pipe in nlp.components:
        inner = pipe.model.walk() if isinstance(pipe, TrainablePipe) else ()
        if pipe is not parser and any(layer.name == "encoder_listener" for layer in inner):
            raise ClbtError(
                f"{refusal}: {name} reads its encoder too. "
                "Remove that component, and train it again on the new pipeline."
            )


def swap_encoder(
    nlp: Language,
    name: str,
    encoder: WordEncoder,
    sentences: Sequence[Graph],
    rate_scale: float | None = None,
) -> None:
    """Let the parser read only `encoder`, which is the model `name`.

    A map from its vectors to those that the parser has read is fitted on some of the `sentences`,
    and becomes part of the parser, which so starts much as it is.
    """
    words = sample_words(sentences, facts_code(nlp))
    sides = encoder.predict(words), core_of(nlp).read(words)
    weight = fit_ridge(Sums.of(*map(torch.cat, sides)))
    old, pipes = parser_of(nlp), encoders_of(nlp)
    own = pipes[0].name if len(pipes) == 1 else ENCODER
    if len(pipes) == 1 and not pipes[0].frozen:
        rate_scale = rate_scale or nlp.get_pipe_config(own)["model"].get("rate_scale", 1.0)
    for pipe in (*pipes, *projectors_of(nlp)):
        nlp.remove_pipe(pipe.name)
    model = {"@architectures": "spacy_clbt.word_encoder.v1", "name": name, "layers": encoder.layers}
    config = {
        "frozen": False,
        "model": model | {"rate_scale": rate_scale or WordEncoder.rate_scale},
    }
    added: Any = nlp.add_pipe(ENCODER, own, before=old.name, config=config)
    added.set_encoder(encoder)

    parser = nlp.get_pipe_config(old.name).copy()["model"]
    listener = {"@architectures": _LISTENER, "upstream": own, "width": encoder.width}
    if sources := parser["tok2vec"].get("sources"):
        source = next(iter(sources)) if len(sources) == 1 else "encoder"
        parser["tok2vec"].update(sources={source: listener}, mask=None)
    else:
        parser["tok2vec"] = listener
    remake(nlp, nlp, old.name, model=parser).take_over(old, lambda w: w @ weight.to(w.device))
    if any(layer.name == "static_vectors" for layer in old.embedder.walk()):
        drop_unread_vectors(nlp)


def sample_words(treebank: Sequence[Graph], lang: str) -> list[Words]:
    """Enough to fit a map between two encoders."""
    return [
        InLanguage(plain_forms(graph, lang), lang)
        for graph in treebank[:: len(treebank) // _SAMPLE + 1]
    ]
