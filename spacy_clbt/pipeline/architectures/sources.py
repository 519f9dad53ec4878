"""Embedding sources: Thinc layers that give a vector for each token of a Doc."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from spacy import Vocab, registry
from spacy.tokens import Doc
from thinc.api import Model, PyTorchShim, get_torch_default_device, torch2xp, uniform_init, xp2torch
from thinc.layers import Embed, chain, with_array
from thinc.types import Floats2d
from torch import Tensor, nn

from ...core.sources import Encoded, EncoderSource
from ...errors import ClbtError
from ...ud import Analysis
from ...ud.rules import TAGS
from ..doc.handover import sentences_of, token_vectors, vectors_of

Tok2Vec = Model[list[Doc], list[Floats2d]]
Embedded = tuple[list[Floats2d], Callable[[list[Floats2d]], list[Any]]]

_ROWS: dict[str | None, int] = {tag: row for row, tag in enumerate(TAGS)}


class ThincSource(nn.Module):
    """Any tok2vec as one of the core's sources. It gets a Doc for each sentence."""

    def __init__(self, layer: Tok2Vec, vocab: Vocab) -> None:
        super().__init__()
        self.layer, self.vocab = layer, vocab

    def share_weights(self) -> None:
        """Let `fit` train it, through torch's views of Thinc's weights and of their gradients."""
        for i, node in enumerate(self.layer.walk()):
            for name in filter(node.has_param, node.param_names):
                node.set_grad(name, node.ops.xp.zeros_like(node.get_param(name)))
                self.register_parameter(
                    f"{i} {name}", weight := nn.Parameter(xp2torch(node.get_param(name)))
                )
                weight.grad = xp2torch(node.get_grad(name))
            for k, shim in enumerate(own for own in node.shims if isinstance(own, PyTorchShim)):
                self.add_module(f"{i} shim {k}", shim._model)

    def forward(self, sentences: Sequence[Encoded]) -> list[Tensor]:
        arrays, backprop = self.layer([as_doc(self.vocab, s) for s in sentences], self.training)
        rows, lengths = torch.cat([xp2torch(own) for own in arrays]), list(map(len, arrays))

        def send_back(gradient: Tensor) -> None:
            backprop(
                [torch2xp(own.contiguous(), ops=self.layer.ops) for own in gradient.split(lengths)]
            )

        if self.training:
            rows.requires_grad_().register_hook(send_back)
        return list(rows.split(lengths))


def as_doc(vocab: Vocab, sentence: Encoded) -> Doc:
    """The words as tokens, with their tags and vectors."""
    words, vectors = sentence
    tags = [tag if tag in _ROWS else "X" for tag in words.upos]
    doc = Doc(vocab, list(words.form), pos=tags if any(words.upos) else None)  # type: ignore[arg-type]
    vectors_of(doc).update(vectors)
    return doc


@registry.architectures("spacy_clbt.encoder_listener.v1")
def encoder_listener(upstream: str, width: int) -> Tok2Vec:
    """Read the vectors of the component named `upstream`, and pass gradients back to it."""
    attrs = {"upstream": upstream}
    return Model("encoder_listener", _listen, init=_init, dims={"nO": width}, attrs=attrs)


@registry.architectures("spacy_clbt.upos_embedding.v1")
def upos_embedding(width: int) -> Tok2Vec:
    """A learned vector for each given UPOS, as in the CLBT paper. The parser keeps those tags."""
    rows: Model = Model("upos_rows", _tag_rows, attrs={"reads_upos": True})
    spread = partial(uniform_init, lo=-1.0, hi=1.0)
    table: Model = Embed(width, len(TAGS), initializer=spread)
    model: Tok2Vec = chain(rows, with_array(table))
    model.set_dim("nO", width)
    return model


def _init(model: Tok2Vec, X: list[Doc] | None = None, Y: object = None) -> None:
    """Thinc infers shapes by running the model on sample Docs that no encoder has seen."""
    for doc in X or ():
        words = sum(len(sentence.word_tokens) for sentence in sentences_of(doc))
        zeros = torch.zeros(words, model.get_dim("nO"), device=get_torch_default_device())
        vectors_of(doc).setdefault(model.attrs["upstream"], zeros)


def _listen(model: Tok2Vec, docs: list[Doc], is_train: bool) -> Embedded:
    """For Thinc's own layers. The parser reads an encoder's vectors as they are."""
    source = EncoderSource(model.attrs["upstream"], model.get_dim("nO"))
    outputs = source([Encoded(Analysis.of_words([]), token_vectors(doc)) for doc in docs])

    def backprop(d_outputs: list[Floats2d]) -> list[Any]:
        if learning := [i for i, output in enumerate(outputs) if output.requires_grad]:
            gradients = [xp2torch(d_outputs[i], device=outputs[i].device) for i in learning]
            # Another listener may still send its gradient through the same encoder.
            torch.autograd.backward([outputs[i] for i in learning], gradients, retain_graph=True)
        return []

    return [torch2xp(output.detach(), ops=model.ops) for output in outputs], backprop  # type: ignore[misc]


def _tag_rows(model: Model, docs: list[Doc], is_train: bool) -> Any:
    if untagged := next((doc for doc in docs if len(doc) and not doc.has_annotation("POS")), None):
        raise ClbtError(
            f"This pipeline reads UPOS, and the word {untagged[0].text!r} has none. "
            "Give it CoNLL-U with tags, or Docs whose tokens have pos_."
        )
    rows = ([_ROWS.get(token.pos_, _ROWS["X"]) for token in doc] for doc in docs)
    return [model.ops.asarray1i(row) for row in rows], lambda gradient: []
