"""One vector per word from a pretrained transformer."""

import copy
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from .feature_cache import FeatureCache
from .layers import FastDropout
from .pieces import Pieces, PieceTokenizer, Words
from .precision import uses_bf16
from .quantization import Int8Embedding
from .readers import (
    Base,
    PackedReader,
    PaddedReader,
    Reader,
    is_bert_like,
    read_sentences,
    read_words,
)
from .word_forming import contexts_of, forming_of


class WordEncoder(nn.Module):
    """Reads each word's first piece from `layers` of a transformer, and concatenates them.

    Layer 0 is the embeddings. The transformer holds no layer above the highest of them.
    """

    # The share of the parser's rate at which it learns, once both have been trained.
    rate_scale = 0.06

    def __init__(self, transformer: Any, pieces: PieceTokenizer, layers: Sequence[int]) -> None:
        super().__init__()
        self.transformer, self.pieces, self.layers = transformer.eval(), pieces, list(layers)
        self._masked = 0.0
        self._base: Base | None = None
        self._config = transformer.config.to_dict()
        pieces.limit_to(_positions(transformer))
        # The word embeddings stay frozen: one language's text would move only its own pieces,
        # away from their translations. They are most of the weights, so they never become fp32.
        embeddings = transformer.get_input_embeddings()
        embeddings.half().requires_grad_(False)
        embeddings.register_forward_hook(_as_float)
        if forming := forming_of(transformer):
            forming.shifts.half().requires_grad_(False)
        for name, module in list(transformer.named_modules()):
            if type(module) is nn.Dropout:
                transformer.set_submodule(name, FastDropout(module.p))

    @property
    def width(self) -> int:
        return int(self.transformer.config.hidden_size) * len(self.layers)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def is_frozen(self) -> bool:
        return not any(weight.requires_grad for weight in self.parameters())

    @property
    def precision(self) -> str:
        """That of its predictions."""
        return "bf16" if uses_bf16(self.device) else "fp32"

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in self.__dict__.items() if k != "fingerprint"}

    def twin(self) -> Self:
        """A copy that can be trained apart from this one. They share what is frozen."""
        frozen = (weight for weight in self.parameters() if not weight.requires_grad)
        return copy.deepcopy(self, {id(shared): shared for shared in (self.pieces, *frozen)})

    @property
    def has_quantized_table(self) -> bool:
        return isinstance(self.transformer.get_input_embeddings(), Int8Embedding)

    @property
    def has_coarse_table(self) -> bool:
        """Whether it comes from a wheel, where the pieces of other scripts have fewer levels."""
        return bool(getattr(self.transformer.config, "coarse_table", False))

    def quantize_table(self) -> None:
        """Keep the word embeddings in 8 bits, unless they do more than look rows up."""
        if type(table := self.transformer.get_input_embeddings()) is nn.Embedding:
            self.transformer.set_input_embeddings(Int8Embedding.of(table.weight))
            self.weights_changed()

    @contextmanager
    def tuning(self, layers: int, masked: float) -> Iterator[None]:
        """For now only the top `layers` learn, with a share of the words `masked`."""
        trainable = [weight for weight in self.parameters() if weight.requires_grad]
        self.freeze(max(0, self.transformer.config.num_hidden_layers - layers))
        self._masked = masked
        try:
            yield
        finally:
            self._base, self._masked = None, 0.0
            self.requires_grad_(False)
            for weight in trainable:
                weight.requires_grad_(True)

    def freeze(self, depth: int) -> None:
        """The embeddings and the lowest `depth` layers stop learning, and so can run faster."""
        height = self.transformer.config.num_hidden_layers
        lists = (m for m in self.transformer.modules() if isinstance(m, nn.ModuleList))
        # Where the layers share their weights there is no such stack, and all of them learn.
        if stack := next((layers for layers in lists if len(layers) == height), None):
            self.requires_grad_(False)
            stack[depth:].requires_grad_(True)
        has_base = 0 < depth <= min(height - 1, *self.layers)
        if has_base and (fast := self._fast_reader([depth], reads_all=True)):
            self._base = Base(fast, depth)

    def forward(self, sentences: list[Pieces]) -> list[Tensor]:
        """Return [words, width] for each sentence, with dropout and gradients, for training."""
        self.weights_changed()  # They are about to.
        reader = self._in_torch(self.transformer.train(), self._base)
        split = self.pieces.masked(sentences, self._masked) if self._masked else sentences
        # On a CPU, the fused attention's backward pass is slow for inputs as short as sentences.
        with sdpa_kernel(SDPBackend.MATH) if self.device.type == "cpu" else nullcontext():
            return self._encode(reader, split, False)

    @torch.no_grad()
    def predict(self, sentences: Sequence[Words], every_piece: bool = False) -> list[Tensor]:
        """Return [words, width] for each sentence, or [pieces, width]."""
        return self._encode(self._for_inference(), self.pieces.split(sentences), every_piece)

    def cached_in(self, root: Path) -> FeatureCache:
        return FeatureCache(root, f"{self.fingerprint}-{self.precision}", self.predict)

    def weights_changed(self) -> None:
        """Forget what was derived from the weights."""
        self.__dict__.pop("fingerprint", None)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a word's vector depends on, apart from its sentence."""
        settings = [self.layers, self.pieces.max_pieces, self.pieces.tokenizer.to_str()]
        digest = hashlib.sha256(json.dumps([*settings, *self._contexts.items()]).encode())
        for _, weight in sorted(self.transformer.named_parameters()):
            digest.update(as_stored(weight).cpu().numpy().data)
        return digest.hexdigest()[:24]

    @property
    def _contexts(self) -> Mapping[str, Words]:
        return contexts_of(vars(self.transformer.config))

    def _for_inference(self) -> Reader:
        return self._in_torch(self.transformer.eval())

    def _fast_reader(self, layers: list[int], reads_all: bool = False) -> Reader | None:
        """A faster way than torch to read these layers, if a subclass has one."""
        return None

    def _in_torch(self, transformer: Any, base: Base | None = None) -> Reader:
        if is_bert_like(self._config) and max(self.layers):
            return PackedReader(transformer, self.layers, base)
        return PaddedReader(transformer, self.layers)

    def _encode(self, reader: Reader, sentences: list[Pieces], every_piece: bool) -> list[Tensor]:
        if not every_piece:
            return read_words(
                reader, self.pieces, sentences, self._contexts, (self.width, self.device)
            )
        by_sentence = [self.pieces.windows(words, every_piece) for words in sentences]
        return read_sentences(reader, by_sentence, self.width, self.device)


def as_stored(weight: Tensor) -> Tensor:
    return (weight.half() if weight.is_floating_point() else weight).detach().contiguous()


def _positions(transformer: Any) -> int:
    """The most pieces that it can read, or under 1 for any number. RoBERTa skips its first rows."""
    table = getattr(getattr(transformer, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    rows = getattr(transformer.config, "max_position_embeddings", 0)
    return rows if padding is None else rows - padding - 1


def _as_float(module: nn.Module, inputs: object, output: Tensor) -> Tensor:
    return output.float()
