"""Scoring with a parser's network on ONNX Runtime. torch takes milliseconds for each new shape."""

import os
from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from typing import Any
from weakref import WeakKeyDictionary, proxy

import numpy as np
import torch
from torch import Tensor

from ..batching import in_threads
from ..decode.arcs import Scored
from ..decode.labels import Numbers
from ..decode.spanning_trees import Heads, Scores, possible_arcs
from ..nn.layers import LabelScorer
from ..nn.parser import GraphParser, Score
from ..nn.precision import uses_int8
from .sessions import digest_of, exported_session

_HEADS = {"tags", "features", "lemmas", "tree", "graph"}
# Each word takes thousands of products, and a CPU's cache holds those of only a few.
_LABELLED_AT_ONCE = 64

_scorers: WeakKeyDictionary[GraphParser, tuple[object, Score]] = WeakKeyDictionary()


def fast_scorer(parser: GraphParser) -> Score | None:
    """None where torch must score. A parser that learns would be exported again and again."""
    if parser.has_learned or not (uses_int8(parser.root.device) and set(parser.heads) <= _HEADS):
        return None
    # A runtime's threads do not survive a fork.
    state = os.getpid(), [(weight.data_ptr(), weight._version) for weight in parser.parameters()]
    if _scorers.get(parser, (None,))[0] != state:
        _scorers[parser] = state, _Scorer(parser)
    return _scorers[parser][1]


class _Scorer:
    def __init__(self, parser: GraphParser) -> None:
        self.parser, self.digest = proxy(parser), digest_of(parser, parser.shape)
        self.session = exported_session(self.digest, partial(_export, parser))
        self.labellers: dict[str, Any] = {}
        self.outputs = [output.name for output in self.session.get_outputs()]

    def __call__(self, vectors: Sequence[Tensor]) -> dict[str, Scored]:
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
        found = dict(zip(self.outputs, self.session.run(None, inputs), strict=True))
        nothing = np.zeros((len(vectors), size, 0), np.float32)
        return {
            name: Scored(found.get(name, nothing), lengths, partial(self._labels, name, found))
            for name in self.parser.heads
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
        run = partial(self._labeller(head, numbers, has_options=right.shape[1] > 1).run, None)
        found_in_blocks = in_threads(run, inputs, torch.get_num_threads())
        return np.concatenate([scores for (scores,) in found_in_blocks]).reshape(*shape, -1)

    def _labeller(self, head: str, numbers: Numbers, has_options: bool) -> Any:
        digest = f"{self.digest}{head}{has_options:d}{sha256(numbers.data).hexdigest()[:12]}"
        if digest not in self.labellers:
            scorer = self.parser.heads[head].label_scorer
            export = partial(_export_labels, scorer, numbers, has_options)
            self.labellers[digest] = exported_session(digest, export)
        return self.labellers[digest]


@torch.no_grad()
def _export(parser: GraphParser) -> bytes:
    from .parser_graph import scores_graph

    return scores_graph(parser)


@torch.no_grad()
def _export_labels(scorer: LabelScorer, numbers: Numbers, has_options: bool) -> bytes:
    from .parser_graph import labels_graph

    return labels_graph(scorer, numbers, has_options)
