"""Running a transformer in 8 bits on ONNX Runtime, which is the extra `onnx`."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Self

import onnxruntime
import torch
from torch import Tensor, nn

from ..nn.pieces import PieceTokenizer, Window
from ..nn.readers import Batch, is_bert_like
from ..process import one_thread, sessions
from .onnx_graph import build_graph

# Any ordinary text shows which features are large. They are the same in all languages.
_SAMPLE = (
    "When the ferry did n't come , Ana ( who was 27 ) walked to the old mill and bought bread . "
    "¿ Dónde está la estación de el pueblo ? Wir haben gestern lange darüber gesprochen ! "
    "Завтра будет дождь ."
)
# Of the vectors' spread. XLM-R is at a quarter of this, and loses less than 0.1 LAS.
_MAX_ERROR = 0.2
# Pieces in one call. Larger batches fall out of the cache.
_BUDGET = 512
_LENGTH_STEP = 8

# Building hooks into a model and sets the number of threads, which are both shared.
_building = threading.Lock()


class Int8Reader:
    def __init__(self, transformer: Any, layers: Sequence[int], sample: Window) -> None:
        self.embeddings = transformer.embeddings
        with one_thread():
            exact, inputs = _observe(transformer, sample)
            graph = build_graph(transformer, layers, inputs)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # The graph is fused already. Threads that spin between calls would hold up the parser.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        sessions.add(self.session)
        wanted = torch.cat([exact[layer][sample.read] for layer in layers], 1)
        self.error = float((self.read([sample]) - wanted).norm() / (wanted - wanted.mean(0)).norm())

    @classmethod
    def of(cls, transformer: Any, pieces: PieceTokenizer, layers: Sequence[int]) -> Self | None:
        """None for a transformer that has another architecture, or that 8 bits would harm."""
        config = transformer.config
        fits = is_bert_like(transformer) and config.hidden_act == "gelu" and max(layers)
        if not fits or config.hidden_size % 2 or config.intermediate_size % 2:
            return None
        (words,) = pieces.split([_SAMPLE.split()])
        with _building, torch.no_grad():
            fast = cls(transformer.eval(), layers, pieces.windows(words, every_piece=True)[0])
        return fast if fast.error <= _MAX_ERROR else None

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

    def read(self, windows: list[Window]) -> Tensor:
        longest = max(len(window.pieces) for window in windows)
        batch = Batch.of(windows, longest + -longest % _LENGTH_STEP, 0, torch.device("cpu"))
        # Training leaves its dropout on, which belongs to no reader that does not learn.
        embedded = self.embeddings.eval()(batch.pieces[:, :longest])[batch.mask[:, :longest]]
        inputs = {**batch._asdict(), "embedded": embedded}
        arrays = {name: rows.numpy() for name, rows in inputs.items() if name != "pieces"}
        return torch.from_numpy(self.session.run(None, arrays)[0])


def _observe(transformer: Any, sample: Window) -> tuple[list[Tensor], dict[nn.Module, Tensor]]:
    """The states of each layer and the inputs of each linear layer, in full precision."""
    inputs: dict[nn.Module, Tensor] = {}
    with ExitStack() as stack:
        for module in transformer.modules():
            if isinstance(module, nn.Linear):
                hook = module.register_forward_pre_hook(lambda m, x: inputs.update({m: x[0][0]}))
                stack.callback(hook.remove)
        # `output_hidden_states` would leave hooks behind that cannot be pickled.
        last = transformer(torch.tensor([sample.pieces])).last_hidden_state[0]
    below = (inputs[layer.attention.self.query] for layer in transformer.encoder.layer)
    return [*below, last], inputs
