import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import spacy
import tiny
import torch
from hypothesis import settings

from spacy_clbt import read_conllu
from spacy_clbt.cli import main
from spacy_clbt.pipeline.saving import save_pipeline
from spacy_clbt.workflow import assets as download

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")
# For tiny models a second thread only adds waiting.
torch.set_num_threads(1)
MIRROR = os.environ.get("CLBT_ASSET_MIRROR")


def pytest_collection_modifyitems(items):
    """The workflow's run is the longest, so one worker starts on it at once."""
    items.sort(key=lambda item: item.path.name != "test_project.py")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Parsing in 8 bits as users do, training in fp32, and no download host."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLBT_PRECISION", "int8")
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("CLBT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("CLBT_ASSET_MIRROR", raising=False)
        patch.setattr(download, "HOST", "http://127.0.0.1:9")
        patch.setattr(download, "RETRIES", 0)
        yield


@pytest.fixture(scope="session")
def mirror():
    if not MIRROR or not Path(MIRROR).is_dir():
        pytest.skip("real treebanks need CLBT_ASSET_MIRROR to name a folder")
    return Path(MIRROR).resolve()


@pytest.fixture(scope="session")
def gold():
    return {graph.metadata["sent_id"]: graph for graph in read_conllu(tiny.TREEBANK)}


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny.make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def pipeline(encoder, tmp_path_factory):
    """The folder of an English pipeline that has learned the tiny treebank by heart."""
    nlp = tiny.initialized(encoder)
    tiny.train(nlp, 400)
    folder = tmp_path_factory.mktemp("pipelines") / "en_tiny"
    save_pipeline(nlp, folder, "For tests.")
    return folder


@pytest.fixture(scope="session")
def nlp(pipeline):
    return spacy.load(pipeline)


@pytest.fixture(scope="session")
def spanish(pipeline):
    return spacy.load(
        pipeline,
        config={f"components.{name}.lang": "es" for name in ("clbt_segmenter", "dep_graph")},
    )


class Outcome(NamedTuple):
    out: str
    err: str
    error: str | None


@pytest.fixture
def clbt(monkeypatch, capsys):
    """Run the command in this process. An exception that would be a traceback fails the test."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["clbt", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(*capsys.readouterr(), str(stop.value.code) if stop.value.code else None)

    return run
