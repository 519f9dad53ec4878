import bz2
import errno
import gzip
import lzma
import os
import signal
import stat
from pathlib import Path

import pytest

from spacy_clbt import ClbtError
from spacy_clbt.files import claiming, is_stream, replacing, unless_empty, writing


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def write(path, text, inputs=()):
    with claiming(path, inputs), writing(path) as out:
        out.writelines(unless_empty(text, path, inputs))


def in_killed_process(work):
    """`work` gets a function that kills its process, with no clean-up."""
    if not (child := os.fork()):
        try:
            work(lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        finally:
            os._exit(0)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL


def test_interrupted_file_leaves_the_earlier_one(tmp_path):
    (path := tmp_path / "out").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), writing(path) as out:
        out.write("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_folder_is_replaced_whole_or_not_at_all(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "old").touch()
    with pytest.raises(OSError, match="full"), replacing(folder) as scratch:
        scratch.mkdir()
        raise OSError("disk full")
    assert names(tmp_path) == ["out", "out/old"]
    with replacing(folder) as scratch:
        scratch.mkdir()
        (scratch / "new").touch()
    assert names(tmp_path) == ["out", "out/new"]


def test_full_disk_names_the_output(tmp_path):
    with pytest.raises(OSError) as error, writing(tmp_path / "out"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert error.value.filename == str(tmp_path / "out")


@pytest.mark.parametrize("folder", [False, True])
def test_second_run_is_refused_under_any_name_and_nothing_is_left(tmp_path, folder):
    (link := tmp_path / "link").symlink_to(path := tmp_path / "new/out")
    with claiming(path, folder=folder):
        for name in (path, link, path):
            with pytest.raises(ClbtError, match="Another run"), claiming(name, folder=folder):
                pass
    with claiming(path, folder=folder):
        pass
    assert names(tmp_path) == ["link"]


@pytest.mark.parametrize("name", ["out", "folder/part"])
def test_next_run_removes_what_a_killed_one_left(tmp_path, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text("earlier")
    before, output = names(tmp_path), tmp_path / Path(name).parts[0]

    def work(kill):
        with claiming(output, folder=output != path), writing(path) as out:
            print("half", file=out, flush=True)
            kill()

    in_killed_process(work)
    assert names(tmp_path) != before
    with claiming(output, folder=output != path):
        pass
    assert (names(tmp_path), path.read_text()) == (before, "earlier")


def test_folder_comes_back_after_a_kill_between_the_renames(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "earlier").touch()

    def work(kill):
        Path.replace = kill
        with replacing(folder) as scratch:
            scratch.mkdir()

    in_killed_process(work)
    assert not folder.exists()
    with claiming(folder, folder=True):
        pass
    assert names(tmp_path) == ["out", "out/earlier"]


def test_claim_on_a_folder_spares_a_live_save_in_it(tmp_path):
    with writing(path := tmp_path / "a") as out, claiming(tmp_path, folder=True):
        out.write("whole")
    assert path.read_text() == "whole"


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_output_that_is_an_input_is_refused(tmp_path, link):
    (source := tmp_path / "a").write_text("mine")
    if link:
        link(tmp_path / "b", source)
    with pytest.raises(ClbtError, match="would replace the input"):
        write(tmp_path / ("b" if link else "a"), "result", [source])
    assert source.read_text() == "mine"


@pytest.mark.parametrize("name", ["out/deep/a", "link-in", "out/link-out"])
def test_folder_that_holds_an_input_is_refused(tmp_path, name):
    (tmp_path / "out/deep").mkdir(parents=True)
    for file, link in {"out/deep/a": "link-in", "b": "out/link-out"}.items():
        (tmp_path / file).touch()
        (tmp_path / link).symlink_to(tmp_path / file)
    with claiming(tmp_path / "out", [tmp_path / "b", tmp_path / "out/../b"], folder=True):
        pass
    claim = claiming(tmp_path / "out", [tmp_path / name], folder=True)
    with pytest.raises(ClbtError, match="holds the input"), claim:
        pass


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_redirection_does_not_hide_that_the_output_is_the_input(tmp_path, monkeypatch, stream):
    (path := tmp_path / "a").write_text("mine")
    output, source = (path, None) if stream == "stdin" else (None, path)
    with path.open("a+") as file, pytest.raises(ClbtError, match="would replace"):
        monkeypatch.setattr(f"sys.{stream}", file)
        write(output, "result", [source])
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("file/a/out", "file is not a folder"),
        (".", "is a folder"),
        ("/proc/out", "Cannot write"),
        ("/dev/fd/987", "Cannot write"),
        ("out.spacy", "DocBin"),
        ("out.SPACY.gz", "DocBin"),
        ("out.zip", ".gz, .bz2 or .xz"),
    ],
)
def test_output_that_cannot_be_written_is_named_before_the_work(tmp_path, name, cause):
    (tmp_path / "file").touch()
    with pytest.raises(ClbtError, match=cause) as error, claiming(tmp_path / name):
        pytest.fail("The work started.")
    assert str(tmp_path / name) in str(error.value)


def test_read_only_output_is_refused(tmp_path, monkeypatch):
    (path := tmp_path / "a").touch(0o444)
    # As it answers anyone but root.
    monkeypatch.setattr(os, "access", lambda path, _: bool(path.stat().st_mode & stat.S_IWUSR))
    with pytest.raises(ClbtError, match="Permission denied"):
        write(path, "result")


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_names_of_standard_output(capsys, name):
    write(Path(name), "año")
    assert capsys.readouterr().out == "año"


def test_descriptor_that_appends_to_a_file_is_a_stream(tmp_path):
    (path := tmp_path / "a").write_text("earlier ")
    with path.open("a") as file:
        (link := tmp_path / "link").symlink_to(f"/dev/fd/{file.fileno()}")
        write(link, "result ")
        file.write("later")
    assert path.read_text() == "earlier result later"


def test_named_pipe_is_written_to(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(path, "result")
        assert reader.read() == "result"
    assert is_stream(path) and path.is_fifo()


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_name_asks_for_compression(tmp_path, suffix, module):
    write(path := tmp_path / f"a.conllu.{suffix}", "año\n")
    assert module.decompress(path.read_bytes()).decode() == "año\n"


def test_replaced_output_keeps_its_permissions_and_its_link(tmp_path):
    (folder := tmp_path / "out").mkdir(0o710)
    (path := folder / "a").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    write(link, "result")
    assert (path.read_text(), link.is_symlink()) == ("result", True)
    with replacing(folder) as scratch:
        scratch.mkdir()
        (scratch / "a").touch()
    assert [stat.S_IMODE(p.stat().st_mode) for p in (folder, path)] == [0o710, 0o600]


def test_no_sentence_warns_and_keeps_an_earlier_output(tmp_path):
    with pytest.warns(match="no sentence in a.txt.$"):
        write(path := tmp_path / "out", "", [Path("a.txt")])
    assert path.read_text() == ""
    path.write_text("earlier")
    with pytest.warns(match="no sentence in a.txt. .*out stays as it was"):
        write(path, "", [Path("a.txt")])
    assert (names(tmp_path), path.read_text()) == (["out"], "earlier")
