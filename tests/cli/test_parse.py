import io
import json
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_valid, official_counts
from spacy.cli.evaluate import evaluate
from tiny import TREEBANK

from spacy_clbt.bulk import documents
from spacy_clbt.ud import format_conllu, parse_conllu, read_conllu

TEXT = "We don't know. Ana left\n\nLuis left.\n"


@pytest.mark.parametrize(
    ("kind", "sentences"),
    [
        ("text", ["We do n't know .", "Ana left", "Luis left ."]),
        ("lines", ["We do n't know . Ana left", "Luis left ."]),
        ("tokens", ["We don't know. Ana left", "Luis left."]),
    ],
)
def test_input_kinds(clbt, pipeline, monkeypatch, kind, sentences):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    out = clbt("parse", pipeline, "--input", kind).out
    assert [" ".join(word.form for word in graph.words) for graph in parse_conllu(out)] == sentences
    assert_valid(out)


def test_conllu_input_keeps_what_the_parser_does_not_write(clbt, pipeline, tmp_path, gold):
    text = TREEBANK.read_text().replace("tea\tNOUN", "tea\tSYM").replace("coffee\tNOUN", "_\t_")
    text = text.replace("# sent_id = gapping\n# text = Ana likes tea and Luis coffee.", "# note")
    (path := tmp_path / "in.conllu").write_text(text.replace("\t2\tobj\t2:obj\t", "\t1\tdep\t_\t"))
    assert clbt("parse", pipeline, path, "-o", path).error is None
    assert_valid(path.read_text())
    shared, gapping, *_ = parse_conllu(path.read_text())
    assert shared == replace(gold["shared"], comments=(*gold["shared"].comments, "# lang = en"))
    assert gapping.comments == (
        "# note",
        "# lang = en",
        "# sent_id = 2",
        "# text = Ana likes tea and Luis coffee.",
    )
    tea, coffee = gapping.words[2], gapping.words[5]
    assert (tea.upos, tea.head, tea.deprel, coffee.upos) == ("SYM", 2, "obj", "NOUN")


@given(st.lists(st.text("aB. \n", max_size=60)))
def test_long_text_is_cut_with_nothing_lost(lines):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "MAX_CHARACTERS", 20)
        chunks = [chunk.text for chunk in documents._stretches(documents.PAUSE, lines)]
    assert "".join(chunks) == "".join(lines)
    assert max(map(len, chunks)) <= 20


def test_sentences_are_whole_and_numbered_across_chunks(clbt, pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 100)
    (path := tmp_path / "in.txt").write_text("Ana likes tea. " * 30)
    graphs = parse_conllu(clbt("parse", pipeline, path).out)
    assert [g.metadata for g in graphs] == [
        {"lang": "en", "sent_id": str(i + 1), "text": "Ana likes tea."} for i in range(30)
    ]


def test_bad_input_is_one_line_and_spares_the_earlier_output(clbt, pipeline, tmp_path):
    (out := tmp_path / "out.conllu").write_text("earlier")
    (bad := tmp_path / "bad.txt").write_bytes(b"Ana left.\nA\xf1o.\n")
    assert "bad.txt, line 2" in clbt("parse", pipeline, bad, "-o", out).error
    assert "missing.txt: No such file" in clbt("parse", pipeline, "missing.txt", "-o", out).error
    assert "neither an installed pipeline nor" in clbt("parse", "no_such", bad, "-o", out).error
    assert out.read_text() == "earlier"


def test_score_equals_udeval_on_raw_text(clbt, pipeline, tmp_path, gold):
    (text := tmp_path / "in.txt").write_text(
        " ".join(graph.text for graph in gold.values()).replace("in Lima", "inLima")
    )
    clbt("parse", pipeline, text, "-o", system := tmp_path / "system.conllu")
    counts = official_counts(TREEBANK.read_text(), system.read_text())
    expected = {name: round(200 * right / (a + b), 2) for name, (right, a, b) in counts.items()}
    assert expected["Words"] < 100
    assert json.loads(clbt("score", TREEBANK, system, "--json").out) == expected


def test_collapsing_scores_the_paths_through_empty_nodes(clbt, tmp_path):
    (system := tmp_path / "a.conllu").write_text(TREEBANK.read_text().replace("5.1:obj", "5.1:obl"))
    assert json.loads(clbt("score", TREEBANK, system, "--json").out)["ELAS"] == 100
    collapsed = json.loads(clbt("score", TREEBANK, system, "--json", "--collapse-empty").out)
    assert collapsed["ELAS"] == round(100 * 46 / 47, 2)


def test_convert_and_back_and_spacy_evaluate(clbt, pipeline, tmp_path, capsys):
    clbt("convert", TREEBANK, docbin := tmp_path / "a.spacy", "--lang", "en")
    clbt("convert", docbin, back := tmp_path / "a.conllu")
    assert back.read_bytes() == TREEBANK.read_bytes()
    evaluate(str(pipeline), docbin, tmp_path / "scores.json", silent=False)
    assert "ELAS" in capsys.readouterr().out
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["elas"] == scores["eulas"] == 1
    docbin.write_bytes(docbin.read_bytes()[:-20])
    assert "cut off" in clbt("convert", docbin, back).error


def test_evaluate_gives_gold_words_or_says_that_there_are_none(clbt, pipeline, tmp_path):
    clbt("evaluate", pipeline, TREEBANK, "-o", out := tmp_path / "scores.json")
    metrics = dict.fromkeys(["UPOS", "Lemmas", "UAS", "LAS", "ELAS", "EULAS"], 100)
    scores = json.loads(out.read_text())
    del scores["UFeats"]  # Only one sentence has features to learn.
    (taught,) = (g for g in read_conllu(TREEBANK) if any(word.feats for word in g.words))
    (tmp_path / "one.conllu").write_text(format_conllu(taught), encoding="utf-8")
    clbt("evaluate", pipeline, tmp_path / "one.conllu", "-o", out)
    assert json.loads(out.read_text())["UFeats"] == 100
    assert scores == {"given": "gold words", **metrics}
    outcome = clbt("evaluate", pipeline, tmp_path / "none.spacy", "--missing-ok")
    assert outcome.error is None
    assert "There is no treebank" in outcome.err
