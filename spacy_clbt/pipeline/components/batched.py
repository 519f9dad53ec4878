"""A pipe around a torch module, whose batches are bounded in tokens as well as in Docs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import Any

import torch
from spacy import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Optimizer, get_torch_default_device, set_dropout_rate

from ...batching import bounded_batches
from ...core.parser import WORDS_AT_ONCE
from ...process import collector_paused

_TOKENS_PER_THREAD, _PARTS_AHEAD = 1024, 3


Examples = Callable[[], Iterable[Example]]
Corpus = Callable[[Language], Iterable[Example]]


class BatchedPipe(TrainablePipe):
    def learn(self, examples: list[Example], sgd: Optimizer | None) -> float:
        raise NotImplementedError

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        set_dropout_rate(self.model, drop)
        losses[self.name] = losses.get(self.name, 0.0) + self.learn(list(examples), sgd)
        return losses

    def __call__(self, doc: Doc) -> Doc:
        with collector_paused():
            return super().__call__(doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        # Short batches take less memory, and take turns with an encoder that works ahead.
        on_cpu = get_torch_default_device().type == "cpu"
        tokens = min(2 * _part_size(), WORDS_AT_ONCE) if on_cpu else WORDS_AT_ONCE
        for docs in bounded_batches(stream, batch_size, tokens, len):
            yield from self._annotated(docs, partial(self.predict, docs))

    def pipe_ahead(
        self, stream: Iterable[Doc], batch_size: int, predict: Callable[[list[Doc]], Any]
    ) -> Iterator[Doc]:
        """Another thread predicts, part by part, while this one runs the other components.

        After every `batch_size` Docs it catches up, as the stream may be waiting for them.
        """
        started: deque[tuple[list[Doc], Callable[[], Any]]] = deque()
        stream, size = iter(stream), _part_size()
        with ThreadPoolExecutor(1) as pool:
            for first in stream:
                batch = chain([first], islice(stream, batch_size - 1))
                for docs in bounded_batches(batch, batch_size, size, len):
                    started.append((docs, pool.submit(predict, docs).result))
                    if len(started) > _PARTS_AHEAD:
                        yield from self._annotated(*started.popleft())
                while started:
                    yield from self._annotated(*started.popleft())

    def _annotated(self, docs: list[Doc], predict: Callable[[], Any]) -> list[Doc]:
        try:
            with collector_paused():
                self.set_annotations(docs, predict())
        except Exception as error:
            self.get_error_handler()(self.name, self, docs, error)
            return []
        return docs


def _part_size() -> int:
    return min(_TOKENS_PER_THREAD * max(torch.get_num_threads(), 2), WORDS_AT_ONCE)
