import pytest

from spacy_clbt.bulk import parsing


@pytest.fixture(autouse=True)
def loaded_once(monkeypatch, pipeline, nlp):
    """Loading the tiny pipeline would be most of each command's time."""
    load = parsing.load_pipeline
    monkeypatch.setattr(
        parsing,
        "load_pipeline",
        lambda name, gpu: nlp if name == str(pipeline) else load(name, gpu),
    )
