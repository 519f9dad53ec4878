"""A trainable pipe whose batches are bounded in tokens as well as in Docs."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc

from ..process import collector_paused

_Item = TypeVar("_Item")

# Enough to sort sentences into batches with little padding; about 50 MB of word vectors.
_MAX_TOKENS = 16_384


class BatchedPipe(TrainablePipe):
    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in doc_batches(stream, batch_size):
            try:
                with collector_paused():
                    self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs


def doc_batches(stream: Iterable[Doc], batch_size: int) -> Iterator[list[Doc]]:
    return bounded_batches(stream, batch_size, _MAX_TOKENS, len)


def bounded_batches(
    items: Iterable[_Item], max_items: int, enough: int, size: Callable[[_Item], int]
) -> Iterator[list[_Item]]:
    """Group items in order. A batch ends at `max_items`, or once their sizes add up to `enough`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if len(batch) >= max_items or total >= enough:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
