"""Running a transformer in 8 bits on ONNX Runtime, which is the extra `onnx`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from .onnx_graph import build_graph
from .pieces import PieceTokenizer, Window

_ARCHITECTURES = ("bert", "camembert", "roberta", "xlm-roberta")
# Any ordinary text shows which features are large. They are the same in all languages.
_SAMPLE = (
    "When the ferry did n't come , Ana ( who was 27 ) walked to the old mill and bought bread . "
    "¿ Dónde está la estación de el pueblo ? Wir haben gestern lange darüber gesprochen ! "
    "Завтра будет дождь ."
)
# Of the vectors' spread. XLM-R is at a quarter of this, and loses less than 0.1 LAS.
_MAX_ERROR = 0.2
# Pieces in one call. Larger batches fall out of the cache.
_BUDGET = 1024
_LENGTH_STEP = 8


class Int8Transformer:
    def __init__(self, transformer: Any, layers: Sequence[int], sample: Window) -> None:
        self.embeddings = transformer.embeddings
        with _one_thread():
            exact, inputs = _observe(transformer, sample)
            graph = build_graph(transformer, layers, inputs)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # The graph is fused already. Threads that spin between calls would hold up the parser.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        wanted = torch.cat([exact[layer][0, sample.read] for layer in layers], 1)
        self.error = float((self.read([sample]) - wanted).norm() / (wanted - wanted.mean(0)).norm())

    @classmethod
    def of(
        cls, transformer: Any, pieces: PieceTokenizer, layers: Sequence[int]
    ) -> "Int8Transformer | None":
        """None for a transformer that has another architecture, or that 8 bits would harm."""
        config = transformer.config
        if (
            config.model_type not in _ARCHITECTURES
            or config.hidden_act != "gelu"
            or config.is_decoder
            or config.hidden_size % 2 + config.intermediate_size % 2
            or max(layers) != config.num_hidden_layers
        ):
            return None
        (words,) = pieces.split([_SAMPLE.split()])
        with torch.no_grad():
            fast = cls(transformer.eval(), layers, pieces.windows(words, every_piece=True)[0])
        return fast if fast.error <= _MAX_ERROR else None

    @staticmethod
    def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
        """Group windows whose padded length is the same.

        Rounding to 8 bits would magnify the last digits in which sums of other lengths differ.
        """
        groups = defaultdict(list)
        for i, length in enumerate(lengths):
            groups[_padded_length(length)].append(i)
        for length, group in groups.items():
            count = min(len(group), -(-len(group) * length // _BUDGET))
            yield from (group[start::count] for start in range(count))

    def read(self, windows: list[Window]) -> Tensor:
        """The vectors at the positions that the windows read."""
        lengths = [len(window.pieces) for window in windows]
        mask = np.arange(_padded_length(max(lengths))) < np.array(lengths)[:, None]
        places = np.flatnonzero(mask)
        pieces = np.zeros(mask.shape, np.int64)
        pieces[mask] = [piece for window in windows for piece in window.pieces]
        embedded = self.embeddings(torch.from_numpy(pieces[:, : max(lengths)]))
        starts = accumulate(lengths, initial=0)
        read = [start + i for w, start in zip(windows, starts, strict=False) for i in w.read]
        inputs = {
            "embedded": embedded.numpy()[mask[:, : max(lengths)]],
            "rows": mask.cumsum(dtype=np.int64).reshape(mask.shape) - 1,
            "mask": mask.astype(np.int32),
            "places": places.astype(np.int64),
            "read": np.array(read, np.int64),
        }
        return torch.from_numpy(self.session.run(None, inputs)[0])


def _padded_length(length: int) -> int:
    return length + -length % _LENGTH_STEP


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums depend on the number of threads, and every process should get the same weights."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _observe(transformer: Any, sample: Window) -> tuple[list[Tensor], dict[nn.Module, Tensor]]:
    """The states of each layer and the inputs of each linear layer, in full precision."""
    inputs: dict[nn.Module, Tensor] = {}
    with ExitStack() as stack:
        for module in transformer.modules():
            if isinstance(module, nn.Linear):
                hook = module.register_forward_pre_hook(lambda m, x: inputs.update({m: x[0][0]}))
                stack.callback(hook.remove)
        output = transformer(torch.tensor([sample.pieces]), output_hidden_states=True)
    return output.hidden_states, inputs
