"""A short real run of the workflows: the sample, on two layers of XLM-R."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
import zipfile

import pytest
import tiny
from oracles import assert_valid
from spacy.util import load_config
from tiny import ROOT

# A script outside the checkout, in which any attempt to reach the network fails.
LOAD = """
import socket
def refuse(*arguments): raise AssertionError("the pipeline used the network")
socket.socket.connect = socket.getaddrinfo = refuse
import spacy
nlp = spacy.load("es_clbt_dep")
print(nlp("Vengo del mercado. Ana vive en Lima.")._.conllu, end="")
import es_clbt_dep, spacy_clbt, sys
assert all(module.__file__.startswith(sys.prefix) for module in (es_clbt_dep, spacy_clbt))
"""


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "CLBT_PRECISION"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """An environment with this one's libraries, and with spacy-clbt installed from its wheel."""
    folder = tmp_path_factory.mktemp("installed")
    source = folder / "source"
    shutil.copytree(ROOT / "spacy_clbt", source / "spacy_clbt")
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    venv.create(folder / "env")
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    python = folder / "env/bin/python"
    (wheel,) = source.glob("dist/*.whl")
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--ignore-installed",
        wheel,
        cwd=folder,
    )
    yield python
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def project(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    shutil.copy(ROOT / "project.yml", folder)
    shutil.copytree(ROOT / "assets/sample", folder / "assets/sample")
    config = (ROOT / "configs/finetuned.cfg").read_text()
    (folder / "configs").mkdir()
    config = config.replace("layers = [8]", "layers = [2]").replace("words = 500", "words = 250")
    (folder / "configs/finetuned.cfg").write_text(config)
    first = run_workflow(python, folder)
    yield folder, first
    shutil.rmtree(folder)


def run_workflow(python, folder, name="all"):
    command = ("-m", "spacy", "project", "run", name, ".", "--vars.data", "sample")
    return run(python, *command, cwd=folder)


def test_run_learns_and_says_that_it_is_a_demonstration(project):
    folder, first = project
    english, spanish = (
        json.loads((folder / f"metrics/{lang}_clbt_dep.json").read_text()) for lang in ("en", "es")
    )
    assert english["LAS"] > 45
    assert spanish["LAS"] > 20
    assert all(
        "DEMONSTRATION" in text for text in (first.stderr, english["notice"], spanish["notice"])
    )


def test_installed_pipeline_parses_elsewhere_with_no_network(python, project, tmp_path):
    done = run(python, "-c", LOAD, cwd=tmp_path)
    assert "2-3\tdel" in done.stdout
    assert "DEMONSTRATION" in done.stderr
    assert_valid(done.stdout)


def test_wheel_names_its_requirement_and_licence(project):
    (wheel,) = project[0].glob("packages/es_clbt_dep-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("METADATA"))
        lines = archive.read(name).decode().splitlines()
    assert [line for line in lines if line.startswith("Requires-Dist")] == [
        "Requires-Dist: spacy-clbt>=0.1.0"
    ]
    assert "License: MIT" in lines


def test_second_run_skips_the_finished_steps(python, project):
    second = run_workflow(python, project[0])
    assert second.stdout.count("Skipping") == 7
    assert second.stderr.count("Already installed") == 2


def test_small_workflow_goes_on_from_the_default_pipelines(python, project, tmp_path):
    folder = project[0]
    assert run_workflow(python, folder, "small").stdout.count("Skipping") == 5
    for lang in ("en", "es"):
        large, small = (
            json.loads((folder / f"metrics/{lang}_clbt_dep{size}.json").read_text())["LAS"]
            for size in ("", "_sm")
        )
        assert small > 0.7 * large
    done = run(python, "-c", LOAD.replace("es_clbt_dep", "es_clbt_dep_sm"), cwd=tmp_path)
    assert "DEMONSTRATION" in done.stderr
    assert_valid(done.stdout)


def test_ace_workflow_on_a_users_treebank(python, encoder, tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    shutil.copy(tiny.TREEBANK, tmp_path / "Ana's trees.conllu")
    (tmp_path / "configs").mkdir()
    tuning = load_config(ROOT / "configs/finetuned.cfg", tiny.overrides(encoder))
    tuning.to_disk(tmp_path / "configs/finetuned.cfg", interpolate=False)
    search = tiny.search_config({"tuned": {"pipeline": "${paths.tuned}"}})
    search.to_disk(tmp_path / "configs/ace.cfg", interpolate=False)
    variables = ["--vars.lang", "pcm", "--vars.train", "Ana's trees.conllu"]
    command = ["-m", "spacy", "project", "run", "ace", ".", "--vars.search_steps", "1"]
    assert "characters + tuned + words" in run(python, *command, *variables, cwd=tmp_path).stdout
    assert "ELAS" in (tmp_path / "metrics/pcm_ace_dep_dev.json").read_text()
    load = "import spacy; print(spacy.load('pcm_ace_dep')('Ana likes tea.')._.conllu, end='')"
    assert_valid(run(python, "-c", load, cwd=tmp_path.parent).stdout)
