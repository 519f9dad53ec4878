import bz2
import gzip
import lzma

import pytest

from spacy_clbt import ClbtError
from spacy_clbt.files import read_lines, read_numbered_lines
from spacy_clbt.outputs import replacing, writing


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_only_lf_ends_a_line(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_bytes("añ\r\nb\rc\u2028d\ne".encode(encoding))
    assert list(read_lines(path)) == ["añ\r\n", "b\rc\u2028d\n", "e"]


def test_other_encodings_are_named_with_their_line(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"plain\n" * 5000 + "año\n".encode("cp1252"))
    with pytest.raises(ClbtError, match=r"a\.txt, line 5001: .*--encoding"):
        list(read_lines(path))
    assert list(read_lines(path, "cp1252"))[-1] == "año\n"
    with pytest.raises(ClbtError, match="no text encoding called 'klingon'"):
        list(read_lines(path, "klingon"))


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
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "old"]
    with replacing(folder) as scratch:
        scratch.mkdir()
        (scratch / "new").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "new"]


def test_cr_ends_lines_only_in_a_file_with_no_lf(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"a\r\rb")
    assert list(read_lines(path)) == ["a\r", "\r", "b"]
    path.write_bytes(b"a\rb\nc\rd")
    assert list(read_lines(path)) == ["a\rb\n", "c\rd"]


@pytest.mark.parametrize("name", ["a.txt", "a.gz"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "utf-32-le"])
def test_content_and_not_the_name_tells_how_to_read_a_file(tmp_path, name, pack, encoding):
    (path := tmp_path / name).write_bytes(pack("\ufeffaño \ufffd\nb".encode(encoding)))
    assert list(read_lines(path)) == ["año \ufffd\n", "b"]


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: data[:20] + data[25:]])
def test_damaged_archive_is_named(tmp_path, pack, damage):
    (path := tmp_path / "a").write_bytes(damage(pack(b"".join(b"%d\n" % n for n in range(999)))))
    with pytest.raises(ClbtError, match=r"a, line \d+: (the file is damaged|this is not UTF-8)"):
        list(read_lines(path))


def test_bad_line_of_utf16_is_named_and_the_rest_is_read(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("a\n\ud800b\nc".encode("utf-16", "surrogatepass"))
    first, second, third = read_numbered_lines(path, None)
    assert (first.fault, third.text, third.fault) == (None, "c", None)
    assert "line 2: this is not UTF-16 text" in second.fault
