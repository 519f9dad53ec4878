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
from ..nn.readers import Batch, PackedReader, arrays_of, is_bert_like
from ..nn.word_forming import as_words, forming_of, word_starts
from ..process import one_thread
from .encoder_graph import WORDS, build_graph
from .sessions import PerProcess, keep_graph, open_session
from .tables import Shifts, Table, live_table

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
    def __init__(self, opener: Callable[[int], Any], table: Table, shifts: Shifts | None) -> None:
        """`opener` gives a session with so many threads, or None if the graph is gone."""
        self.opener, self.table, self.shifts = opener, table, shifts
        self._sessions, self._last = PerProcess(), None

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
        sample, *trials = (pieces.windows(words, not forming_of(transformer))[0] for words in texts)
        with _building, torch.no_grad():
            with one_thread():
                inputs = _observe(transformer.eval(), sample)
                wanted, opening = _vectors(transformer, layers, trials, []), []
                if not reads_all and 0 not in sample.read:
                    constant = [inputs[query][0] for query in _queries(transformer)]
                    rough = _vectors(transformer, layers, trials, constant)
                    opening = [] if _errors(rough, wanted).max() > _HARMLESS else constant
                graph = build_graph(transformer, layers, inputs, opening)
            table = live_table(transformer.get_input_embeddings())
            shifts = Shifts.of(transformer.config.to_dict(), transformer.state_dict())
            fast = cls(partial(open_session, graph), table, shifts)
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
        session, length = self.session(threads), longest + -longest % _LENGTH_STEP
        arrays, wanted = _arrays(windows, length), [given.name for given in session.get_inputs()]
        arrays |= self.table(pieces := arrays["pieces"][arrays["mask"]])
        if self.shifts and "shifts" in wanted:
            arrays["shifts"] = self.shifts.rows(pieces, windows)
        if "firsts" in wanted:
            arrays["firsts"] = _arrays(list(map(word_starts, windows)), length)["read"]
            words = _arrays(list(map(as_words, windows)), length)
            arrays |= {WORDS + name: array for name, array in words.items()}
        return torch.from_numpy(session.run(None, {name: arrays[name] for name in wanted})[0])


def _arrays(windows: list[Window], length: int) -> dict[str, Any]:
    return dict(zip(Batch._fields, arrays_of(windows, length, 0), strict=True))


def _observe(transformer: Any, text: Window) -> dict[Any, Tensor]:
    """The inputs of each linear layer."""
    found: dict[Any, Tensor] = {}
    with ExitStack() as stack:
        for module in transformer.modules():
            if isinstance(module, nn.Linear):
                hook = module.register_forward_pre_hook(lambda m, x: found.update({m: x[0]}))
                stack.enter_context(hook)
        _vectors(
            transformer, [0], [word_starts(text) if forming_of(transformer) else text.whole()], []
        )
    return found


def _queries(transformer: Any) -> list[nn.Module]:
    """Each is the first to read its layer's input."""
    return [layer.attention.self.query for layer in transformer.encoder.layer]


def _vectors(
    transformer: Any, layers: Sequence[int], texts: list[Window], opening: Sequence[Tensor]
) -> Tensor:
    """In full precision. The first piece enters each layer as in `opening`, if there is one."""

    def open_with(state: Tensor, module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        inputs[0][0] = state

    with ExitStack() as stack:
        for query, state in zip(_queries(transformer), opening, strict=False):
            stack.enter_context(query.register_forward_pre_hook(partial(open_with, state)))
        reader = PackedReader(transformer, list(layers))
        return torch.cat([reader.read_exactly([text]) for text in texts])


def _errors(found: Tensor, wanted: Tensor) -> Tensor:
    """Of each piece, as a share of the vectors' spread."""
    return (found - wanted).norm(dim=1) / wanted.var(0, correction=0).sum().sqrt()
