"""Embedding sources: Thinc layers that give a vector for each token of a Doc, or for each word."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from spacy import Vocab, registry
from spacy.tokens import Doc
from thinc.api import Model, get_torch_default_device, torch2xp, uniform_init, xp2torch
from thinc.layers import Embed, chain, with_array
from thinc.types import Floats2d
from torch import Tensor

from ...errors import ClbtError
from ...ud import Analysis
from ...ud.inventory import TAGS
from ..doc.handover import from_encoder, sentences_of, token_vectors, vectors_of

Tok2Vec = Model[list[Any], list[Floats2d]]
Embedded = tuple[list[Floats2d], Callable[[list[Floats2d]], list[Any]]]

_ROWS: dict[str | None, int] = {tag: row for row, tag in enumerate(TAGS)}


@dataclass(frozen=True)
class WordInput:
    """What a layer with the attribute `reads_words` takes as well as a Doc: one sentence."""

    words: Analysis
    vectors: Mapping[str, Tensor]  # by encoder
    vocab: Vocab

    @classmethod
    def of(cls, item: "Doc | WordInput") -> "WordInput":
        """A Doc's tokens stand for words."""
        if isinstance(item, WordInput):
            return item
        words = Analysis.of_words([t.text for t in item], upos=[t.pos_ or None for t in item])
        return cls(words, token_vectors(item) if vectors_of(item) else {}, item.vocab)

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def doc(self) -> Doc:
        """The words as tokens, for spaCy's own layers."""
        tags = [tag if tag in _ROWS else "X" for tag in self.words.upos]
        doc = Doc(self.vocab, list(self.words.form), pos=tags if any(self.words.upos) else None)  # type: ignore[arg-type]
        vectors_of(doc).update(self.vectors)
        return doc


def embed(layer: Tok2Vec, items: Sequence[Doc | WordInput], is_train: bool) -> Embedded:
    if layer.attrs.get("reads_words"):
        return layer(list(items), is_train)
    return layer([item.doc if isinstance(item, WordInput) else item for item in items], is_train)


@registry.architectures("spacy_clbt.encoder_listener.v1")
def encoder_listener(upstream: str, width: int) -> Tok2Vec:
    """Read the vectors of the component named `upstream`, and pass gradients back to it."""
    attrs = {"upstream": upstream, "reads_words": True}
    return Model("encoder_listener", _listen, init=_init, dims={"nO": width}, attrs=attrs)


@registry.architectures("spacy_clbt.upos_embedding.v1")
def upos_embedding(width: int) -> Tok2Vec:
    """A learned vector for each given UPOS, as in the CLBT paper. The parser keeps those tags."""
    rows: Model = Model("upos_rows", _tag_rows, attrs={"reads_upos": True})
    spread = partial(uniform_init, lo=-1.0, hi=1.0)
    table: Model = Embed(width, len(TAGS), initializer=spread)
    model: Tok2Vec = chain(rows, with_array(table))
    model.set_dim("nO", width)
    model.attrs["reads_words"] = True
    return model


def _init(model: Tok2Vec, X: list[Doc] | None = None, Y: object = None) -> None:
    """Thinc infers shapes by running the model on sample Docs that no encoder has seen."""
    for doc in X or ():
        words = sum(len(sentence.word_tokens) for sentence in sentences_of(doc))
        zeros = torch.zeros(words, model.get_dim("nO"), device=get_torch_default_device())
        vectors_of(doc).setdefault(model.attrs["upstream"], zeros)


def _listen(model: Tok2Vec, items: list[Doc | WordInput], is_train: bool) -> Embedded:
    upstream, width = model.attrs["upstream"], model.get_dim("nO")
    outputs = [from_encoder(WordInput.of(item).vectors, upstream) for item in items]
    if outputs and outputs[0].shape[1] != width:
        raise ClbtError(
            f"The component {upstream!r} gives vectors of width {outputs[0].shape[1]}, "
            f"but its listener is configured with width = {width}."
        )

    def backprop(d_outputs: list[Floats2d]) -> list[Any]:
        if learning := [i for i, output in enumerate(outputs) if output.requires_grad]:
            gradients = [xp2torch(d_outputs[i], device=outputs[i].device) for i in learning]
            # Another listener may still send its gradient through the same encoder.
            torch.autograd.backward([outputs[i] for i in learning], gradients, retain_graph=True)
        return []

    return [torch2xp(output.detach(), ops=model.ops) for output in outputs], backprop  # type: ignore[misc]


def _tag_rows(model: Model, items: list[Doc | WordInput], is_train: bool) -> Any:
    sentences = [WordInput.of(item).words for item in items]
    if untagged := next((words for words in sentences if words and not any(words.upos)), None):
        raise ClbtError(
            f"This pipeline reads UPOS, and the word {untagged.form[0]!r} has none. "
            "Give it CoNLL-U with tags, or Docs whose tokens have pos_."
        )
    rows = ([_ROWS.get(tag, _ROWS["X"]) for tag in words.upos] for words in sentences)
    return [model.ops.asarray1i(row) for row in rows], lambda gradient: []
