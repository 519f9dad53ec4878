"""What the package does to the process around it. Each test needs a fresh one."""

import os
import subprocess
import sys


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
