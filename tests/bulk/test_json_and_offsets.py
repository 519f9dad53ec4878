"""The oracle for an offset is the input itself, sliced."""

import json
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_valid
from spacy.tokens import Doc, Span
from tiny import ROOT, TREEBANK

from spacy_clbt.bulk import documents, parsing
from spacy_clbt.bulk.inputs import Input, InputKind, Reading
from spacy_clbt.ud import parse_conllu

nfc = partial(unicodedata.normalize, "NFC")
TEXT = unicodedata.normalize(
    "NFD", "  José  vino del café 😂.\r\n\r\n\tAna\u2028dejó   el té.\r\n" * 4
)


@pytest.fixture
def parse(clbt, pipeline, spanish, monkeypatch):
    """With Spanish words, and with documents that are cut into several stretches."""
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 60)
    monkeypatch.setattr(parsing, "load_pipeline", lambda *_: spanish)
    return lambda *arguments: clbt("parse", pipeline, *arguments).out


def written(tmp_path, kind):
    content = json.dumps({"id": "a", "text": TEXT}) if kind == "jsonl" else TEXT
    (path := tmp_path / "in.txt").write_bytes(content.encode("utf-8-sig"))
    return path, "--input", kind


def objects(out):
    return [json.loads(line) for line in out.splitlines()]


def token_ranges(conllu):
    rows = re.findall(r"(?m)^\S+\t([^\t]+)\t.*TokenRange=(\d+):(\d+)", conllu)
    return [(form, int(start), int(end)) for form, start, end in rows]


@pytest.mark.parametrize("kind", ["text", "lines", "tokens", "jsonl"])
def test_offsets_slice_the_input(parse, tmp_path, kind):
    arguments = written(tmp_path, kind)
    ranges = token_ranges(conllu := parse(*arguments, "--offsets"))
    assert all(nfc(TEXT[start:end]) == form for form, start, end in ranges)
    # Every character is in one range: `del` has one, and its two words have none.
    assert "".join(TEXT[start:end] for _, start, end in ranges) == "".join(TEXT.split())
    without = re.sub(r"\|TokenRange=\S+", "", re.sub(r"\tTokenRange=\S+", "\t_", conllu))
    assert without == parse(*arguments)
    found = objects(parse(*arguments, "--format", "jsonl"))
    for whole in found:
        assert TEXT[whole["start_char"] :].startswith(whole["text"])
    places = {
        (whole["start_char"] + node["start_char"], whole["start_char"] + node["end_char"])
        for whole in found
        for sentence in whole["sents"]
        for node in sentence["nodes"]
        if node["token"] is not None
    }
    assert sorted(places) == [(start, end) for _, start, end in ranges]
    assert len(found) == (TEXT.count("\n") if kind in ("lines", "tokens") else 1)


def test_object_of_many_stretches_is_the_docs_json(parse, spanish, tmp_path):
    text = "Ana vino del mercado.\n\nLuis left.\n\n" * 5
    (path := tmp_path / "a.txt").write_text(text)
    parse(path, "-o", out := tmp_path / "a.jsonl")
    (whole,) = objects(out.read_text())
    assert (whole["id"], whole["text"]) == (str(path), text)

    def rounded(value):
        return json.loads(json.dumps(value), parse_float=lambda number: round(float(number), 2))

    assert rounded(whole["sents"]) == rounded(spanish(text)._.dep_graph.to_json()["sents"])
    assert all(0 < arc["probability"] <= 1 for arc in whole["sents"][0]["arcs"])


@given(st.text("aB. \r\n\u0301", max_size=200), st.sampled_from(["text", "jsonl"]))
def test_document_past_the_limit_goes_on_in_further_objects(tmp_path_factory, text, kind):
    path = tmp_path_factory.getbasetemp() / "long.txt"
    path.write_bytes((json.dumps({"text": text}) if kind == "jsonl" else text).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "MAX_CHARACTERS", 20)
        patch.setattr(documents, "MAX_WHOLE", 50)
        stream = documents.read_documents(
            [Input.of(path, InputKind(kind))], Reading(), as_json=True
        )
        wholes = list(parsing.in_wholes(stream))
    texts = ["".join(stretch.text for stretch in whole) for whole in wholes]
    assert "".join(texts) == text
    assert max(map(len, texts)) <= 50
    assert len(texts) == 1 or len(text) > 50
    assert len({whole[0].name for whole in wholes}) == 1
    assert all(text.startswith(d.text, d.start) for whole in wholes for d in whole)


def test_conllu_counts_from_its_sentence_unless_it_has_ranges(parse, tmp_path, gold):
    found = objects(parse(TREEBANK, "--format", "jsonl"))
    assert [(o["text"], o["sents"][0]["metadata"]["sent_id"]) for o in found] == [
        (graph.text, name) for name, graph in gold.items()
    ]
    rows = ("1\tAna" + "\t_" * 7 + "\tTokenRange=7:10", "1\tLuis" + "\t_" * 8)
    (path := tmp_path / "a.conllu").write_text("\n\n".join(rows))
    assert token_ranges(parse(path, "--offsets")) == [("Ana", 7, 10), ("Luis", 0, 4)]


def test_entities_reach_the_json(clbt, pipeline, tmp_path, monkeypatch):
    nlp = spacy.load(pipeline)
    patterns = [{"label": "PER", "pattern": "Ana Vega"}, {"label": "LOC", "pattern": "Lima"}]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    monkeypatch.setattr(parsing, "load_pipeline", lambda *_: nlp)
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 30)
    (path := tmp_path / "a.txt").write_text(text := "Ana Vega Lima left.\n\n" * 3)
    (whole,) = objects(clbt("parse", pipeline, path, "--format", "jsonl").out)
    for sentences in (whole["sents"], nlp(text)._.dep_graph.to_json()["sents"]):
        ents = [ent for sentence in sentences for ent in sentence["ents"]]
        assert [(e["start_char"], e["end_char"], e["label"], e["text"]) for e in ents] == [
            (e.start_char, e.end_char, e.label_, e.text) for e in nlp(text).ents
        ]
        assert [ent["nodes"] for ent in ents] == [["1", "2"], ["3"]] * 3


def test_entity_that_a_span_cuts_is_whole_in_its_json(nlp):
    doc = nlp("Ana Vega Ruiz left.")
    doc.ents = [Span(doc, 0, 3, "PER", kb_id="Q1")]
    (ent,) = doc[1:2]._.dep_graph.to_json()["sents"][0]["ents"]
    assert (ent["text"], ent["kb_id"], ent["nodes"]) == ("Ana Vega Ruiz", "Q1", ["2"])


def test_documented_ways_to_write_many_docs_give_unique_ids(nlp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/deploying.md").read_text(encoding="utf-8")
    section = page.partition("## Many Docs in one CoNLL-U file")[2]
    code = re.search(r"(?s)```python\n(.*?)```", section)[1]
    texts = ["Ana left. Luis left.", "", "# sent_id = 1", "Ana left."]
    exec(code, {"nlp": nlp, "texts": texts})
    assert_valid(streamed := (tmp_path / "all.conllu").read_text(encoding="utf-8"))
    assert "Doc.from_docs(docs)._.conllu" in section
    assert_valid(joined := Doc.from_docs(list(nlp.pipe(texts)))._.conllu)
    assert [g.text for g in parse_conllu(streamed)] == [g.text for g in parse_conllu(joined)]


def test_threads_that_share_a_pipeline_get_the_serial_result(nlp):
    texts = [f"Ana likes {n} books. Luis left." for n in range(24)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda text: nlp(text)._.conllu, texts))
    assert found == [nlp(text)._.conllu for text in texts]
