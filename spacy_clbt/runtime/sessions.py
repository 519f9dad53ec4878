"""Sessions of ONNX Runtime, and the graphs for them that the cache keeps between processes."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import nn

from ..about import __version__
from ..outputs import is_intact, sealing
from ..outputs.seals import seal_of
from ..process import cache_folder, sessions

# Raised with any change to what an export writes.
_VERSION = 5
# Past this many bytes, the graphs that were used longest ago are removed.
_ROOM = 2**30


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
    if not (session := kept_session(digest, 1)):
        keep_graph(digest, graph := export())
        session = open_session(graph, 1)
    return session


def digest_of(module: nn.Module, settings: object = None, without: tuple[str, ...] = ()) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for name, weight in module.named_parameters():
        if not name.startswith(without):
            digest.update(f"{name} {weight.shape}".encode())
            digest.update(weight.detach().contiguous().numpy().data)
    return digest.hexdigest()[:24]


def kept_session(digest: str, threads: int) -> Any | None:
    """None if no graph is kept for the weights with this digest, or if it is damaged."""
    if not is_intact(path := _path(digest)):
        return None
    with suppress(OSError):
        seal_of(path).touch()
    with suppress(Exception):  # The runtime's errors have no base class of their own.
        return open_session(path, threads)
    return None


def keep_graph(digest: str, graph: bytes) -> None:
    """Where the cache cannot be written, each process exports for itself."""
    with suppress(OSError):
        with sealing(path := _path(digest)) as scratch:
            scratch.write_bytes(graph)
        kept = sorted(path.parent.glob("*.onnx"), key=_last_used)
        while sum(file.stat().st_size for file in kept) > max(_ROOM, len(graph)):
            seal_of(kept[0]).unlink(missing_ok=True)
            kept.pop(0).unlink()


def _last_used(graph: Path) -> int:
    return next(file for file in (seal_of(graph), graph) if file.exists()).stat().st_mtime_ns


def _path(digest: str) -> Path:
    name = "".join(filter(str.isalnum, digest))  # It may come from a stored pipeline.
    return cache_folder() / "onnx" / f"{name}-{__version__}-{_VERSION}.onnx"
