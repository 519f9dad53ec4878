"""The commands lose none of a user's files, and explain the ones that they cannot read."""

import bz2
import gzip
import json
import resource
import shutil

import pytest
import spacy
from oracles import assert_valid
from tiny import ROOT, TREEBANK

from spacy_clbt import __version__
from spacy_clbt.errors import ClbtError
from spacy_clbt.files import claiming
from spacy_clbt.pipeline.training.callbacks import resume
from spacy_clbt.training.checkpoint import Checkpoint

PLUS = """\
# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE
# sent_id = 1
# text = Ana left.
1\tAna\t_\t_\t_\t_\t_\t_\t_\t_\t*
2\tleft\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\t1:VID|x
3\t.\t_\t_\t_\t_\t_\t_\t_\t_\t_

# sent_id = 2
# text = Tea
1\tTea\t_\t_\t_\t_\t_\t_\t_\t_\t1

"""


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


@pytest.mark.parametrize(("code", "name"), [("es-MX", "es_mx"), ("ES", "es"), ("spa", "es")])
def test_variants_of_a_code_get_the_languages_words(clbt, pipeline, tmp_path, code, name):
    done = clbt("transfer", pipeline, "--lang", code, "--map", "identity", "-o", tmp_path / "a")
    assert f"Wrote {name}_a " in done.out
    (tmp_path / "a.txt").write_text("Vengo del mercado")
    assert "2-3\tdel" in clbt("parse", tmp_path / "a", tmp_path / "a.txt").out


def test_links_that_count_other_words_are_refused(clbt, pipeline, tmp_path):
    (text := tmp_path / "a.txt").write_text("Vengo del mercado .\n" * 20)
    (links := tmp_path / "links").write_text("0-0 1-1 2-2 3-3\n" * 20)
    (english := tmp_path / "b.txt").write_text("I come from town .\n" * 20)
    options = ["--source-text", english, "--target-text", text, "--alignments", links]
    command = ["transfer", pipeline, "--lang", "es", *options, "-o", tmp_path / "out"]
    assert "Add --tokenized" in clbt(*command).error
    assert clbt(*command, "--tokenized").error is None


def test_version(clbt):
    assert clbt("--version") == (f"spacy-clbt {__version__}\n", "", None)


def test_folder_converts_every_treebank_and_names_the_rest(clbt, tmp_path):
    (source := tmp_path / "in").mkdir()
    for name, pack in {"a.conllu.gz": gzip, "b.1.conll.bz2": bz2}.items():
        (source / name).write_bytes(pack.compress(TREEBANK.read_bytes()))
    shutil.copy(TREEBANK, source / "C.CONLLU")
    (source / "notes.txt").touch()
    (source / "more").mkdir()
    with pytest.warns(UserWarning, match="Passed over in .*: more/, notes.txt$"):
        clbt("convert", source, out := tmp_path / "out")
    assert {path.name for path in out.iterdir()} == {"a.spacy", "b.1.spacy", "C.spacy"}
    assert clbt("convert", out / "a.spacy", "-").out == TREEBANK.read_text("utf-8")
    shutil.copy(TREEBANK, source / "a.conll")
    assert "both become a.spacy" in clbt("convert", source, out).error


def test_extra_columns_last_through_a_docbin_and_a_parse(clbt, pipeline, tmp_path):
    (path := tmp_path / "a.conllup").write_text(PLUS)
    clbt("convert", path, tmp_path / "a.spacy")
    clbt("convert", tmp_path / "a.spacy", tmp_path / "a.gz")
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()).decode() == PLUS
    parsed = clbt("parse", pipeline, path, "--input", "conllu").out.replace("# lang = en\n", "")
    before, after = ([line.split("\t") for line in text.split("\n")] for text in (PLUS, parsed))
    assert [row[:2] + row[9:] for row in after] == [row[:2] + row[9:] for row in before]
    assert all(row[6].isdecimal() for row in after if len(row) > 1)


def test_treebank_with_no_sentence_leaves_the_earlier_docbin(clbt, tmp_path):
    (source := tmp_path / "a.conllu").write_text("\n")
    (target := tmp_path / "a.spacy").write_text("earlier")
    with pytest.warns(match="no sentence"):
        assert clbt("convert", source, target).error is None
    assert target.read_text() == "earlier"


@pytest.mark.parametrize("name", ["gold.conllu", "copy/meta.json", "copy/dep_graph/parser.json"])
def test_scores_never_replace_the_treebank_or_the_pipeline(clbt, copy, tmp_path, name):
    gold, before = shutil.copy(TREEBANK, tmp_path / "gold.conllu"), (tmp_path / name).read_bytes()
    assert "would replace" in clbt("evaluate", copy, gold, "-o", tmp_path / name).error
    assert (tmp_path / name).read_bytes() == before


def test_scores_on_standard_output_are_only_json(clbt, pipeline):
    assert json.loads(clbt("evaluate", pipeline, TREEBANK, "-o", "-").out)["given"] == "gold words"


@pytest.mark.parametrize("command", ["assemble", "package", "distill"])
def test_pipeline_is_never_its_own_output(clbt, copy, command):
    files = [TREEBANK] * (command == "distill")
    assert f"The output {copy} would" in clbt(command, copy, *files, "-o", copy).error


@pytest.mark.parametrize(
    "command",
    [
        "convert {gold} {out}",
        "convert {here} {out}",
        "evaluate {here} {gold} -o {out}",
        "distill {here} {gold} -o {out}",
        "search {gold} -o {out}",
        "fetch --lang es --data sample -o {out}",
        "fetch-treebank --lang es --train {gold} -o {out}",
        "assemble {here} -o {out}",
        "package {here} -o {out}",
    ],
)
def test_commands_refuse_a_held_or_unwritable_output_before_all_else(clbt, tmp_path, command):
    def error(out):
        return clbt(
            *(a.format(gold=TREEBANK, here=ROOT / "docs", out=out) for a in command.split())
        )[2]

    out = tmp_path / ("a.spacy" if command.startswith("convert {gold}") else "a")
    with claiming(out / "es" if command.startswith("fetch ") else out, folder=True):
        assert "Another run" in error(out)
    (tmp_path / "file").touch()
    assert f"Cannot write {tmp_path}/file/" in error(tmp_path / "file" / out.name)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_wheel_keeps_its_permissions_and_its_scratch_files_go(clbt, tmp_path, monkeypatch):
    def build(pipeline, folder, version, scores):
        (folder / "project").mkdir(parents=True)
        (folder / "a.whl").write_text("new")
        return folder / "a.whl"

    monkeypatch.setattr("spacy_clbt.workflow.wheels.build_wheel", build)
    wheel = tmp_path / "new/a.whl"
    assert clbt("package", TREEBANK.parent, "-o", wheel.parent).out == f"{wheel}\n"
    wheel.write_text("earlier")
    wheel.chmod(0o600)
    clbt("package", TREEBANK.parent, "-o", wheel.parent)
    assert set(tmp_path.rglob("*")) == {wheel.parent, wheel}
    assert (wheel.read_text(), wheel.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("command", ["assemble", "convert"])
def test_full_disk_is_named_and_the_earlier_output_stays(clbt, pipeline, copy, tmp_path, command):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    (docbin := tmp_path / "a.spacy").write_text("earlier")
    # For a pipeline, there is room for all but its weights.
    room = max(path.stat().st_size for path in copy.rglob("*.safetensors")) - 1
    arguments = (pipeline, "-o", copy) if command == "assemble" else (TREEBANK, docbin)
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room if command == "assemble" else 100, limits[1]))
    try:
        error = clbt(command, *arguments).error
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"{arguments[-1]}: " in error and "File too large" in error
    assert contents() == before


def test_cut_off_docbin_is_refused(clbt, tmp_path):
    clbt("convert", TREEBANK, path := tmp_path / "a.spacy")
    assert json.loads(clbt("score", path, TREEBANK, "--json").out)["LAS"] == 100
    path.write_bytes(path.read_bytes()[:-3])
    assert "cut off" in clbt("score", path, TREEBANK).error


def test_cut_off_training_state_is_not_resumed(tmp_path):
    Checkpoint(path := tmp_path / "state", "a run").save(1, {})
    resume(str(path))(spacy.blank("en"), {"step": 0})
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(ClbtError, match=r"is damaged.*Remove it"):
        resume(str(path))(spacy.blank("en"), {"step": 0})
