"""A sender that waits for each answer, and one that never does."""

import json
import os
import select
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from oracles import assert_valid

import spacy_clbt
from spacy_clbt.bulk import documents, pipes
from spacy_clbt.bulk.inputs import Input, InputKind, Reading
from spacy_clbt.bulk.parts import in_parts
from spacy_clbt.ud import parse_conllu

WORD = "1\t{}" + "\t_" * 8 + "\n"


@pytest.fixture
def converse(clbt, pipeline, monkeypatch):
    """Send each request only when the one before has its answer, which ends in `end`."""

    def run(requests, end, *options):
        (received, send), (receive, answered) = os.pipe(), os.pipe()

        def talk():
            answers = []
            with os.fdopen(send, "wb", buffering=0) as sender:
                for request in requests:
                    sender.write(request.encode())
                    answer = b""
                    while not answer.endswith(end):
                        assert select.select([receive], [], [], 60)[0], f"{request!r} hangs."
                        answer += os.read(receive, 2**16)
                    answers.append(answer.decode())
            return answers

        with os.fdopen(received) as stdin, ThreadPoolExecutor() as pool:
            monkeypatch.setattr(sys, "stdin", stdin)
            answers = pool.submit(talk)
            clbt("parse", pipeline, *options, "-o", f"/dev/fd/{answered}")
            os.close(answered)
        os.close(receive)
        return answers.result()

    return run


@pytest.mark.parametrize(
    ("options", "requests"),
    [
        # What follows the first request is not yet a whole one.
        ([], ["Ana\r\n\r\nLu", "is\n\n\n", "Eva\n\n"]),
        (["--input", "lines"], ["Ana\nLu", "is\n\n", "Eva\n"]),
        (["--input", "tokens"], ["Ana\n", "Luis\n", "Eva\n"]),
        (["--input", "jsonl"], [f'{{"text": "{name}"}}\n' for name in ("Ana", "Luis", "Eva")]),
        (
            ["--input", "conllu"],
            [f"{WORD}\n# a\n\n".format("Ana"), f"{WORD}\n{WORD}".format("Luis", "Eva"), "\n"],
        ),
    ],
    ids=["text", "lines", "tokens", "jsonl", "conllu"],
)
def test_each_request_is_answered_before_the_next_is_sent(converse, options, requests):
    answers = converse(requests, b"\n\n", *options)
    assert [[(g.metadata["sent_id"], g.text) for g in parse_conllu(a)] for a in answers] == [
        [("1", "Ana")],
        [("2", "Luis")],
        [("3", "Eva")],
    ]


def test_conllu_plus_keeps_its_columns_from_request_to_request(converse):
    header = "# global.columns = ID FORM NER\n"
    requests = [f"{header}1\tAna\tPER\n\n", "1\tLima\tLOC\n\n"]
    conllu = "".join(converse(requests, b"\n\n", "--input", "conllu", "--offsets"))
    assert conllu.count("global.columns") == 1
    rows = [line.split("\t") for line in conllu.splitlines() if line.startswith("1")]
    assert [(row[1], row[6], *row[9:]) for row in rows] == [
        ("Ana", "0", "TokenRange=0:3", "PER"),
        ("Lima", "0", "TokenRange=0:4", "LOC"),
    ]


def test_bad_and_empty_records_are_answered_too(converse):
    requests = ['{"id": 7, "text": 3}\n', "{\n", '{"id": "b", "text": ""}\n', '{"text": "Tea."}\n']
    answers = map(json.loads, converse(requests, b"\n", "--input", "jsonl", "--format", "jsonl"))
    assert [(a["id"], "error" in a, len(a["sents"])) for a in answers] == [
        (7, True, 0),
        ("standard input:2", True, 0),
        ("b", False, 0),
        ("standard input:4", False, 1),
    ]


def test_offsets_go_on_from_paragraph_to_paragraph(converse):
    requests = ["Ana\r\n\r\n", "\n  Luis\n\n"]
    assert_valid(conllu := "".join(converse(requests, b"\n\n", "--offsets")))
    assert [g.words[0].misc.split("|")[-1] for g in parse_conllu(conllu)] == [
        "TokenRange=0:3",
        "TokenRange=10:14",
    ]
    answers = map(json.loads, converse(requests, b"\n", "--format", "jsonl"))
    assert [(a["id"], a["start_char"], a["text"]) for a in answers] == [
        ("standard input:1", 0, "Ana\r\n"),
        ("standard input:4", 8, "  Luis\n"),
    ]


@pytest.mark.parametrize("kind", [InputKind.text, InputKind.lines])
def test_full_pipe_is_cut_into_the_parts_of_a_file(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 500)
    monkeypatch.setattr(pipes, "_READ_AHEAD", 2000)
    monkeypatch.setattr(pipes, "_PAUSE", 60)  # A busy machine must not pass for a waiting sender.
    (path := tmp_path / "a.txt").write_text("Ana left.\n\n\n" * 300 + "Luis\nleft\n" * 300)

    def texts(path, live):
        stream = documents.read_documents([Input(path, kind)], Reading(), live=live)
        return [[(d.line, d.start, d.text) for d in part] for part in in_parts(stream) if part]

    with path.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert texts(None, live=True) == texts(path, live=False)


def test_process_ends_cleanly_while_its_input_is_still_open():
    # The package's own start is left out, as it imports spaCy.
    script = f"""
import sys, types
sys.modules["spacy_clbt"] = package = types.ModuleType("spacy_clbt")
package.__path__ = [{str(Path(spacy_clbt.__file__).parent)!r}]
from spacy_clbt.bulk.documents import Input, Reading, read_documents
stream = read_documents([Input.of(None, "lines")], Reading(), live=True)
print([next(stream).text for _ in range(3)])
"""
    ends = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **ends, bufsize=0) as process:
        process.stdin.write(b"Ana\n")
        outcome = process.wait(), process.stdout.read(), process.stderr.read()
    assert outcome == (0, b"['', 'Ana', '']\n", b"")
