"""The parser's network on ONNX Runtime. torch takes milliseconds for each new shape."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ..batching import batch_by_length, in_threads
from ..decode.arcs import Scored
from ..decode.labels import Numbers
from ..decode.spanning_trees import Heads, Scores, possible_arcs
from ..nn.parser import FP32_BATCH, ParserNetwork, ScoredBatch
from ..nn.precision import uses_int8
from .parser_graph import HEADS, labels_graph, scores_graph
from .sessions import PerProcess, exported_session, weights_digest

# Each word takes thousands of products, and a CPU's cache holds those of only a few.
_LABELLED_AT_ONCE = 64


class RuntimeNetwork(ParserNetwork):
    """It scores in torch once it has learned, as it would be exported again and again."""

    has_learned, _versions = False, list[tuple[int, int]]()
    notes: dict[str, Any]  # that were stored with it

    def train(self, mode: bool = True) -> Self:
        self.has_learned |= mode
        return super().train(mode)

    def score_all(self, vectors: Sequence[Tensor]) -> Iterator[ScoredBatch]:
        if self.has_learned or not (uses_int8(self.root.device) and set(self.heads) <= HEADS):
            return super().score_all(vectors)
        if (versions := [(w.data_ptr(), w._version) for w in self.parameters()]) != self._versions:
            self._digest, self._sessions = weights_digest(self, self.shape), PerProcess()
            self._versions = versions
        batches = list(batch_by_length(list(map(len, vectors)), *FP32_BATCH))
        inputs = [[vectors[i] for i in batch] for batch in batches]
        # The other threads score ahead while this one decodes.
        return zip(batches, in_threads(self._run, inputs, torch.get_num_threads()), strict=True)

    def _session(self, name: str, export: Callable[[], bytes]) -> Any:
        return self._sessions.get(name, partial(exported_session, self._digest + name, export))

    def _run(self, vectors: Sequence[Tensor]) -> dict[str, Scored]:
        lengths = np.array(list(map(len, vectors)))
        size = int(lengths.max()) + 1
        padded = np.zeros((size, len(vectors), vectors[0].shape[1]), np.float32)
        for i, rows in enumerate(vectors):
            padded[1 : len(rows) + 1, i] = rows.numpy()
        inputs = {
            "vectors": padded,
            "lengths": lengths.astype(np.int32) + 1,
            "is_root": (np.arange(size) == 0)[:, None, None],
            "possible": possible_arcs(size, lengths),
        }
        session = self._session("", partial(scores_graph, self))
        names = (output.name for output in session.get_outputs())
        found = dict(zip(names, session.run(None, inputs), strict=True))
        nothing = np.zeros((len(vectors), size, 0), np.float32)
        return {
            name: Scored(found.get(name, nothing), lengths, partial(self._labels, name, found))
            for name in self.heads
        }

    def _labels(self, head: str, found: dict[str, Any], arcs: Heads, numbers: Numbers) -> Scores:
        """For arcs [3, arcs], or for heads [sentence, dependent, option]."""
        dependents, heads = found[f"{head} dependents"], found[f"{head} heads"]
        if arcs.ndim == 2:
            shape = arcs.shape[1:]
            left, right = dependents[arcs[0], arcs[1]], heads[arcs[0], arcs[2], None]
        else:
            shape, right = arcs.shape, heads[np.arange(len(heads))[:, None, None], arcs]
            left, right = (side.reshape(-1, *side.shape[2:]) for side in (dependents, right))
        blocks = (slice(i, i + _LABELLED_AT_ONCE) for i in range(0, len(left), _LABELLED_AT_ONCE))
        inputs = [{"dependents": left[block], "heads": right[block]} for block in blocks]
        has_options = right.shape[1] > 1
        name = f"{head}{has_options:d}{sha256(numbers.data).hexdigest()[:12]}"
        export = partial(labels_graph, self.heads[head].label_scorer, numbers, has_options)
        run = partial(self._session(name, export).run, None)
        found_in_blocks = in_threads(run, inputs, torch.get_num_threads())
        return np.concatenate([scores for (scores,) in found_in_blocks]).reshape(*shape, -1)
