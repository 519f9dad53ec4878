"""Sessions of ONNX Runtime, and the graphs for them that the cache keeps between processes."""

import hashlib
import os
import threading
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..about import __version__
from ..files.cache import cached, keep, kept
from ..process import sessions, shared

# Raised with any change to what an export writes.
_VERSION = 5


class PerProcess:
    """What holds a runtime's threads, which survive no fork. A copy of it starts empty."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, Hashable], Any] = {}
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return PerProcess, ()

    def get(self, key: Hashable, make: Callable[[], Any]) -> Any:
        with self._lock:
            if (key := (os.getpid(), key)) not in self._made:
                self._made[key] = make()
            return self._made[key]


def open_session(graph: bytes | Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # The graphs are fused already. Threads that spin between calls would hold up the parser.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    sessions.add(session)
    return session


def exported_session(digest: str, export: Callable[[], bytes]) -> Any:
    """For a small graph that the cache keeps, which is first exported if need be."""
    graph = partial(cached, "onnx", _name(digest), torch.no_grad()(export))
    return shared((os.getpid(), digest), lambda: open_session(graph(), 1))


def weights_digest(
    module: nn.Module, settings: object = None, without: tuple[str, ...] = ()
) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for name, weight in module.named_parameters():
        if not name.startswith(without):
            digest.update(f"{name} {weight.shape}".encode())
            digest.update(weight.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:24]


def kept_session(digest: str, threads: int) -> Any | None:
    """None if the cache has no graph for the weights with this digest."""

    def opened() -> Any | None:
        return open_session(path, threads) if (path := kept("onnx", _name(digest))) else None

    return shared((os.getpid(), digest, threads), opened)


def keep_graph(digest: str, graph: bytes) -> None:
    keep("onnx", _name(digest), graph)


def _name(digest: str) -> str:
    return f"{digest}-{__version__}-{_VERSION}.onnx"
