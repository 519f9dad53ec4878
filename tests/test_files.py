import bz2
import gzip
import io
import lzma
import os
import pickle
import random
import tarfile
import tracemalloc
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clbt import ClbtError
from spacy_clbt.files import read_lines
from spacy_clbt.files import reading as files
from spacy_clbt.files.reading import read_numbered_lines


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


PROSE = b"Ana left.\nBo came.\n" * 400


def zipped(name, method):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        archive.writestr(name, PROSE)
    return data.getvalue()


def tarred():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo("a" * 90)).size = len(PROSE)
        archive.addfile(member, io.BytesIO(PROSE))
    return data.getvalue()


BINARY = {
    "zip": zipped("a.txt", zipfile.ZIP_STORED),
    "docx": zipped("word/document.xml", zipfile.ZIP_DEFLATED),
    "tar.gz": tarred(),
    "pdf": b"%PDF-1.4\n1 0 obj\n(Ana left.)\nendobj\n",
    "pdf.gz": gzip.compress(b"%PDF-1.7\r%\xe2\xe3\xcf\xd3\r\n1 0 obj\n"),
    "pickle": pickle.dumps(PROSE.decode()),
    "zlib": zlib.compress(b"".join(b"%d\n" % n**2 for n in range(999))),
    "random": b"Ana left.\n" * 9 + random.Random(0).randbytes(9000),
}


@pytest.mark.parametrize("kind", BINARY)
@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_no_line_of_a_binary_file_is_handed_over(tmp_path, kind, encoding):
    (path := tmp_path / "a.txt").write_bytes(BINARY[kind])
    with pytest.raises(ClbtError, match=r"a\.txt.* is not text"):
        next(read_numbered_lines(path, encoding, 100))


@pytest.mark.parametrize(
    "start", ["BMW", "MZ", "ID3", "GIF89a", "SQLite", "%PDF-1.4 is", "a\1b\1c\1d", "\x1b[1m" * 9]
)
def test_text_that_starts_like_a_binary_file_is_read(tmp_path, start):
    (path := tmp_path / "a.txt").write_text(f"{start} año\n", "cp1252")
    assert list(read_lines(path, "cp1252")) == [f"{start} año\n"]


def test_utf16_with_no_bom_needs_its_encoding(tmp_path):
    (path := tmp_path / "a.txt").write_text("El año\n", "utf-16-le")
    with pytest.raises(ClbtError, match=r"line 1: .*--encoding utf-16-le"):
        list(read_lines(path))
    assert list(read_lines(path, "utf-16-le")) == ["El año\n"]


def test_endless_line_is_refused_in_flat_memory_but_streams_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE", 100_000)
    megabyte = gzip.compress(b"a " * 500_000)
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"b" * 100_000 + b"\n") + megabyte * 4000)
    tracemalloc.start()
    try:
        with pytest.raises(ClbtError, match=r"line 2: .*limit of 100,000 characters"):
            list(read_lines(path))
        parts = zip(range(300), read_numbered_lines(path, None, 10_000), strict=False)
        assert sum(len(line.text) for _, line in parts if line.number == 2) == 2_890_000
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("limit", [-1, 100])
def test_line_of_a_pipe_comes_before_the_next_is_written(monkeypatch, limit):
    reader, writer = os.pipe()
    os.set_blocking(reader, False)  # To read ahead would be to meet the end.
    with os.fdopen(reader) as source, os.fdopen(writer, "wb", 0) as sink:
        monkeypatch.setattr("sys.stdin", source)
        lines = read_numbered_lines(None, None, limit)
        for text in ("a\n", "\n", "b\r\n"):
            sink.write(text.encode())
            assert next(lines).text == text
        lines.close()


@given(
    st.lists(st.text("a ñ\t\r\x0b\x85\u2028书😂"), min_size=1),
    st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-be"]),
    st.sampled_from([bytes, gzip.compress, bz2.compress]),
    st.sampled_from([-1, 1, 7]),
)
def test_any_text_comes_back_whole(tmp_path_factory, lines, encoding, pack, limit):
    lines = ["\n", *(f"{line}\n" for line in lines)]
    path = tmp_path_factory.getbasetemp() / "any-text"
    path.write_bytes(pack("".join(["\ufeff", *lines]).encode(encoding)))
    read = [""] * len(lines)
    for number, text, fault in read_numbered_lines(path, None, limit):
        assert fault is None
        read[number - 1] += text
    assert read == lines


@given(st.sampled_from([b"", b"\xff\xfe", b"\x1f\x8b\x08", b"BZh9", b"\xfd7zXZ\0"]), st.binary())
def test_any_bytes_are_text_or_an_error_that_names_the_file(tmp_path_factory, start, rest):
    (path := tmp_path_factory.getbasetemp() / "any-bytes").write_bytes(start + rest)
    try:
        assert b"\0" not in "".join(read_lines(path)).encode()
    except ClbtError as error:
        assert str(path) in str(error)
