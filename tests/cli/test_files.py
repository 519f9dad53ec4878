"""The commands lose none of a user's files, and explain the ones that they cannot read."""

import shutil

import pytest
from oracles import assert_valid
from tiny import TREEBANK


@pytest.fixture
def copy(pipeline, tmp_path):
    return shutil.copytree(pipeline, tmp_path / "copy")


def test_folders_convert_both_ways_and_keep_their_other_files(clbt, tmp_path):
    shutil.copy(TREEBANK, tmp_path)
    (tmp_path / "bins").mkdir()
    (tmp_path / "bins/mine.txt").touch()
    clbt("convert", tmp_path, tmp_path / "bins")
    clbt("convert", tmp_path / "bins", tmp_path / "bins")
    names = {path.name for path in (tmp_path / "bins").iterdir()}
    assert names == {"mine.txt", "tiny.spacy", "tiny.conllu"}
    assert (tmp_path / "bins/tiny.conllu").read_bytes() == TREEBANK.read_bytes()


def test_pipeline_is_replaced_only_while_it_holds_nothing_else(clbt, pipeline, copy):
    command = ["transfer", pipeline, "--lang", "gl", "--map", "identity", "-o", copy]
    assert clbt(*command).error is None
    (copy / "gl.txt").touch()
    assert "holds gl.txt" in clbt(*command).error
    assert (copy / "gl.txt").exists()


def test_folder_comes_before_an_installed_package(clbt, copy, monkeypatch):
    monkeypatch.chdir(copy.rename(copy.with_name("pytest")).parent)
    assert clbt("parse", "pytest", TREEBANK).error is None


@pytest.mark.parametrize("name", ["meta.json", "config.cfg", "tokenizer", "vocab/strings.json"])
def test_cut_off_pipeline_is_refused(clbt, copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:60])
    assert "may be damaged" in clbt("parse", copy, TREEBANK).error


@pytest.mark.parametrize("content", [b"G", b"Una casa\xf1", b""])
def test_file_that_is_no_map_is_refused(clbt, pipeline, tmp_path, content):
    (path := tmp_path / "map.pkl").write_bytes(content)
    options = ["--lang", "es", "--map-file", path, "-o", tmp_path / "out"]
    assert "is not a map" in clbt("transfer", pipeline, *options).error


def test_utf16_without_a_bom_is_explained(clbt):
    assert "not utf-16 text" in clbt("score", TREEBANK, TREEBANK, "--encoding", "utf-16").error


def test_new_sentence_ids_avoid_later_ones(clbt, pipeline, tmp_path):
    word = "1\tAna" + "\t_" * 8 + "\n\n"
    (path := tmp_path / "a.conllu").write_text(f"{word}# sent_id = 1\n{word}")
    assert_valid(clbt("parse", pipeline, path).out)


@pytest.mark.parametrize(("code", "name"), [("es-MX", "es_mx"), ("ES", "es"), ("spa", "spa")])
def test_variants_of_a_code_get_the_languages_words(clbt, pipeline, tmp_path, code, name):
    done = clbt("transfer", pipeline, "--lang", code, "--map", "identity", "-o", tmp_path / "a")
    assert f"Wrote {name}_a " in done.out
    (tmp_path / "a.txt").write_text("Vengo del mercado")
    assert "2-3\tdel" in clbt("parse", tmp_path / "a", tmp_path / "a.txt").out


def test_links_that_count_other_words_are_refused(clbt, pipeline, tmp_path):
    (text := tmp_path / "a.txt").write_text("Vengo del mercado .\n" * 20)
    (links := tmp_path / "links").write_text("0-0 1-1 2-2 3-3\n" * 20)
    options = ["--source-text", text, "--target-text", text, "--alignments", links]
    command = ["transfer", pipeline, "--lang", "es", *options, "-o", tmp_path / "out"]
    assert "Add --tokenized" in clbt(*command).error
    assert clbt(*command, "--tokenized").error is None
