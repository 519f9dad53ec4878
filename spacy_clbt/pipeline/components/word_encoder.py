"""The `clbt_word_encoder` component."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path

import torch
from spacy import Language, Vocab
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import get_model_meta
from thinc.api import Model, Optimizer
from torch import Tensor

from ...core.encoder_io import dump_encoder, load_pretrained, restore_checkpoint, with_layers
from ...errors import ClbtError
from ...nn.encoder import WordEncoder
from ...nn.feature_cache import Encode, FeatureCache
from ...nn.pieces import InLanguage, Words
from ...nn.precision import on_device
from ..architectures.networks import torch_module, torch_shim
from ..doc.handover import plain_sentences, vectors_of
from ..folders import find_encoder, pipeline_folder
from ..meta import add_sources, credit_encoder
from ..stored_encoder import StoredEncoder
from .batched import BatchedPipe, Examples
from .serialization import StoredAsFiles


class WordEncoderPipe(StoredAsFiles, BatchedPipe):
    """Computes one vector per syntactic word, for the listeners that name this component."""

    FORMAT = 4

    def __init__(self, vocab: Vocab, model: Model, name: str, frozen: bool) -> None:
        super().__init__(vocab, model, name)
        self.frozen = frozen
        # Checkpoints set this: they leave out the weights that the base model still has.
        self.omit_frozen = False
        self._froze_tuned_weights = False
        self.cache: FeatureCache | None = None

    @property
    def encoder(self) -> WordEncoder:
        return torch_module(self.model)

    def initialize(
        self,
        get_examples: Examples,
        *,
        nlp: Language | None = None,
        cache: str | None = None,
        pipeline: str | None = None,
        frozen_layers: int = 0,
    ) -> None:
        """Load the model as published, or as `pipeline` has fine-tuned it.

        If it is frozen, encode the corpus into the folder `cache`. Otherwise all of it learns, but
        for the lowest `frozen_layers`.
        """
        if pipeline:
            self._take_from(pipeline)
        else:
            self.set_encoder(load_pretrained(self.model.attrs["name"], self.model.attrs["layers"]))
        if nlp:
            inherited = get_model_meta(pipeline_folder(pipeline)).get("sources") if pipeline else []
            add_sources(nlp.meta, inherited or [])
            credit_encoder(nlp.meta, self.model.attrs["name"])
        self._froze_tuned_weights = bool(pipeline and (self.frozen or frozen_layers))
        if frozen_layers and not self.frozen:
            self.encoder.freeze(frozen_layers)
        if self.frozen and cache:
            self.cache = self.encoder.cached_in(Path(cache))
            self.cache.fill([words for eg in get_examples() for words in _words(eg.predicted)])

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        stored = torch_shim(self.model).stored
        if torch.get_num_threads() > 1 and stored and stored.can_predict():
            return self.pipe_ahead(stream, batch_size, partial(self._encode, encode=stored.predict))
        return super().pipe(stream, batch_size=batch_size)

    def predict(self, docs: Iterable[Doc]) -> list[Tensor]:
        return self._encode(list(docs), self.model.predict)

    def set_annotations(self, docs: Iterable[Doc], scores: list[Tensor]) -> None:
        for doc, vectors in zip(docs, scores, strict=True):
            vectors_of(doc)[self.name] = vectors

    def learn(self, examples: list[Example], sgd: Optimizer | None) -> float:
        """Encode the batch for the listeners, which send their gradients back."""
        docs = [example.predicted for example in examples]
        frozen = self.cache.read if self.cache else self.encoder.predict
        encode = frozen if self.frozen else lambda words: self.model.begin_update(words)[0]
        self.set_annotations(docs, self._encode(docs, encode))
        return 0.0

    def dump_files(self) -> dict[str, bytes]:
        if torch_shim(self.model).module is None:
            return {}
        # Weights that were tuned and then frozen exist nowhere else.
        return dump_encoder(self.encoder, self.omit_frozen and not self._froze_tuned_weights)

    def restore_files(self, files: Mapping[str, bytes]) -> None:
        if json.loads(files["encoder.json"])["complete"]:
            stored, shim = StoredEncoder(files, self.frozen), torch_shim(self.model)
            shim.module, shim.stored, self.cache = None, stored, None
        else:
            self.set_encoder(restore_checkpoint(files, self.model.attrs["name"]))
        self._froze_tuned_weights = self.frozen

    def _take_from(self, pipeline: str) -> None:
        name, layers = self.model.attrs["name"], self.model.attrs["layers"]
        stored = find_encoder(pipeline, self.name)
        if stored.base_name != name:
            raise ClbtError(f"{self.name} is {name}, but {pipeline} has {stored.base_name}.")
        self.from_disk(stored.encoder)
        if layers != self.encoder.layers:
            self.set_encoder(with_layers(self.encoder, layers))

    def set_encoder(self, encoder: WordEncoder) -> None:
        torch_shim(self.model).module = encoder.requires_grad_(False) if self.frozen else encoder
        self.cache = None

    def _encode(self, docs: list[Doc], encode: Encode) -> list[Tensor]:
        by_doc = list(map(_words, docs))
        encoded = iter(encode(list(chain.from_iterable(by_doc))))
        encoder = torch_shim(self.model).stored or self.encoder
        nothing = torch.zeros(0, encoder.width, device=encoder.device)
        return [
            torch.cat(
                [
                    nothing,
                    *(on_device(rows, nothing.device) for rows in islice(encoded, len(sentences))),
                ]
            )
            for sentences in by_doc
        ]


def encoders_of(nlp: Language) -> list[WordEncoderPipe]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, WordEncoderPipe)]


def _words(doc: Doc) -> list[Words]:
    return [InLanguage(words.form, words.lang or doc.lang_) for words in plain_sentences(doc)]
