"""Putting one encoder in the place of all that a trained parser reads."""

from typing import Any

from spacy import Language
from spacy.pipeline import TrainablePipe
from thinc.api import xp2torch
from torch import Tensor

from ..errors import ClbtError
from ..nn.encoder import WordEncoder
from ..pipeline import ENCODER
from ..pipeline.architectures.sources import embed
from ..pipeline.architectures.static_vectors import drop_unread_vectors
from ..pipeline.components.projector import projectors_of
from ..pipeline.components.word_encoder import encoders_of
from ..pipeline.loading import Encoded, encoded_inputs, full_name, parser_of
from ..pipeline.saving import remake
from .loop import ENCODER_RATE_SCALE

_LISTENER = "spacy_clbt.encoder_listener.v1"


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


def encoded(nlp: Language, sentences: list[list[str]]) -> list[Encoded]:
    vectors = {pipe.name: pipe.encoder.predict(sentences) for pipe in encoders_of(nlp)}
    return [
        Encoded(words, {name: rows[i] for name, rows in vectors.items()})
        for i, words in enumerate(sentences)
    ]


def parser_inputs(nlp: Language, sentences: list[Encoded]) -> list[Tensor]:
    """The vectors that the parser's network reads."""
    parser = parser_of(nlp)
    arrays, _ = embed(parser.embedder, list(encoded_inputs(nlp, sentences)), is_train=False)
    return [xp2torch(rows, device=parser.network.root.device) for rows in arrays]


def swap_encoder(
    nlp: Language, name: str, encoder: WordEncoder, weight: Tensor, rate_scale: float | None = None
) -> None:
    """Let the parser read only `encoder`, which is the model `name`.

    `weight` maps its vectors to those that the parser has read, and becomes part of the parser.
    """
    old, pipes = parser_of(nlp), encoders_of(nlp)
    own = pipes[0].name if len(pipes) == 1 else ENCODER
    if len(pipes) == 1 and not pipes[0].frozen:
        rate_scale = rate_scale or nlp.get_pipe_config(own)["model"].get("rate_scale", 1.0)
    for pipe in (*pipes, *projectors_of(nlp)):
        nlp.remove_pipe(pipe.name)
    model = {"@architectures": "spacy_clbt.word_encoder.v1", "name": name, "layers": encoder.layers}
    config = {"frozen": False, "model": model | {"rate_scale": rate_scale or ENCODER_RATE_SCALE}}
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
