"""A short real run of the workflows: the shipped weights, with the sample for parallel text."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
import zipfile

import pytest
import spacy
import tiny
from oracles import assert_valid
from tiny import ROOT

from spacy_clbt import read_conllu
from spacy_clbt.evaluation.scoring import Comparison
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pretrained.weights import shipped_weights

# A script outside the checkout, in which any attempt to reach the network fails.
LOAD = """
import socket
def refuse(*arguments): raise AssertionError("the pipeline used the network")
socket.socket.connect = socket.getaddrinfo = refuse
import spacy
nlp = spacy.load("es_clbt_dep")
print(nlp("Vengo del mercado. Ana vive en una casa blanca.")._.conllu, end="")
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
    shutil.copytree(ROOT / "configs", folder / "configs")
    first = run_workflow(python, folder)
    yield folder, first
    shutil.rmtree(folder)


def run_workflow(python, folder, name="all", *more):
    command = ("-m", "spacy", "project", "run", name, ".", "--vars.data", "sample", *more)
    return run(python, *command, cwd=folder)


def las(folder, name):
    nlp = spacy.load(folder / "pipelines" / name)
    gold = list(read_conllu(tiny.SAMPLE / f"{name[:2]}-test.conllu"))
    return Comparison(gold, parse_gold_words(nlp, gold)).scores()["LAS"].f1


def test_run_with_no_treebank_gives_a_real_parser_and_no_scores(project):
    folder, first = project
    assert "DEMONSTRATION" not in first.stdout + first.stderr
    assert "no scores" in json.loads((folder / "metrics/es_clbt_dep.json").read_text())["notice"]
    meta = json.loads((folder / "pipelines/es_clbt_dep/meta.json").read_text())
    added = [own for own in meta["sources"] if own not in shipped_weights().manifest["sources"]]
    assert (meta["zero_shot"], "scores" in meta, len(added)) == (True, False, 1)
    assert len(meta["sources"]) == len(shipped_weights().manifest["sources"]) + 1
    assert las(folder, "es_clbt_dep") > 0.8


def test_installed_pipeline_parses_elsewhere_with_no_network(python, project, tmp_path):
    done = run(python, "-c", LOAD, cwd=tmp_path)
    assert "2-3\tdel" in done.stdout
    assert "\tblanco\tADJ\t_\tGender=Fem|Number=Sing\t" in done.stdout  # English has neither.
    assert_valid(done.stdout)


def test_installed_package_parses_a_language_by_its_code(python, project, tmp_path):
    (tmp_path / "in.txt").write_text("Vou ao mercado.")
    parsed = run(python, "-m", "spacy_clbt", "parse", "gl", "in.txt", cwd=tmp_path).stdout
    assert "\tmercado\tmercado\tNOUN\t_\tGender=Masc|Number=Sing\t1\tobl\t1:obl:a\t" in parsed


def test_wheel_names_its_requirement_and_licence(project):
    (wheel,) = project[0].glob("packages/es_clbt_dep-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("METADATA"))
        lines = archive.read(name).decode().splitlines()
        (name,) = (n for n in archive.namelist() if "dist-info" in n and "LICENSES_SOURCES" in n)
        sources = archive.read(name).decode()
    assert (ROOT / "LICENSE").read_text().partition("Permission")[2] in sources
    for part in ("UD English EWT", "Facebook, Inc.", "Microsoft Corporation", "simplemma"):
        assert part in sources
    assert [line for line in lines if line.startswith("Requires-Dist")] == [
        "Requires-Dist: spacy-clbt>=0.1.0"
    ]
    assert any(line.startswith("License: CC BY-SA 4.0") for line in lines)


def test_second_run_skips_the_finished_steps(python, project):
    second = run_workflow(python, project[0])
    assert second.stdout.count("Skipping") == 7
    assert second.stderr.count("Already installed") == 2


def test_small_workflow_skips_the_finished_steps_and_goes_on(python, project, tmp_path):
    folder = project[0]
    student = ["--vars.small_encoder", tiny.make_encoder(tmp_path / "student", layers=6)]
    assert run_workflow(python, folder, "small", *student).stdout.count("Skipping") == 5
    done = run(python, "-c", LOAD.replace("es_clbt_dep", "es_clbt_dep_sm"), cwd=tmp_path)
    assert "DEMONSTRATION" in done.stderr
    assert_valid(done.stdout)


def test_ace_workflow_on_a_users_treebank(python, encoder, pipeline, tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    shutil.copy(tiny.TREEBANK, tmp_path / "Ana's trees.conllu")
    (tmp_path / "configs").mkdir()
    search = tiny.search_config({"other": {"name": encoder, "tune": 1}})
    search.to_disk(tmp_path / "configs/ace.cfg", interpolate=False)
    variables = ["--vars.lang", "pcm", "--vars.train", "Ana's trees.conllu"]
    variables += ["--vars.start", str(pipeline), "--vars.adapt", "epochs=3"]
    command = ["-m", "spacy", "project", "run", "ace", ".", "--vars.search_steps", "1"]
    assert "words, adapted\n" in run(python, *command, *variables, cwd=tmp_path).stdout
    assert "ELAS" in (tmp_path / "metrics/pcm_ace_dep_dev.json").read_text()
    load = "import spacy; print(spacy.load('pcm_ace_dep')('Ana likes tea.')._.conllu, end='')"
    assert_valid(run(python, "-c", load, cwd=tmp_path.parent).stdout)
