"""Running a transformer in 8 bits on ONNX Runtime."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn

from ..batching import in_threads
from ..nn.pieces import PieceTokenizer, Window
from ..nn.readers import Batch, arrays_of, is_bert_like
from ..process import one_thread
from .encoder_graph import build_graph
from .sessions import PerProcess, keep_graph, open_session
from .tables import Table, live_table

# Any ordinary text shows which features are large. They are the same in all languages.
SAMPLE = (
    "When the ferry did n't come , Ana ( who was 27 ) walked to the old mill and bought bread . "
    "¿ Dónde está la estación de el pueblo ? Wir haben gestern lange darüber gesprochen ! "
    "Завтра будет дождь ."
)
# The rounding is tried on other text than it was fitted to.
_TRIALS = "Kissa nukkui , mutta 3 koiraa haukkui ; 我们 明天 去 北京 。", "Yes"
# Of the vectors' spread. XLM-R is at less than half of this, and loses less than 0.1 LAS.
_MAX_ERROR = 0.2
# In some models `<s>` is much the same in any sentence, and need not be computed for each. No
# piece may then move by more than this. A lone word moves most.
_HARMLESS = 0.3
# Pieces in one call. Larger batches fall out of the cache.
_BUDGET = 512
_LENGTH_STEP = 8

# Building hooks into a model and sets the number of threads, which are both shared.
_building = threading.Lock()


def fits(config: Mapping[str, Any], layers: Sequence[int]) -> bool:
    """Whether there is a graph for a transformer of this architecture."""
    if not (is_bert_like(config) and config["hidden_act"] == "gelu" and max(layers)):
        return False
    return not (config["hidden_size"] % 2 or config["intermediate_size"] % 2)


class Int8Reader:
    def __init__(self, opener: Callable[[int], Any], table: Table) -> None:
        """`opener` gives a session with so many threads, or None if the graph is gone."""
        self.opener, self.table, self._sessions, self._last = opener, table, PerProcess(), None

    def session(self, threads: int) -> Any:
        """If the cache has dropped the graph meanwhile, a session with other threads serves."""
        self._last = self._sessions.get(threads, partial(self.opener, threads)) or self._last
        return self._last

    @classmethod
    def of(
        cls,
        transformer: Any,
        pieces: PieceTokenizer,
        layers: Sequence[int],
        digest: str = "",
        reads_all: bool = False,
    ) -> Self | None:
        """None for a transformer that has another architecture, or that 8 bits would harm.

        With the `digest` of its weights, the cache keeps the graph. If it `reads_all` pieces, then
        also the special ones.
        """
        if not fits(transformer.config.to_dict(), layers):
            return None

        texts = pieces.split([text.split() for text in (SAMPLE, *_TRIALS)])
        sample, *trials = (pieces.windows(words, every_piece=True)[0] for words in texts)
        with _building, torch.no_grad():
            with one_thread():
                inputs = _observe(transformer.eval(), sample)
                wanted, opening = _vectors(transformer, layers, trials, []), []
                if not reads_all and 0 not in sample.read:
                    constant = [states[0] for states in _states(transformer, inputs)]
                    rough = _vectors(transformer, layers, trials, constant)
                    opening = [] if _errors(rough, wanted).max() > _HARMLESS else constant
                graph = build_graph(transformer, layers, inputs, opening)
            table = live_table(transformer.get_input_embeddings())
            fast = cls(partial(open_session, graph), table)
            error = _errors(fast.read(trials), wanted).square().mean().sqrt()
        if not error <= _MAX_ERROR:
            return None
        if digest:
            keep_graph(digest, graph)
        return fast

    @staticmethod
    def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
        """Group windows whose padded length is the same.

        Rounding to 8 bits would magnify the last digits in which sums of other lengths differ.
        """
        groups = defaultdict(list)
        for i, length in enumerate(lengths):
            groups[length + -length % _LENGTH_STEP].append(i)
        for length, group in groups.items():
            count = min(len(group), -(-len(group) * length // _BUDGET))
            yield from (group[start::count] for start in range(count))

    def read_all(self, batches: list[list[Window]]) -> Iterator[Tensor]:
        """Threads gain most by taking a batch each. A lone batch they share."""
        threads = torch.get_num_threads()
        return in_threads(
            partial(self.read, threads=1 if batches[1:] else threads), batches, threads
        )

    def read(self, windows: list[Window], threads: int = 1) -> Tensor:
        longest = max(len(window.pieces) for window in windows)
        parts = arrays_of(windows, longest + -longest % _LENGTH_STEP, 0)
        arrays = dict(zip(Batch._fields, parts, strict=True))
        arrays |= self.table(arrays.pop("pieces")[arrays["mask"]])
        return torch.from_numpy(self.session(threads).run(None, arrays)[0])


def _observe(transformer: Any, text: Window, opening: Sequence[Tensor] = ()) -> dict[Any, Tensor]:
    """The inputs of each linear layer, and the transformer's own result, in full precision."""
    found: dict[Any, Tensor] = {}

    def open_with(state: Tensor, module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        inputs[0][0, 0] = state

    with ExitStack() as stack:
        for layer, state in zip(transformer.encoder.layer, opening, strict=False):
            stack.enter_context(layer.register_forward_pre_hook(partial(open_with, state)))
        for module in transformer.modules():
            if isinstance(module, nn.Linear):
                hook = module.register_forward_pre_hook(lambda m, x: found.update({m: x[0][0]}))
                stack.enter_context(hook)
        # `output_hidden_states` would leave hooks behind that cannot be pickled.
        found[transformer] = transformer(torch.tensor([text.pieces])).last_hidden_state[0]
    return found


def _states(transformer: Any, observed: Mapping[Any, Tensor]) -> list[Tensor]:
    below = (observed[layer.attention.self.query] for layer in transformer.encoder.layer)
    return [*below, observed[transformer]]


def _vectors(
    transformer: Any, layers: Sequence[int], texts: list[Window], opening: Sequence[Tensor]
) -> Tensor:
    found = []
    for text in texts:
        states = _states(transformer, _observe(transformer, text, opening))
        found.append(torch.cat([states[layer][text.read] for layer in layers], 1))
    return torch.cat(found)


def _errors(found: Tensor, wanted: Tensor) -> Tensor:
    """Of each piece, as a share of the vectors' spread."""
    return (found - wanted).norm(dim=1) / wanted.var(0, correction=0).sum().sqrt()
