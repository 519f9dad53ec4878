"""The `clbt_word_encoder` component."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer
from torch import Tensor

from ..errors import ClbtError
from ..models.architectures import torch_module, torch_shim
from ..models.cache import FeatureCache
from ..models.encoder import WordEncoder
from ..models.encoder_io import dump_encoder, load_pretrained, restore_encoder, with_layers
from ..models.handover import WordVectors, put_vectors
from .batched import BatchedPipe
from .donors import find_donor
from .storage import Sentence
from .stored import StoredAsFiles
from .words import sentences_of

_Encode = Callable[[list[list[str]]], list[Tensor]]


class WordEncoderPipe(StoredAsFiles, BatchedPipe):
    """Computes one vector per syntactic word, for the listeners that name this component."""

    FORMAT = 2

    def __init__(self, vocab: Vocab, model: Model[Any, Any], name: str, frozen: bool) -> None:
        super().__init__(vocab, model, name)
        self.frozen = frozen
        # Checkpoints set this: they leave out the weights that the base model still has.
        self.omit_frozen = False
        self._is_tuned = False
        self._cache: FeatureCache | None = None
        self._parses_from_cache = False

    @property
    def encoder(self) -> WordEncoder:
        encoder: WordEncoder = torch_module(self.model)
        return encoder

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        cache: str | None = None,
        pipeline: str | None = None,
    ) -> None:
        """Load the model as published, or as `pipeline` has fine-tuned it.

        If it is frozen, encode the corpus into the folder `cache`.
        """
        if pipeline:
            self._take_from(pipeline)
        else:
            self._set_encoder(load_pretrained(self.model.attrs["name"], self.model.attrs["layers"]))
            self._is_tuned = False
        if self.frozen and cache:
            self.fill_cache(Path(cache), get_examples())

    def fill_cache(
        self, root: Path, examples: Iterable[Example], for_parsing: bool = False
    ) -> None:
        """Encode once what training reads. With `for_parsing`, predictions come from there too."""
        self._cache = self._cache or FeatureCache(root, self.encoder)
        self._cache.fill([_forms(s) for eg in examples for s in sentences_of(eg.predicted)])
        self._parses_from_cache = for_parsing

    def close_cache(self) -> None:
        self._cache = None

    def predict(self, docs: Iterable[Doc]) -> list[WordVectors]:
        if self._cache and self._parses_from_cache:
            return self._encode(list(docs), self._cache.read)
        return self._encode(list(docs), self.model.predict)

    def set_annotations(self, docs: Iterable[Doc], scores: list[WordVectors]) -> None:
        for doc, vectors in zip(docs, scores, strict=True):
            put_vectors(doc, self.name, vectors)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Encode the batch for the listeners, which send their gradients back."""
        docs = [example.predicted for example in examples]
        encode: _Encode = self.encoder
        if self.frozen:
            encode = self._cache.read if self._cache else self.encoder.predict
        self.set_annotations(docs, self._encode(docs, encode))
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        if not self.frozen:
            self.model.finish_update(sgd)
            self.encoder.weights_changed()
            self._is_tuned = True

    def dump_files(self) -> dict[str, bytes]:
        if torch_shim(self.model).module is None:
            return {}
        # Weights that were tuned and then frozen exist nowhere else.
        return dump_encoder(self.encoder, self.omit_frozen and not (self.frozen and self._is_tuned))

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        self._set_encoder(restore_encoder(files, self.model.attrs["name"]))
        self._is_tuned = True

    def _take_from(self, pipeline: str) -> None:
        name, layers = self.model.attrs["name"], self.model.attrs["layers"]
        donor = find_donor(pipeline, self.name)
        if donor.base_name != name:
            raise ClbtError(
                f"{self.name} is configured as {name}, but {pipeline} has {donor.base_name}."
            )
        self.from_disk(donor.encoder)
        if layers != self.encoder.layers:
            self._set_encoder(with_layers(self.encoder, layers))

    def _set_encoder(self, encoder: WordEncoder) -> None:
        torch_shim(self.model).module = encoder.requires_grad_(False) if self.frozen else encoder
        self._cache = None

    def _encode(self, docs: list[Doc], encode: _Encode) -> list[WordVectors]:
        by_doc = [sentences_of(doc) for doc in docs]
        encoded = iter(encode([_forms(sentence) for sentences in by_doc for sentence in sentences]))
        nothing = torch.zeros(0, self.encoder.width, device=self.encoder.device)
        return [
            WordVectors(torch.cat([nothing, *(next(encoded) for _ in ss)]), token_rows(doc, ss))
            for doc, ss in zip(docs, by_doc, strict=True)
        ]


def encoders_of(nlp: Language) -> list[WordEncoderPipe]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, WordEncoderPipe)]


def frozen_encoders(nlp: Language) -> list[WordEncoderPipe]:
    return [pipe for pipe in encoders_of(nlp) if pipe.frozen]


def token_rows(doc: Doc, sentences: list[Sentence]) -> list[int]:
    """For each token, its first word among all words of the Doc, or -1 if it has none."""
    word_tokens = [s.tokens[position].i for s in sentences for position in s.word_tokens]
    rows = [-1] * len(doc)
    for row in reversed(range(len(word_tokens))):
        rows[word_tokens[row]] = row
    return rows


def _forms(sentence: Sentence) -> list[str]:
    return [word.form for word in sentence.graph.words]
