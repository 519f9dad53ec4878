"""Ways to run a transformer in torch: any model as it is, or a BERT-like one with no padding."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from ..batching import batch_by_length
from .pieces import Pieces, PieceTokenizer, Window, Words
from .precision import autocast, on_device
from .word_forming import as_words, forming_of, word_starts

# Pieces in one call of the transformer. On a CPU, larger batches fall out of the cache.
_CPU_BUDGET, _GPU_BUDGET = 2048, 16384
_BERT_LIKE = ("bert", "camembert", "roberta", "xlm-roberta")


class Reader(Protocol):
    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Group the indices of windows that have these lengths."""

    def read_all(self, batches: list[list[Window]]) -> Iterator[Tensor]:
        """For each batch, the vectors at the positions that its windows read."""


def is_bert_like(config: Mapping[str, Any]) -> bool:
    return config["model_type"] in _BERT_LIKE and not config.get("is_decoder")


def read_words(
    reader: Reader,
    pieces: PieceTokenizer,
    sentences: list[Pieces],
    contexts: Mapping[str, Words],
    into: tuple[int, torch.device],
) -> list[Tensor]:
    """[words, width] for each sentence. `into` is that width, and a device."""
    windows = list(map(pieces.windows, pieces.with_contexts(sentences, contexts)))
    found = zip(read_sentences(reader, windows, *into), sentences, strict=True)
    return [rows[: len(words)] if len(rows) > len(words) else rows for rows, words in found]


def read_sentences(
    reader: Reader, by_sentence: list[list[Window]], width: int, device: torch.device
) -> list[Tensor]:
    counts = [sum(len(window.read) for window in windows) for windows in by_sentence]
    vectors = torch.empty(sum(counts), width, device=device)
    windows = list(chain.from_iterable(by_sentence))
    return list(read_windows(reader, windows, vectors).split(counts)) if counts else []


def read_windows(reader: Reader, windows: list[Window], into: Tensor) -> Tensor:
    """Fill `into` with the vectors of any number of windows, in their order."""
    starts = [0, *accumulate(len(window.read) for window in windows)]
    batches = list(reader.batches([len(window.pieces) for window in windows]))
    read = reader.read_all([[windows[i] for i in batch] for batch in batches])
    for batch, found in zip(batches, read, strict=True):
        rows = [row for i in batch for row in range(starts[i], starts[i + 1])]
        if into.is_cpu and not found.requires_grad:
            into.numpy()[rows] = found.numpy()  # torch would wake threads that then spin.
        else:
            into[on_device(rows, into.device)] = found
    return into


class Batch(NamedTuple):
    """Windows side by side. Their pieces, without the padding, are the batch's rows."""

    pieces: Tensor  # [windows, length]
    mask: Tensor  # [windows, length]
    places: Tensor  # for each row, its place in the flattened `pieces`
    rows: Tensor  # [windows, length]: for each place its row, and for padding any row
    read: Tensor  # the rows whose vectors are wanted

    @classmethod
    def of(cls, windows: list[Window], length: int, padding: int, device: torch.device) -> "Batch":
        return cls._make(on_device(part, device) for part in arrays_of(windows, length, padding))


def arrays_of(windows: list[Window], length: int, padding: int) -> list[NDArray[Any]]:
    """The parts of a `Batch`. Each of torch's operations would give up the GIL."""
    lengths = [len(window.pieces) for window in windows]
    padded = [window.pieces + [padding] * (length - len(window.pieces)) for window in windows]
    mask = np.arange(length) < np.array(lengths)[:, None]
    starts = accumulate(lengths, initial=0)
    read = [start + i for w, start in zip(windows, starts, strict=False) for i in w.read]
    places, rows = np.flatnonzero(mask), mask.cumsum().reshape(mask.shape) - 1
    return [np.array(padded, np.int64), mask, places, rows, np.array(read, np.int64)]


class PaddedReader:
    def __init__(self, transformer: Any, layers: list[int]) -> None:
        self.transformer, self.layers = transformer, layers
        self.device: torch.device = next(transformer.parameters()).device

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        budget = _CPU_BUDGET if self.device.type == "cpu" else _GPU_BUDGET
        return batch_by_length(lengths, budget, budget // 12)

    def read_all(self, batches: list[list[Window]]) -> Iterator[Tensor]:
        return map(self.read, batches)

    def read(self, windows: list[Window]) -> Tensor:
        batch = self._batch(windows)
        only_last = self.layers == [self.transformer.config.num_hidden_layers]
        with autocast(self.device):
            output = self.transformer(
                batch.pieces, attention_mask=batch.mask.long(), output_hidden_states=not only_last
            )
        if only_last:
            states = output.last_hidden_state
        else:
            states = torch.cat([output.hidden_states[layer] for layer in self.layers], -1)
        return states.flatten(0, 1).index_select(0, batch.places[batch.read]).float()

    def _batch(self, windows: list[Window]) -> Batch:
        length = max(len(window.pieces) for window in windows)
        return Batch.of(windows, length, self.transformer.config.pad_token_id or 0, self.device)


class Base(NamedTuple):
    """A faster reader for the layers up to `depth`, which do not learn."""

    reader: Reader
    depth: int


class PackedReader(PaddedReader):
    """Only attention sees padding, and the last layer is finished only where it is read."""

    def __init__(self, transformer: Any, layers: list[int], base: Base | None = None) -> None:
        super().__init__(transformer, layers)
        self.base, self.forming = base, forming_of(transformer)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        return batch_by_length(lengths, _CPU_BUDGET if self.device.type == "cpu" else _GPU_BUDGET)

    def read(self, windows: list[Window]) -> Tensor:
        with autocast(self.device):
            return self.read_exactly(windows)

    def read_exactly(self, windows: list[Window]) -> Tensor:
        """In the precision of the weights."""
        batch, stack, forming = self._batch(windows), self.transformer.encoder.layer, self.forming
        states, found, start = self._start(windows, batch), {}, self.base.depth if self.base else 0
        if forming and start > forming.shape.narrowed:
            batch = self._batch(list(map(as_words, windows)))
        for depth in range(start, len(stack)):
            if depth in self.layers:
                found[depth] = states.index_select(0, batch.read)
            if forming and depth == forming.shape.shifted:
                states = forming.shifted(states, batch.pieces.flatten()[batch.places], windows)
            layer, places = stack[depth], batch.places
            context = _attend(layer.attention.self, states, batch)
            if forming and depth == forming.shape.narrowed:
                firsts = self._batch(list(map(word_starts, windows))).read
                states, places = forming.words(states, firsts), places[firsts]
                batch = self._batch(list(map(as_words, windows)))
            if depth + 1 == len(stack):
                states, places = states.index_select(0, batch.read), places[batch.read]
            states = layer.attention.output(context.index_select(0, places), states)
            states = layer.output(layer.intermediate(states), states)
        return torch.cat([found.get(layer, states).float() for layer in self.layers], 1)

    def _start(self, windows: list[Window], batch: Batch) -> Tensor:
        if not self.base:
            return self.transformer.embeddings(batch.pieces).flatten(0, 1)[batch.places]
        whole = [window.whole() for window in windows]
        if self.forming and self.base.depth > self.forming.shape.narrowed:
            whole = list(map(word_starts, windows))
        rows = sum(len(window.read) for window in whole)
        states = torch.empty(rows, self.transformer.config.hidden_size)
        with torch.no_grad():
            return read_windows(self.base.reader, whole, states)


def _attend(attention: Any, states: Tensor, batch: Batch) -> Tensor:
    """Return one row for each place of the padded batch."""
    shape = (*batch.rows.shape, attention.num_attention_heads, -1)
    query, key, value = (
        layer(states).index_select(0, batch.rows.flatten()).view(shape).transpose(1, 2)
        for layer in (attention.query, attention.key, attention.value)
    )
    dropout = attention.dropout.p if attention.training else 0.0
    context = scaled_dot_product_attention(query, key, value, batch.mask[:, None, None], dropout)
    return context.transpose(1, 2).reshape(batch.rows.numel(), -1)
