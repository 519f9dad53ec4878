import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from oracles import assert_valid
from tiny import TREEBANK

from spacy_clbt import ClbtError
from spacy_clbt.bulk import documents, identity, parsing
from spacy_clbt.ud import parse_conllu

TEXT = "".join(f"Ana likes {n} books.\n" for n in range(40))


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 200)


@pytest.fixture
def text(tmp_path):
    (path := tmp_path / "in.txt").write_text(TEXT)
    return path


def joined(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("part-*")))


def opened(conllu):
    return [g.metadata["newdoc id"] for g in parse_conllu(conllu) if "newdoc id" in g.metadata]


def test_files_of_every_kind_make_one_valid_output(clbt, pipeline, tmp_path, text):
    records = [{"id": "a\n1\tb", "text": "Ana left. Luis left."}, {"id": 0, "text": "Tea."}]
    lines = [*map(json.dumps, records), "", '{"text": "Books."}', '{"id": "none", "text": " "}']
    (jsonl := tmp_path / "b.JSONL.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    (trees := tmp_path / "c.conllu.gz").write_bytes(gzip.compress(TREEBANK.read_bytes()))
    out, _, error = clbt("parse", pipeline, text, jsonl, trees)
    assert error is None
    assert_valid(out)
    assert opened(out)[:4] == [str(text), r"a\n1\tb", "0", f"{jsonl}:4"]
    ids = [graph.metadata["sent_id"] for graph in parse_conllu(out)]
    assert ids[:45] == [*map(str, range(1, 45)), "shared"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{not json", "this is not JSON"),
        (b"[" * 100_000, "this is not JSON"),
        (b'["Ana"]', "a record is an object"),
        (b'{"id": "x", "text": 3}', "the record 'x' has no string"),
        (b'{"text": "\\ud800"}', "the record has a NUL or half"),
        (b'{"text": "A\xf1o"}', "this is not UTF-8"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_bad_record_is_named_and_the_others_are_written(clbt, pipeline, tmp_path, line, cause):
    good = b'{"id": "%d", "text": "Ana left."}'
    (path := tmp_path / "in.jsonl").write_bytes(b"\n".join([good % 1, line, good % 3]))
    outcome = clbt("parse", pipeline, path, "-o", out := tmp_path / "out.conllu")
    assert f"in.jsonl, line 2: {cause}" in outcome.err
    assert "left out: 1" in outcome.error
    assert opened(out.read_text()) == ["1", "3"]


def test_faults_of_every_kind_of_file_spare_the_rest(clbt, pipeline, tmp_path):
    cut = gzip.compress(b"Ana left.\n\n" * 3)[:-6]
    broken = TREEBANK.read_bytes().replace(b"\t2\tobj\t", b"\t99\tobj\t", 1)
    files = {"a.txt": b"\n\nTea. A\xf1o. Books.", "b.gz": cut, "c.conllu": broken}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    out, err, error = clbt("parse", pipeline, *(tmp_path / name for name in files))
    assert "left out: 3" in error
    for cause in ("a.txt, line 3", "b.gz, line", "c.conllu, line", "has head 99"):
        assert cause in err
    texts = [graph.text for graph in parse_conllu(out)]
    assert texts[:5] == ["Tea.", "Books.", *["Ana left."] * 3]
    assert len(texts) == 5 + len(parse_conllu(TREEBANK.read_text())) - 1


def test_document_that_the_parser_refuses_spares_its_part(clbt, pipeline, tmp_path):
    (path := tmp_path / "in.txt").write_text(f"Ana left\n{'a ' * 2001}\nLuis left\n")
    outcome = clbt("parse", pipeline, path, "--input", "tokens", "-o", f"{tmp_path}/out/")
    assert "in.txt, line 2: The sentence" in outcome.err
    assert [g.text for g in parse_conllu(joined(tmp_path / "out"))] == ["Ana left", "Luis left"]


def test_file_with_a_fault_is_never_replaced_by_its_own_parse(clbt, pipeline, tmp_path):
    (path := tmp_path / "in.conllu").write_text(content := "1\tTea" + "\t_" * 8 + "\n\n1\tTea\n")
    assert "line 3" in clbt("parse", pipeline, path, "-o", path).error
    assert (path.read_text(), list(tmp_path.iterdir())) == (content, [path])


@pytest.mark.parametrize("form", ["conllu", "jsonl"])
@pytest.mark.parametrize("name", ["out.file", "out/"])
def test_stopped_run_resumes_where_it_was(clbt, pipeline, tmp_path, text, monkeypatch, name, form):
    arguments = ("parse", pipeline, text, "--input", "lines", "--format", form, "--offsets")
    whole, parse_part, firsts = clbt(*arguments).out, parsing.parse_part, []

    def stopping(job, part):
        firsts.append(part[0].line)
        if len(firsts) == 4:
            raise ClbtError("stopped")
        return parse_part(job, part)

    monkeypatch.setattr(parsing, "parse_part", stopping)
    assert clbt(*arguments, "-o", f"{tmp_path}/{name}").error
    (log,) = tmp_path.glob("*/.parts.*")
    log.write_text(log.read_text() + '{"digest": "cut o')
    assert "after 3 finished parts" in clbt(*arguments, "-o", f"{tmp_path}/{name}").err
    assert firsts[4] == firsts[3] > firsts[2]
    out = tmp_path / name
    assert (joined(out) if out.is_dir() else out.read_text()) == whole
    assert sorted(tmp_path.iterdir()) == [text, out]


def test_folder_of_another_run_is_left_alone(clbt, pipeline, tmp_path, text):
    clbt("parse", pipeline, text, "-o", f"{tmp_path}/out/")
    before = joined(out := tmp_path / "out")
    for option in ("--probabilities", "--offsets", "--format=jsonl"):
        assert "another input" in clbt("parse", pipeline, text, "-o", out, option).error
    text.write_text(TEXT.replace("39", "many"))
    assert "another input" in clbt("parse", pipeline, text, "-o", out).error
    (out / ".parts.jsonl").unlink()
    assert "no record" in clbt("parse", pipeline, text, "-o", out).error
    assert joined(out) == before


def test_mistakes_in_the_command_destroy_nothing(clbt, pipeline, tmp_path, text):
    clbt("parse", pipeline, text, "-o", f"{tmp_path}/.out.conllu.parts/")
    (out := tmp_path / "out.conllu").write_text("earlier")
    before = joined(tmp_path / ".out.conllu.parts")
    assert "neither an installed" in clbt("parse", "typo", text, "-o", out).error
    assert "no text encoding" in clbt("parse", pipeline, text, text, "--encoding", "utf9").error
    assert "No such file" in clbt("parse", pipeline, text, "typo.txt", "-o", out).error
    assert joined(tmp_path / ".out.conllu.parts") == before
    with pytest.warns(UserWarning, match="about to be replaced"):
        assert "No document" in clbt("parse", pipeline, text, "--input", "jsonl", "-o", out).error
    assert out.read_text() == "earlier"


def test_cut_off_part_is_parsed_again(clbt, pipeline, tmp_path, text):
    clbt("parse", pipeline, text, "-o", f"{tmp_path}/out/")
    before = joined(out := tmp_path / "out")
    (out / "part-0000001.conllu").write_text("# sent")
    with pytest.warns(UserWarning, match="damaged"):
        assert clbt("parse", pipeline, text, "-o", out).error is None
    assert joined(out) == before


@pytest.mark.parametrize("change", ["precision", "version"])
def test_parts_of_another_precision_or_version_are_never_mixed(
    clbt, pipeline, tmp_path, text, monkeypatch, change
):
    clbt("parse", pipeline, text, "-o", f"{tmp_path}/out/")
    earlier = f"spacy-clbt {identity.__version__}, int8 and fp32"
    if change == "precision":
        monkeypatch.setenv("CLBT_PRECISION", "bf16")
    else:
        monkeypatch.setattr(identity, "__version__", "99.0")
    assert f"setting ({earlier})" in clbt("parse", pipeline, text, "-o", tmp_path / "out").error
    (tmp_path / "out").rename(tmp_path / ".out.conllu.parts")
    with pytest.warns(UserWarning, match="about to be replaced"):
        assert "Resuming" not in clbt("parse", pipeline, text, "-o", tmp_path / "out.conllu").err


def test_offsets_are_not_resumed_after_blank_lines_have_moved_them(clbt, pipeline, tmp_path, text):
    arguments = ("parse", pipeline, text, "--input", "lines", "--offsets", "-o", f"{tmp_path}/out/")
    assert clbt(*arguments).error is None
    text.write_text("\n" + TEXT)
    assert "another input" in clbt(*arguments).error


@pytest.mark.parametrize("name", ["out.conllu", "out/"])
def test_second_run_on_one_output_is_refused(clbt, pipeline, tmp_path, text, monkeypatch, name):
    arguments = (pipeline, text, "-o", f"{tmp_path}/{name}")
    whole, parse_part, refusals = clbt("parse", pipeline, text).out, parsing.parse_part, []

    def meeting(job, part):
        refusals.append(clbt("parse", *arguments).error)
        return parse_part(job, part)

    monkeypatch.setattr(parsing, "parse_part", meeting)
    assert clbt("parse", *arguments).error is None
    assert len(refusals) > 1
    assert all("Another run is writing" in refusal for refusal in refusals)
    out = tmp_path / name
    assert (joined(out) if out.is_dir() else out.read_text()) == whole


def test_only_conllu_is_replaced_by_its_parse(clbt, pipeline, tmp_path, text):
    (trees := tmp_path / "a.conllu.gz").write_bytes(before := gzip.compress(TREEBANK.read_bytes()))
    (link := tmp_path / "link.conllu").symlink_to(text)
    for arguments in (
        (text, "-o", text),
        (text, "-o", link),
        (trees, "--input", "text", "-o", trees),
        (trees, "--format", "jsonl", "-o", trees),
        (trees, text, "-o", trees),
    ):
        assert "would replace the input" in clbt("parse", pipeline, *arguments).error
    assert (text.read_text(), trees.read_bytes()) == (TEXT, before)
    expected = clbt("parse", pipeline, trees, "--probabilities").out
    assert clbt("parse", pipeline, trees, "--probabilities", "-o", trees).error is None
    assert gzip.decompress(trees.read_bytes()).decode() == expected


def test_outputs_that_are_no_plain_files(clbt, pipeline, tmp_path, text, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text.write_text("Ana left.")
    expected = clbt("parse", pipeline, text).out
    for name in ("-", "/dev/stdout"):
        assert clbt("parse", pipeline, text, "-o", name).out == expected
    os.mkfifo(fifo := tmp_path / "fifo")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(fifo.read_text)
        assert clbt("parse", pipeline, text, "-o", fifo).error is None
    assert (received.result(), fifo.is_fifo()) == (expected, True)
    assert "clbt convert" in clbt("parse", "no_such_pipeline", text, "-o", "a.spacy").error
    assert "Cannot write in.txt/a" in clbt("parse", "no_such", text, "-o", "in.txt/a").error
    assert sorted(tmp_path.iterdir()) == [fifo, text]


@pytest.mark.parametrize("name", ["out.conllu", "out.jsonl"])
def test_input_with_no_sentence_leaves_the_earlier_output(clbt, pipeline, tmp_path, text, name):
    text.write_text(" \n\n")
    (out := tmp_path / name).write_text("earlier")
    with pytest.warns(UserWarning, match="no sentence in .*in.txt"):
        assert clbt("parse", pipeline, text, "-o", out).error is None
    assert (out.read_text(), sorted(tmp_path.iterdir())) == ("earlier", [text, out])
