"""Parsing parts on Dask, which is the extra `dask`."""

import logging
import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import ExitStack
from functools import partial
from typing import Any

import dask.config
import torch
from distributed import Client, KilledWorker, LocalCluster

from ..errors import ClbtError, warn
from .identity import Identity, identity_of
from .parsing import Job, ParsedPart, parse_part
from .parts import Part

_LOOPBACK = "127.0.0.1"
# Parts under way for each worker. Results are written in order, so a kill loses at most these.
_AHEAD = 3
_PATIENCE = 10.0  # seconds of waiting for a result, between looks at the workers
_LOCAL_SETTINGS: dict[str, Any] = {
    # By default freed memory goes back to the system at once, and every batch pays to fault it in.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # Loading a pipeline holds up a worker's event loop, which is no cause for a warning.
    "distributed.admin.tick.limit": "5 minutes",
    # The HTTP servers take no key, and would tell any local user what is parsed.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
_NO_WORKERS = "No worker is running on the cluster. Waiting for one."
_PAUSED = (
    "No worker is running: Dask has paused them at their memory limit. "
    "Start workers with --memory-limit 0, and this run will go on."
)

# A memory zone is not safe in two threads, so a worker parses one part at a time.
_one_at_a_time = threading.Lock()


def parse_on_cluster(
    job: Job, parts: Iterable[Part], workers: int | None, scheduler: str | None
) -> Generator[ParsedPart, None, None]:
    """Yield the results in order, from the cluster at `scheduler` or from a new local one.

    After an empty part, all results are yielded before another part is asked for.
    """
    with ExitStack() as stack:
        client = _connect(stack, workers, scheduler)
        under_way: deque[tuple[Part, Any]] = deque()
        try:
            watch = _Watch(client)
            for index, part in enumerate(parts):
                # Dask searches plain arguments for its own keys, and would read every document.
                task = partial(_parse_in_worker, job, part, is_local=not scheduler)
                under_way.append((part, client.submit(task, key=f"parse-{job.run}-{index}")))
                ahead = _AHEAD * max(1, len(client.nthreads())) if part else 0
                while len(under_way) > ahead:
                    yield _result(watch, *under_way.popleft())
            yield from (_result(watch, *waiting) for waiting in under_way)
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise ClbtError(f"Lost the cluster ({error}). With -o, the run can resume.") from error


def identity_on_cluster(pipeline: str, gpu_id: int, scheduler: str) -> Identity:
    """As a worker sees it."""
    with ExitStack() as stack:
        watch = _Watch(client := _connect(stack, None, scheduler))
        return Identity(*watch.result(client.submit(identity_of, pipeline, gpu_id, pure=False)))


def _connect(stack: ExitStack, workers: int | None, scheduler: str | None) -> Any:
    address: Any = scheduler
    if scheduler is None:
        stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
        address = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=None,
            silence_logs=logging.ERROR,
            host=_LOOPBACK,
            # A scheduler runs any code that it is sent, so only holders of a new key may connect.
            security=True,
            # Each process has an HTTP server, even with no dashboard.
            dashboard_address=f"{_LOOPBACK}:0",
            worker_dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
        )
        stack.enter_context(address)
    try:
        return stack.enter_context(Client(address, set_as_default=False))
    except (OSError, ValueError) as error:
        raise ClbtError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error


class _Watch:
    """Waits for results, and says when no worker is running, once for each cause."""

    def __init__(self, client: Any) -> None:
        self.client, self.said = client, ""
        self._look()

    def result(self, future: Any) -> Any:
        while not future.done():
            try:
                future.exception(timeout=_PATIENCE)
            except TimeoutError:
                self._look()
        return future.result()

    def _look(self) -> None:
        workers = self.client.scheduler_info(n_workers=-1).get("workers", {}).values()
        states = {worker["status"] for worker in workers}
        message = "" if "running" in states else _PAUSED if "paused" in states else _NO_WORKERS
        if message and message != self.said:
            warn(message)
        self.said = message


def _result(watch: _Watch, part: Part, future: Any) -> ParsedPart:
    try:
        parsed, messages = watch.result(future)
    except KilledWorker:
        start = f" from {part[0].place} on" if part else ""
        raise ClbtError(
            f"Every worker that took the part{start} has died. "
            "Do they have the memory for this pipeline?"
        ) from None
    for message in messages:
        warn(message)
    return ParsedPart(*parsed)


def _parse_in_worker(job: Job, part: Part, is_local: bool) -> tuple[ParsedPart, list[str]]:
    """The result and its warnings."""
    if is_local:
        torch.set_num_threads(1)  # Dask leaves an exported OMP_NUM_THREADS as it is.
    try:
        with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
            parsed = parse_part(job, part)
    except OSError as error:  # The client would take it for a lost connection.
        raise ClbtError(f"A worker failed: {error}") from None
    return parsed, [str(item.message) for item in caught if item.category is UserWarning]
