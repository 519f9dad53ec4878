"""What could go missing or leak on the way from the input to the output."""

import gzip
import json
import os
import resource
import stat
import subprocess
import sys

import pytest

from spacy_clbt.bulk import documents, parsing
from spacy_clbt.pipeline.components.word_encoder import WordEncoderPipe
from spacy_clbt.ud import parse_conllu


@pytest.mark.parametrize("unbuffered", ["1", ""])
def test_full_disk_under_standard_output_is_an_error(pipeline, tmp_path, unbuffered):
    (tmp_path / "in.txt").write_text("Ana likes tea. " * 40)
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "spacy_clbt", "parse", pipeline, tmp_path / "in.txt"],
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert (done.returncode, done.stderr.decode()) == (1, "Error: [Errno 27] File too large\n")


def test_cut_off_input_replaces_no_earlier_output(clbt, pipeline, tmp_path):
    records = "".join(json.dumps({"text": f"Ana has {n**7} books."}) + "\n" for n in range(900))
    packed, output = gzip.compress(records.encode()), tmp_path / "out.conllu"
    (given := tmp_path / "in.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    assert "and all after the fault in" in clbt("parse", pipeline, given, "-o", output).error
    output.write_text("earlier")
    assert "stays as it was" in clbt("parse", pipeline, given, "-o", output).error
    assert output.read_text() == "earlier"


def test_parts_of_an_interrupted_run_are_private(clbt, pipeline, tmp_path, monkeypatch):
    parse_part, calls = parsing.parse_part, iter(range(2))
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 200)

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return parse_part(*arguments)

    monkeypatch.setattr(parsing, "parse_part", interrupted)
    (text := tmp_path / "in.txt").write_text("Ana likes tea.\n" * 100)
    assert clbt("parse", pipeline, text, "-o", tmp_path / "out.conllu").error
    assert list((parts := tmp_path / ".out.conllu.parts").glob("part-*"))
    assert stat.S_IMODE(parts.stat().st_mode) == 0o700


@pytest.mark.parametrize("kind", ["text", "lines", "tokens"])
def test_offsets_count_the_bom_of_a_second_file(clbt, pipeline, tmp_path, kind):
    (path := tmp_path / "in.txt").write_text("\ufeffAna left .\n\ufeffLuis came .\n", "utf-8")
    text, out = (
        path.read_text("utf-8-sig"),
        clbt("parse", pipeline, path, "--offsets", "--input", kind).out,
    )
    words = [word for graph in parse_conllu(out) for word in graph.words]
    ranges = (map(int, word.misc.rpartition("TokenRange=")[2].split(":")) for word in words)
    assert [text[start:end] for start, end in ranges] == ["Ana", "left", ".", "Luis", "came", "."]


def test_no_break_space_joins_given_words(clbt, pipeline, tmp_path):
    (path := tmp_path / "in.txt").write_text("Ana has 10\u00a0000 books \u00a0 .\n", "utf-8")
    (graph,) = parse_conllu(clbt("parse", pipeline, path, "--input", "tokens").out)
    assert [word.form for word in graph.words] == ["Ana", "has", "10\u00a0000", "books", "."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("table.csv", "Ana left.,2020\n", "is a table"),
        ("table.txt", 'id;text\n1;"Ana left; Luis came."\n2;Tea.\n', "is a table"),
        ("page.txt", "<!-- saved\n from a browser -->\n<html>\n<p>Ana</p>", "is XML or HTML"),
        ("notes.txt", "<!-- a draft -->\nAna left.\n", None),
        ("prose.txt", "Well,well\nAna left, they say.\nLuis came.\n", None),
    ],
)
def test_table_or_page_is_not_parsed_as_prose(clbt, pipeline, tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    error = clbt("parse", pipeline, tmp_path / name).error
    assert cause in error if cause else error is None


@pytest.mark.parametrize(
    ("command", "name"), [("parse", "x.csv"), ("parse", "x.json.gz"), ("view", "x.svg")]
)
def test_output_is_not_named_as_another_format(clbt, pipeline, tmp_path, command, name):
    (path := tmp_path / "in.conllu").write_text("1\tAna\t_\tX\t_\t_\t0\troot\t_\t_\n")
    arguments = [pipeline, path] if command == "parse" else [path]
    assert "would hold" in clbt(command, *arguments, "-o", tmp_path / name).error
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("command", ["parse", "evaluate"])
def test_sentence_over_the_limit_is_never_encoded(clbt, pipeline, tmp_path, monkeypatch, command):
    encode = WordEncoderPipe._encode

    def short_only(pipe, docs, function):
        return encode(
            pipe,
            docs,
            lambda ss: function(ss) if max(map(len, ss), default=0) < 9 else pytest.fail("read"),
        )

    monkeypatch.setattr(WordEncoderPipe, "_encode", short_only)
    rows = (f"{i}\ttea\t_\tX\t_\t_\t{i - 1}\tdep\t_\t_\n" for i in range(1, 9001))
    (path := tmp_path / "in.conllu").write_text("".join(rows))
    assert "2,000" in clbt(command, pipeline, path).error
