"""Caches, weights and outputs that are damaged or changed behind the product's back."""

import os
import shutil

import pytest
import spacy

from spacy_clbt import ClbtError, process
from spacy_clbt.files import is_intact, replacing, sealing, seals


def zero_half(path):
    """Its size and its time of writing stay."""
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(status.st_size // 2)
        file.write(bytes(status.st_size // 2))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_damaged_graph_in_the_cache_is_made_again(pipeline, tmp_path, monkeypatch):
    monkeypatch.setenv("CLBT_CACHE", str(tmp_path))
    monkeypatch.setenv("CLBT_PRECISION", "int8")
    monkeypatch.setattr(process, "_shared", {})  # As in a new process.
    parsed = spacy.load(pipeline)("Ana likes tea.")._.conllu
    graphs = {path: path.read_bytes() for path in tmp_path.rglob("*.onnx")}
    assert len(graphs) > 1
    for path in graphs:
        zero_half(path)
    process._shared.clear()
    assert spacy.load(pipeline)("Ana likes tea.")._.conllu == parsed
    assert {path: path.read_bytes() for path in graphs} == graphs


def test_sealed_file_is_read_only_after_a_change_or_a_copy(tmp_path, monkeypatch):
    with sealing(tmp_path / "first/entry") as scratch:
        scratch.write_bytes(b"weights" * 9)
    shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copy)
    assert is_intact(tmp_path / "copy/entry")
    with monkeypatch.context() as patch:
        patch.setattr(seals, "_checksums", pytest.fail)
        assert is_intact(tmp_path / "first/entry")
        assert is_intact(tmp_path / "copy/entry")
    (tmp_path / "copy/entry").write_bytes(b"other")
    assert not is_intact(tmp_path / "copy/entry")
    assert not is_intact(tmp_path / "missing")


def test_all_is_on_the_disk_before_it_gets_its_name(tmp_path, monkeypatch):
    synced, output = [], tmp_path / "out"
    monkeypatch.setattr(os, "fsync", lambda f: synced.append((os.fstat(f).st_ino, output.exists())))
    with replacing(output) as scratch:
        (scratch / "inner").mkdir(parents=True)
        (scratch / "inner/file").write_text("whole")
    parts = {(path.stat().st_ino, False) for path in (output, *output.rglob("*"))}
    assert set(synced) == parts | {(tmp_path.stat().st_ino, True)}


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_weights_that_are_overwritten_in_use_fail(pipeline, tmp_path, monkeypatch, precision):
    monkeypatch.setenv("CLBT_PRECISION", precision)
    nlp = spacy.load(shutil.copytree(pipeline, tmp_path / "own"))
    weights = tmp_path / "own/clbt_word_encoder/weights.safetensors"
    weights.write_bytes(bytes(weights.stat().st_size))
    with pytest.raises(ClbtError, match="overwritten while in use"):
        nlp("Ana likes tea.")


def test_pipeline_that_is_replaced_in_use_parses_on(pipeline, nlp, tmp_path, monkeypatch):
    monkeypatch.setenv("CLBT_PRECISION", "int8")
    loaded = spacy.load(shutil.copytree(pipeline, tmp_path / "own"))
    parsed = loaded("Ana likes tea.")._.conllu
    nlp.to_disk(tmp_path / "own")
    assert loaded("Ana likes tea.")._.conllu == parsed
