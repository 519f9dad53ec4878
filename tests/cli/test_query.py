import csv
import gzip
import io
import json
import re
import shlex
import shutil
import sys
import unicodedata
from pathlib import Path

import pytest
import tiny

from spacy_clbt import GraphMatcher, read_conllu

NEWS = tiny.FIXTURES / "news.conllu"
ANY_WORD = [{"RIGHT_ID": "w", "RIGHT_ATTRS": {}}]
FLED = '[\n {"RIGHT_ID": "w", "RIGHT_ATTRS": {"LOWER": "huyó"}}\n]\n'


def records(done):
    assert done.error is None
    return [json.loads(line) for line in done.out.splitlines()]


def table(data):
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def query(clbt, tmp_path):
    def run(pattern, *arguments):
        saved = pattern if isinstance(pattern, bytes) else json.dumps(pattern).encode()
        (tmp_path / "mine.json").write_bytes(saved)
        return clbt("query", tmp_path / "mine.json", *arguments)

    return run


def test_predicates_through_passives_coordination_and_relative_clauses(clbt):
    rows = records(clbt("query", "predicates", NEWS, "--format", "jsonl"))
    columns = ("predicate_word", "subject_phrase", "object_phrase", "oblique_phrase")
    assert [tuple(map(row.get, columns)) for row in rows] == [
        ("huyó", "El ladrón", None, None),
        ("detenido", "por Ana", "El ladrón que huyó", None),
        ("detenido", "Luis", "El ladrón que huyó", None),
        ("Vengo", None, None, "del mercado que cerró"),
        ("cerró", "el mercado", None, None),
        ("Compra", None, "lo", "en «El Sol»"),
        ("médica", "Ana", None, None),
        ("vino", "la médica", None, None),
        ("planned", None, "A hearing", None),
        ("Pidió", None, None, "a Luis"),
        ("salir", "Luis", None, None),
    ]
    assert [row["probability"] for row in rows[:4]] == [0.7, 0.45, None, None]
    assert [row["document"] for row in rows] == ["a.txt"] * 5 + ["b.txt"] * 6
    assert {key: value for key, value in rows[1].items() if key.startswith(("object", "sent"))} == {
        "sent_id": "passive",
        **{"object_id": "2", "object_word": "ladrón", "object_lemma": "ladrón"},
        **{"object_label": "nsubj:pass", "object_phrase": "El ladrón que huyó"},
        **{"object_start": 0, "object_end": 18},
        **{"object_name": None, "object_name_lemma": None, "object_entity": None},
    }
    assert (rows[3]["oblique_start"], rows[3]["oblique_end"]) == (54, 75)
    matcher = GraphMatcher()
    matcher.add("who", GraphMatcher.PREDICATES)
    assert [len(ids) for graph in read_conllu(NEWS) for _, ids in matcher(graph)] == [4] * len(rows)


def test_csv_has_what_json_lines_have_and_the_name_picks_the_format(clbt, tmp_path):
    for name in ("a.CSV", "a.jsonl.gz"):
        assert clbt("query", "predicates", NEWS, "-o", tmp_path / name).error is None
    lines = gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()).splitlines()
    as_text = [{k: "" if v is None else str(v) for k, v in json.loads(x).items()} for x in lines]
    assert table((tmp_path / "a.CSV").read_bytes()) == as_text != []
    assert (
        "a.xlsx would hold CSV"
        in clbt("query", "predicates", NEWS, "-o", tmp_path / "a.xlsx").error
    )


def test_no_cell_is_a_formula_whether_commas_or_semicolons_part_them(query, tmp_path):
    forms = ["=1+1", "+1", "-2+3", "@SUM(A1)", "a;=1+1", 'a;"=1', "＝1", "a-b"]
    lines = [f"# sent_id = {f}\n1\t{f}\t{f}\tX\t_\t_\t0\troot\t_\t_\n\n" for f in forms]
    (path := tmp_path / "=a.conllu").write_text("".join(lines), encoding="utf-8")
    out = query([{"RIGHT_ID": "=w", "RIGHT_ATTRS": {}}], path).out
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(out), delimiter=delimiter) for cell in row]
        assert [cell for cell in cells if cell.startswith(tuple("=+-@＝"))] == []
    assert [row["'=w_word"] for row in table(out.encode())][::7] == ["'=1+1", "a-b"]
    assert [row["w_word"] for row in records(query(ANY_WORD, path, "--format", "jsonl"))] == forms


def test_folders_compressed_files_and_standard_input(query, tmp_path, monkeypatch):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/b.conllu.gz").write_bytes(gzip.compress(NEWS.read_bytes()))
    shutil.copy(NEWS, tmp_path / "in/a.conllu")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(NEWS.read_bytes())))
    rows = records(query(FLED.encode(), tmp_path / "in", "-", "--format", "jsonl"))
    names = [str(tmp_path / "in/a.conllu"), str(tmp_path / "in/deep/b.conllu.gz"), "standard input"]
    assert [(row["file"], row["pattern"]) for row in rows] == [(name, "mine") for name in names]


@pytest.mark.parametrize(
    "saved",
    [
        FLED.replace("\n", "\r\n").encode("utf-8-sig"),
        FLED.encode("utf-16"),
        unicodedata.normalize("NFD", FLED).encode(),
        f"[{FLED}]".encode(),
        f'{{"fled": {FLED}}}'.encode(),
    ],
    ids=["windows", "utf-16", "nfd", "list", "named"],
)
def test_pattern_file_as_editors_save_it(query, saved):
    assert [row["w_id"] for row in records(query(saved, NEWS, "--format", "jsonl"))] == ["4"]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (FLED.replace("}}", "}},").encode(), r"mine.json, line \d, column \d+: .* no comma after"),
        (FLED.replace('"w"', "“w”").encode(), "line 2, column 15: .* straight"),
        (FLED.encode("cp1252"), "mine.json, line 2: .*Save it as UTF-8"),
        (b"[]", "holds no pattern"),
        (b"[" * 100_000, "mine.json: "),
        (b'{"a": [], "a": []}', "a stands twice"),
        ([{"RIGHT_ID": "w"}], "mine, pattern 1, entry 1: it must be a dict with RIGHT_ATTRS"),
        ([{"RIGHT_ID": "sent", "RIGHT_ATTRS": {}}], "has a column sent_id already"),
    ],
    ids=range(8),
)
def test_bad_pattern_file_is_explained(query, saved, message):
    done = query(saved, NEWS)
    assert (bool(re.search(message, done.error)), done.out) == (True, "")


def test_inputs_and_an_earlier_table_are_never_lost(clbt, query, tmp_path):
    (folder := tmp_path / "in").mkdir()
    path = shutil.copy(NEWS, folder)
    (out := tmp_path / "out.csv").write_text("earlier")
    assert "would replace" in query(ANY_WORD, folder, "-o", path, "--format", "csv").error
    assert "would replace" in query(ANY_WORD, path, "-o", tmp_path / "mine.json").error
    assert "no pattern file predicate." in clbt("query", "predicate", path).error
    (empty := tmp_path / "empty.conllu").touch()
    with pytest.warns(UserWarning, match="no sentence"):
        assert query(ANY_WORD, empty, "-o", out).error is None
    (bad := tmp_path / "bad.conllu").write_text("1\tword\n")
    assert "bad.conllu, line 1" in query(ANY_WORD, path, bad, "-o", out).error
    assert "missing.conllu" in query(ANY_WORD, path, tmp_path / "missing.conllu", "-o", out).error
    assert out.read_text() == "earlier"


def test_mistyped_part_of_speech_is_named(query):
    with pytest.warns(UserWarning, match="No word has the POS 'verb'"):
        assert query([{"RIGHT_ID": "w", "RIGHT_ATTRS": {"POS": "verb"}}], NEWS).error is None


def test_how_to_runs_as_written(clbt, pipeline, tmp_path, monkeypatch):
    page = (tiny.ROOT / "docs/graph.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    Path("news").mkdir()
    Path("news/z.txt").write_text("Ana bought and sold books in Lima.")  # The parser knows this.
    for text, name in re.findall(r'(?m)^echo "(.*)" > (.*)$', page):
        Path(name).write_text(text + "\n", encoding="utf-8")
    Path("trade.json").write_text(re.findall(r"(?s)<<'END'\n(.*)\nEND", page)[0])
    commands = [shlex.split(line) for line in re.findall(r"(?m)^clbt (.*)$", page)]
    for command in commands:
        assert clbt(*(pipeline if word == "xx" else word for word in command)).error is None
    assert (len(commands), Path("trade.jsonl").exists()) == (3, True)
    rows = table(Path("events.csv").read_bytes())
    for row in rows:
        article = Path(row["document"]).read_text(encoding="utf-8")
        for name in ("subject", "object", "oblique"):
            if row[f"{name}_start"]:
                place = slice(int(row[f"{name}_start"]), int(row[f"{name}_end"]))
                # The offsets are those of whole tokens, and the phrase may be part of one.
                assert row[f"{name}_phrase"] in article[place]
    columns = ("subject_phrase", "predicate_lemma", "object_phrase", "oblique_start", "oblique_end")
    assert [tuple(map(row.get, columns)) for row in rows[-2:]] == [
        ("Ana", "buy", "books", "26", "33"),
        ("Ana", "sell", "books", "", ""),
    ]
    assert 0.5 < float(rows[-1]["probability"]) <= 1


def test_file_that_was_never_parsed_is_named(clbt, tmp_path):
    (path := tmp_path / "words.conllu").write_text("1\tHola" + "\t_" * 8 + "\n")
    with pytest.warns(UserWarning, match="no tree in .*words.conllu: 1"):
        assert table(clbt("query", "predicates", path).out.encode()) == []
