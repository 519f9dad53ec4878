"""All that the package changes in the process around it. docs/deploying.md lists the same."""

import ctypes
import gc
import os
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from math import ceil
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakSet, WeakValueDictionary

from platformdirs import user_cache_path

CACHE_VARIABLE = "CLBT_CACHE"
_CGROUP = Path("/sys/fs/cgroup")
_ENVIRONMENT = {
    # ONNX Runtime would keep a device id in the user's home folder, and upload events.
    "ORT_DISABLE_TELEMETRY": "1",
    # oneDNN keeps a kernel for each of the last 1,024 shapes. Batches of sentences seldom repeat a
    # shape, so that would only fill half a gigabyte. It reads these at its first product.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64",
    "LRU_CACHE_CAPACITY": "64",
}
# ONNX Runtime's sessions, which a forked process must never free.
sessions: WeakSet[object] = WeakSet()


_Shared = TypeVar("_Shared")
_shared: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


def shared(key: Hashable, make: Callable[[], _Shared]) -> _Shared:
    """What another pipeline of this process has under the key, or else a new one.

    It must never change, and lasts as long as some pipeline holds it.
    """
    if (found := _shared.get(key)) is None and (found := make()) is not None:
        found = _shared.setdefault(key, found)
    return cast(_Shared, found)


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("spacy-clbt", False)).expanduser()


def prepare_process() -> None:
    """Called once, before the first network is made. Importing the package changes nothing."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if runtime := sys.modules.get("onnxruntime"):  # It has read the environment already.
        runtime.disable_telemetry_events()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_after_fork)
    limit_threads()


def limit_threads() -> None:
    """torch takes a thread for each core of the host, whatever a container's quota."""
    if (quota := _cpu_quota()) and not os.environ.keys() & {"OMP_NUM_THREADS", "MKL_NUM_THREADS"}:
        import torch

        torch.set_num_threads(min(quota, torch.get_num_threads()))


def _cpu_quota() -> int | None:
    """In cores. joblib knows it too, but would add a tenth to every start."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2 and v1
        with suppress(OSError, ValueError):  # With no quota, it says `max` or -1.
            quota, period = map(int, " ".join((_CGROUP / n).read_text() for n in names).split())
            return ceil(quota / period) if quota > 0 else None
    return None


def _after_fork() -> None:
    """Threads do not survive a fork, and a child that waits for them hangs for good."""
    import torch

    torch.set_num_threads(1)  # It is also what the workers of `nlp.pipe(n_process=...)` want.
    for session in sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


@contextmanager
def collector_paused() -> Iterator[None]:
    """A batch's objects form no cycles, but would set off a search of the whole heap."""
    if not gc.isenabled():  # The user's choice, or another thread's pause, which it will end.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def one_thread() -> Iterator[None]:
    """For sums that must not depend on the number of threads."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the bar for reading weights, and the report of the upper layers that are left out."""
    from transformers import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, named: bar(*args, **named | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
