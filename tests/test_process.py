"""What the package does to the process around it. Most tests need a fresh one."""

import os
import subprocess
import sys

import pytest
import torch

from spacy_clbt import process


def run(code, **variables):
    unset = ("ORT_", "ONEDNN_", "LRU_", "XDG_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(unset)} | variables
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_parsing_on_onnx_runtime_leaves_the_home_folder_empty(pipeline, tmp_path):
    code = f"import spacy, sys; spacy.load({str(pipeline)!r})('Ana left.'); print(*sys.modules)"
    assert "onnxruntime" in run(code, HOME=str(tmp_path), CLBT_PRECISION="int8").split()
    assert list(tmp_path.rglob("*")) == []


def test_parsing_imports_no_transformers_once_the_graph_is_exported(pipeline):
    code = f"import spacy, sys; spacy.load({str(pipeline)!r})('Ana left.'); print(*sys.modules)"
    modules = [set(run(code, CLBT_PRECISION="int8").split()) for _ in range(2)][1]
    assert modules & {"onnx", "onnxruntime", "transformers"} == {"onnxruntime"}


def test_import_needs_no_torch_and_leaves_the_environment_alone():
    # spaCy imports torch only where it can, so here any import of it is the package's, and fails.
    code = """
import os, sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "onnxruntime"]))
import spacy
before = dict(os.environ)
import spacy_clbt.cli, spacy_clbt.pipeline.factories
print(dict(os.environ) == before)
"""
    assert run(code) == "True\n"


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
    ],
)
def test_threads_keep_to_a_containers_quota(tmp_path, monkeypatch, files, threads):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    chosen = [64]
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(process, "_CGROUP", tmp_path)
    monkeypatch.setattr(torch, "get_num_threads", lambda: chosen[-1])
    monkeypatch.setattr(torch, "set_num_threads", chosen.append)
    process.limit_threads()
    assert chosen[-1] == threads
