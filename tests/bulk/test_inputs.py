"""What `clbt parse` takes a file for."""

import bz2
import gzip
import io
import lzma
import sys
import tracemalloc
import zipfile

import pytest
from oracles import assert_valid
from tiny import TREEBANK

from spacy_clbt import ClbtError
from spacy_clbt.bulk import inputs, parts
from spacy_clbt.bulk.documents import read_documents
from spacy_clbt.bulk.inputs import Input, InputKind, Reading
from spacy_clbt.files import reading as files
from spacy_clbt.ud import parse_conllu

WORD = "1\tAna" + "\t_" * 8 + "\n\n"


def texts(conllu):
    return [graph.text for graph in parse_conllu(conllu)]


def pipe_in(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_folder_is_read_by_its_files_names_and_the_others_are_named(clbt, pipeline, tmp_path):
    (folder := tmp_path / "news").mkdir()
    (folder / "more").mkdir()
    contents = {
        "a.conll": WORD.encode(),
        "b.CONLLU": WORD.encode(),
        "c.conllu.gz": gzip.compress(WORD.encode()),
        "d.conllup": WORD.encode(),
        "e.jsonl.xz": lzma.compress(b'{"text": "Tea."}'),
        "more/f.txt.bz2": bz2.compress(b"Luis left."),
        "more/notes.md": b"Notes.",
        "._a.conll": b"\0\5\26\7",
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    arguments = ("parse", pipeline, folder, "-o", f"{folder}/parsed/")
    for _ in range(2):  # The second run does not read the results of the first.
        with pytest.warns(UserWarning, match="Passed over") as caught:
            assert clbt(*arguments).error is None
    (message,) = (str(w.message) for w in caught if "Passed over" in str(w.message))
    assert message.endswith(f"{folder}: more/notes.md")
    out = (folder / "parsed/part-0000000.conllu").read_text()
    assert texts(out) == [*["Ana"] * 4, "Tea.", "Luis left."]
    with pytest.warns(UserWarning, match="Passed over"):
        assert "would replace" in clbt("parse", pipeline, folder, "-o", folder / "a.conll").error
        assert f"newdoc id = {folder}/more/f.txt" in clbt("parse", pipeline, folder / "more").out
        assert "has no file" in clbt("parse", pipeline, folder / "more", "--input", "jsonl").error


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (TREEBANK.read_text(), "--input conllu"),
        ("\ufeff\r\n# note\r\n\r\n1-2\tdel" + "\t_" * 8 + "\r\n", "--input conllu"),
        ("1 Ana Ana PROPN _ _ 0 root _ _\n", "--input conllu"),
        ("# global.columns = ID FORM\n1\tAna\n", "--input conllu"),
        ('{"id": 1, "text": "Ana left."}\n{"text": "Tea."}\n', "--input jsonl"),
        ('{"text": "' + "Ana left. " * 9000 + '"}', "--input jsonl"),
        ('[\n  {\n    "text": "Ana left."\n  }\n]', "--input jsonl"),
        ('["Ana left.", "Tea."]', "--input jsonl"),
        ('<?xml version="1.0"?>\n<a/>', "XML"),
        ("<!DOCTYPE html>\n<p>Ana left.", "HTML"),
        ("<corpus>\n  <s>Ana left.</s>\n</corpus>", "XML"),
        ('<doc id="1" title="Ana">\nAna left.\n</doc>', "XML"),
        ("<p>Ana left.</p>", "XML"),
        (r"{\rtf1\ansi Ana left.}", "RTF"),
    ],
    ids=lambda value: value[:16],
)
def test_other_formats_are_running_text_only_on_request(
    clbt, tmp_path, monkeypatch, content, advice
):
    (path := tmp_path / "a.txt").write_text(content)
    error = clbt("parse", "never_loaded", path).error
    assert advice in error
    assert "--input text" in error
    pipe_in(monkeypatch, content)
    with pytest.raises(ClbtError, match=f"standard input is.*{advice}"):
        next(read_documents([Input.of(None, None)], Reading()))
    obeyed = read_documents([Input.of(path, InputKind.text)], Reading())
    assert "".join(document.text for document in obeyed) == content.removeprefix("\ufeff")


@pytest.mark.parametrize(
    "prose",
    [
        "# Results\n\n1. Ana left.\n",
        "#1 in the charts\n",
        "1\tAna left.\n2\tLuis left.\n",
        "1 of the 2 men saw 3 of the cats\n",
        "[1] Ana left.\n",
        "[1]\nAna left.\n",
        '["Hello"], she said.\n',
        '"Ana", "Luis" and "Eva" left.\n',
        "{Laughs} Ana left.\n",
        '{"a": 1} is an object.\n',
        "<s> Ana left. </s>\n",
        "<mask> left.\n",
        "<Ana> hello\n<Luis> hello\n",
        "<<Hola>>, dijo Ana.\n",
        "<3 you\n",
        "%PDF-1.4 is how such a file starts.\n",
    ],
)
def test_prose_that_starts_like_another_format_is_read(tmp_path, prose):
    (path := tmp_path / "a.txt").write_text(prose)
    assert [(d.text, d.fault) for d in read_documents([Input.of(path, None)], Reading())] == [
        (prose, None)
    ]


def test_no_scrap_of_a_binary_file_is_parsed(clbt, pipeline, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("a.txt", "Ana left.\n" * 9)
    (tmp_path / "b.pdf").write_text("%PDF-1.4\n1 0 obj\n(Ana left.)\n")
    (tmp_path / "c.txt").write_text("Tea.")
    out, err, error = clbt("parse", pipeline, *sorted(tmp_path.iterdir()))
    assert (texts(out), err.count("is not text")) == (["Tea."], 2)
    assert "left out: 2" in error


@pytest.mark.parametrize("kind", ["jsonl", "lines", "tokens", "conllu"])
def test_endless_record_is_refused_in_flat_memory(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(files, "MAX_LINE", 10_000)
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"Ana " * 250_000) * 4000)
    tracemalloc.start()
    try:
        (document,) = read_documents([Input.of(path, InputKind(kind))], Reading())
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
    assert "line 1: the line is over the limit of 10,000 characters" in document.fault


def test_endless_sentence_is_refused_before_its_end(clbt, pipeline, tmp_path, monkeypatch):
    def endless(*_):
        yield from (files.Line(n, f"{n}\tAna" + "\t_" * 8 + "\n", None) for n in range(1, 100_000))
        pytest.fail("It was read on.")

    monkeypatch.setattr(inputs, "read_numbered_lines", endless)
    (path := tmp_path / "a.conllu").touch()
    for form in ("conllu", "jsonl"):
        assert "over the limit" in clbt("parse", pipeline, path, "--format", form).error


def test_new_ids_avoid_those_that_a_pipe_brings_later(clbt, pipeline, monkeypatch):
    def ids():
        pipe_in(monkeypatch, f"{WORD}# sent_id = 1\n{WORD}# sent_id = 3\n{WORD}")
        assert_valid(out := clbt("parse", pipeline, "--input", "conllu").out)
        return [graph.metadata["sent_id"] for graph in parse_conllu(out)]

    assert ids() == ["2", "1", "3"]
    monkeypatch.setattr(parts, "_MAX_DOCUMENTS", 1)
    with pytest.warns(UserWarning, match="now 1-given"):
        assert ids() == ["1", "1-given", "3"]
