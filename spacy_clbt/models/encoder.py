"""One vector per word from a pretrained transformer."""

import copy
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from .batching import batch_by_length
from .layers import FastDropout
from .pieces import PieceTokenizer, Window, Words
from .precision import autocast, uses_bf16, uses_int8
from .quantization import Int8Embedding

if TYPE_CHECKING:
    from .int8 import Int8Transformer

# Pieces in one call of the transformer. On a CPU, larger batches fall out of the cache.
_BUDGET = {"cpu": 2048}
_GPU_BUDGET = 16384


class _Reader(Protocol):
    """A way to run the transformer."""

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]: ...

    def read(self, windows: list[Window]) -> Tensor: ...


class WordEncoder(nn.Module):
    """Reads each word's first piece from `layers` of a transformer, and concatenates them.

    Layer 0 is the embeddings. The transformer holds no layer above the highest of them.
    """

    def __init__(self, transformer: Any, pieces: PieceTokenizer, layers: Sequence[int]) -> None:
        super().__init__()
        self.transformer, self.pieces, self.layers = transformer.eval(), pieces, list(layers)
        # The share of words that training replaces by the mask piece.
        self.masked = 0.0
        # By process: a runtime's threads do not survive a fork.
        self._int8: dict[int, Int8Transformer | None] = {}
        # The word embeddings stay frozen: one language's text would move only its own pieces,
        # away from their translations. They are most of the weights, so they never become fp32.
        embeddings = transformer.get_input_embeddings()
        embeddings.half().requires_grad_(False)
        embeddings.register_forward_hook(_as_float)
        for name, module in list(transformer.named_modules()):
            if type(module) is nn.Dropout:
                transformer.set_submodule(name, FastDropout(module.p))

    @property
    def width(self) -> int:
        return int(self.transformer.config.hidden_size) * len(self.layers)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def __getstate__(self) -> dict[str, Any]:
        derived = ("_bf16_transformer", "fingerprint")
        return {k: v for k, v in self.__dict__.items() if k not in derived} | {"_int8": {}}

    def twin(self) -> "WordEncoder":
        """A copy that can be trained apart from this one. They share what is frozen."""
        frozen = (weight for weight in self.parameters() if not weight.requires_grad)
        return copy.deepcopy(self, {id(shared): shared for shared in (self.pieces, *frozen)})

    @property
    def has_rounded_table(self) -> bool:
        return isinstance(self.transformer.get_input_embeddings(), Int8Embedding)

    def round_table(self) -> None:
        """Keep the word embeddings in 8 bits, unless they do more than look rows up."""
        if type(table := self.transformer.get_input_embeddings()) is nn.Embedding:
            self.transformer.set_input_embeddings(Int8Embedding.of(table.weight))
            self.weights_changed()

    def top_layers(self, count: int) -> list[nn.Module]:
        depth = self.transformer.config.num_hidden_layers
        stacks = (m for m in self.transformer.modules() if isinstance(m, nn.ModuleList))
        return next((list(s)[max(0, depth - count) :] for s in stacks if len(s) == depth), [])

    def forward(self, sentences: Sequence[Words]) -> list[Tensor]:
        """Return [words, width] for each sentence, with dropout and gradients, for training."""
        reader, pieces = _TorchReader(self.transformer.train(), self.layers), self.pieces
        split = pieces.masked(sentences, self.masked) if self.masked else pieces.split(sentences)
        # On a CPU, the fused attention's backward pass is slow for inputs as short as sentences.
        with sdpa_kernel(SDPBackend.MATH) if self.device.type == "cpu" else nullcontext():
            return self._encode(reader, split, False)

    def predict(self, sentences: Sequence[Words]) -> list[Tensor]:
        """Return [words, width] for each sentence."""
        with torch.no_grad():
            return self._encode(self._for_inference(), self.pieces.split(sentences), False)

    def predict_pieces(self, sentences: list[list[list[int]]]) -> list[Tensor]:
        """Return [pieces, width] for each sentence that `self.pieces` has split."""
        with torch.no_grad():
            return self._encode(self._for_inference(), sentences, True)

    def weights_changed(self) -> None:
        """Forget what was derived from the weights."""
        self.__dict__.pop("_bf16_transformer", None)
        self.__dict__.pop("fingerprint", None)
        self._int8.clear()

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a word's vector depends on, apart from its sentence."""
        settings = [self.layers, self.pieces.max_pieces, self.pieces.tokenizer.to_str()]
        digest = hashlib.sha256(json.dumps(settings).encode())
        for _, weight in sorted(self.transformer.named_parameters()):
            digest.update(as_stored(weight).cpu().numpy().data)
        return digest.hexdigest()[:24]

    @cached_property
    def _bf16_transformer(self) -> Any:
        """A twin with its matrices in bf16, which autocast would convert anew at every call."""
        shared = {id(weight): weight for weight in self.transformer.parameters()}
        for module in self.transformer.modules():
            if isinstance(module, nn.Linear):
                for weight in module.parameters():
                    shared[id(weight)] = nn.Parameter(weight.detach().bfloat16(), False)
        return copy.deepcopy(self.transformer, shared).eval()

    def _for_inference(self) -> _Reader:
        if uses_int8(self.device):
            from .int8 import Int8Transformer

            if (process := os.getpid()) not in self._int8:
                self._int8[process] = Int8Transformer.of(self.transformer, self.pieces, self.layers)
            if fast := self._int8[process]:
                return fast
        transformer = self._bf16_transformer if uses_bf16(self.device) else self.transformer.eval()
        return _TorchReader(transformer, self.layers)

    def _encode(
        self, reader: _Reader, sentences: list[list[list[int]]], every_piece: bool
    ) -> list[Tensor]:
        by_sentence = [self.pieces.windows(words, every_piece) for words in sentences]
        windows = list(chain.from_iterable(by_sentence))
        if not windows:
            return [torch.zeros(0, self.width, device=self.device) for _ in sentences]
        starts = [0, *accumulate(len(window.read) for window in windows)]
        vectors = torch.empty(starts[-1], self.width, device=self.device)
        for batch in reader.batches([len(window.pieces) for window in windows]):
            rows = [row for i in batch for row in range(starts[i], starts[i + 1])]
            vectors[rows] = reader.read([windows[i] for i in batch])
        return list(vectors.split([sum(len(w.read) for w in ws) for ws in by_sentence]))


class _TorchReader:
    def __init__(self, transformer: Any, layers: list[int]) -> None:
        self.transformer, self.layers = transformer, layers
        self.device: torch.device = next(transformer.parameters()).device

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        budget = _BUDGET.get(self.device.type, _GPU_BUDGET)
        return batch_by_length(lengths, budget, budget // 12)

    def read(self, windows: list[Window]) -> Tensor:
        config = self.transformer.config
        length = max(len(window.pieces) for window in windows)
        padding = config.pad_token_id or 0
        padded = [w.pieces + [padding] * (length - len(w.pieces)) for w in windows]
        pieces = torch.tensor(padded, device=self.device)  # [windows, pieces]
        lengths = torch.tensor([len(window.pieces) for window in windows], device=self.device)
        mask = torch.arange(length, device=self.device) < lengths[:, None]
        only_last = self.layers == [config.num_hidden_layers]
        with autocast(self.device):
            output = self.transformer(
                pieces, attention_mask=mask.long(), output_hidden_states=not only_last
            )
        if only_last:
            states = output.last_hidden_state
        else:
            states = torch.cat([output.hidden_states[layer] for layer in self.layers], -1)
        read = [row * length + i for row, window in enumerate(windows) for i in window.read]
        index = torch.tensor(read, dtype=torch.long, device=self.device)
        return states.flatten(0, 1).index_select(0, index).float()


def as_stored(weight: Tensor) -> Tensor:
    return (weight.half() if weight.is_floating_point() else weight).detach().contiguous()


def _as_float(module: nn.Module, inputs: object, output: Tensor) -> Tensor:
    return output.float()
