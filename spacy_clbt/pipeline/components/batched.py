"""A pipe around a torch module, whose batches are bounded in tokens as well as in Docs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Optimizer, set_dropout_rate

from ...batching import bounded_batches
from ...process import collector_paused

# Enough to sort sentences into batches with little padding; about 50 MB of word vectors.
MAX_TOKENS = 16_384


Examples = Callable[[], Iterable[Example]]
Corpus = Callable[[Language], Iterable[Example]]


class BatchedPipe(TrainablePipe):
    def learn(self, examples: list[Example], sgd: Optimizer | None, **settings: Any) -> float:
        raise NotImplementedError

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
        **settings: Any,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        set_dropout_rate(self.model, drop)
        losses[self.name] = losses.get(self.name, 0.0) + self.learn(list(examples), sgd, **settings)
        return losses

    def __call__(self, doc: Doc) -> Doc:
        with collector_paused():
            return super().__call__(doc)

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
    return bounded_batches(stream, batch_size, MAX_TOKENS, len)
