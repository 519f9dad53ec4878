"""Real schedulers and workers, as processes on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import pytest
import spacy
import torch

from spacy_clbt import ClbtError
from spacy_clbt.bulk.documents import Document
from spacy_clbt.bulk.inputs import InputKind
from spacy_clbt.bulk.parsing import Job, parse_part

psutil = pytest.importorskip("psutil")
distributed = pytest.importorskip("distributed")

# The command with small parts, so that a short text makes a run of many.
CLBT = (
    "import spacy_clbt.bulk.documents as d, spacy_clbt.cli as c; d.MAX_CHARACTERS = 400;"
    "__name__ == '__main__' and c.main()"
)
PARTS = 120


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "in.txt"
    path.write_text("".join(f"Ana likes {n:04} books.\n" for n in range(10 * PARTS)))
    return path


@pytest.fixture
def serial(clbt, pipeline, text):
    return clbt("parse", pipeline, text, "--input", "lines").out


@pytest.fixture
def start(tmp_path):
    def run(*arguments):
        patience = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s"}
        log = stack.enter_context((tmp_path / "log").open("a"))
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, env=os.environ | patience, stderr=log, cwd=tmp_path)
        stack.callback(process.wait)
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield run


def wait_for(condition):
    for _ in range(9000):
        if found := condition():
            return found
        time.sleep(0.02)
    pytest.fail("It never happened.")


def test_local_cluster_is_on_loopback_and_gives_the_serial_output(
    start, pipeline, text, serial, tmp_path
):
    arguments = (pipeline, text, "--input", "lines", "-o", "out.conllu", "--workers", 2)
    run = start("-c", CLBT, "parse", *arguments)
    wait_for(lambda: any(tmp_path.glob(".out.conllu.parts/part-*")) or run.poll() is not None)
    addresses = []
    for process in (main := psutil.Process(run.pid), *main.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            addresses += [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
    assert len(addresses) >= 3
    assert set(addresses) == {"127.0.0.1"}
    assert run.wait() == 0, (tmp_path / "log").read_text()
    assert (tmp_path / "out.conllu").read_text() == serial
    assert "Warning" not in (tmp_path / "log").read_text()


def test_local_scheduler_takes_no_code_from_one_who_lacks_its_key():
    from spacy_clbt.bulk.cluster import _connect

    with ExitStack() as stack:
        client = _connect(stack, 1, None)
        assert client.submit(abs, -1).result() == 1
        for protocol in ("tcp", "tls"):
            address = f"{protocol}://{client.scheduler.address.partition('://')[2]}"
            with pytest.raises((OSError, TypeError)):
                distributed.Client(address, timeout=1, set_as_default=False)


def test_run_does_not_resume_once_the_workers_have_another_pipeline(
    clbt, pipeline, tmp_path, text, monkeypatch
):
    from spacy_clbt.bulk import identity, parsing

    # Only the workers have it. They are threads here, and so see what is patched.
    monkeypatch.setattr(parsing, "load_pipeline", lambda *_: spacy.load(pipeline))
    options = {"processes": False, "n_workers": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", protocol="tcp", **options) as local:
        arguments = (
            "theirs",
            text,
            "-o",
            f"{tmp_path}/out/",
            "--scheduler",
            local.scheduler_address,
        )
        for version, outcome in (("first", None), ("second", "another input, pipeline")):
            for module in (identity, parsing):
                monkeypatch.setattr(module, "digest_of", lambda name, own=version: own)
            error = clbt("parse", *arguments).error
            assert outcome in error if outcome else error is None


def test_worker_with_another_pipeline_parses_nothing(pipeline):
    with pytest.raises(ClbtError, match="A worker has another"):
        parse_part(Job(str(pipeline), False, -1, "run", digest="other"), [])


def test_local_worker_has_one_thread_and_names_its_own_faults(pipeline, tmp_path):
    from spacy_clbt.bulk.cluster import _parse_in_worker

    folder = shutil.copytree(pipeline, tmp_path / "pipeline")
    (folder / "tokenizer").unlink()
    torch.set_num_threads(2)
    with pytest.raises(ClbtError, match=r"A worker failed.*tokenizer"):
        _parse_in_worker(Job(str(folder), False, -1, "run"), [], is_local=True)
    assert torch.get_num_threads() == 1


def test_killed_worker_and_killed_scheduler_lose_nothing(start, pipeline, text, serial, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

    def cluster(size):
        scheduler = start("-m", "distributed.cli.dask_scheduler", *local, "--port", port)
        worker = ("-m", "distributed.cli.dask_worker", address, *local, "--no-nanny")
        workers = [start(*worker, "--nthreads", 2) for _ in range(size)]
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(size)
        arguments = (pipeline, text, "--input", "lines", "-o", "out/", "--scheduler", address)
        return scheduler, workers, start("-c", CLBT, "parse", *arguments)

    def parts():
        return sorted(tmp_path.glob("out/part-*.conllu"))

    scheduler, workers, run = cluster(2)
    wait_for(lambda: len(parts()) >= 3)
    workers[0].kill()
    # More parts than were under way, so the dead worker's are among them.
    enough = len(parts()) + 15
    wait_for(lambda: len(parts()) >= enough)
    scheduler.kill()
    assert run.wait() == 1
    assert "Lost the cluster" in (tmp_path / "log").read_text()
    workers[1].kill()
    finished = {path: path.stat().st_mtime_ns for path in parts()}
    assert len(finished) < PARTS

    assert cluster(1)[2].wait() == 0, (tmp_path / "log").read_text()
    assert "".join(path.read_text() for path in parts()) == serial
    assert all(path.stat().st_mtime_ns == written for path, written in finished.items())


def test_cluster_options_are_checked(clbt, pipeline, text):
    both = ("--workers", 2, "--scheduler", "127.0.0.1:9")
    assert "Give one of them" in clbt("parse", pipeline, text, *both).error
    assert "Cannot reach" in clbt("parse", pipeline, text, "--scheduler", "no://127.0.0.1:9").error


@pytest.fixture
def in_process(monkeypatch):
    from spacy_clbt.bulk import cluster

    monkeypatch.setattr(cluster, "_PATIENCE", 0.02)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    local |= {"processes": False, "worker_dashboard_address": "127.0.0.1:0", "n_workers": 0}
    with distributed.LocalCluster(scheduler_kwargs={"dashboard": False}, **local) as running:
        yield running


def test_absent_and_paused_workers_are_reported_once(in_process, pipeline, monkeypatch):
    from spacy_clbt.bulk import cluster

    said = []

    def add_worker(message):
        """First one that is over its limit from the start, and then one that has none."""
        said.append(message)
        limit = {"memory_limit": "1MB" if len(said) == 1 else 0, "nthreads": 1}
        in_process.new_spec["options"] = in_process.new_spec["options"] | limit
        in_process.scale(len(said))
        if len(said) == 1:
            workers = in_process.scheduler.workers
            wait_for(lambda: [w.status.name for w in list(workers.values())] == ["paused"])

    monkeypatch.setattr(cluster, "warn", add_worker)
    received = []

    def parts():
        yield [Document(InputKind.lines, "a", 1, "Ana left.")]
        yield []
        assert len(received) == 2, "A live pipe is answered before it is read on."

    job = Job(str(pipeline), False, -1, "paused")
    for parsed in cluster.parse_on_cluster(job, parts(), None, in_process.scheduler_address):
        received.append(len(parsed.sentences))
    assert received == [1, 0]
    assert ["--memory-limit 0" in message for message in said] == [False, True]
