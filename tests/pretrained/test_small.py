"""The small weights in the package, on the real MiniLM and on ONNX Runtime."""

import subprocess
import sys

import pytest
import spacy
import tiny
from oracles import assert_valid

import spacy_clbt
from spacy_clbt import ClbtError
from spacy_clbt.core import encoder_io
from spacy_clbt.core.base_model import base_model
from spacy_clbt.pipeline.shipped.segmenting import pipeline_like
from spacy_clbt.pretrained.weights import shipped_weights

TEXT = "The kids have gone, and she left because it’s late."


@pytest.fixture(scope="module")
def english():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLBT_PRECISION", "auto")
        yield spacy_clbt.load("en", size="small")


def test_it_is_small_measured_and_credits_its_encoder(english):
    weights = shipped_weights("small")
    assert sum(path.stat().st_size for path in weights.folder.iterdir()) <= 12e6
    assert weights.languages == shipped_weights().languages
    assert weights.scores.keys() == shipped_weights().scores.keys()
    assert weights.calibrations.keys() == shipped_weights().calibrations.keys()
    assert base_model()["small"]["credit"] in english.meta["sources"]
    assert (english.meta["name"], english.meta["scores"]) == ("clbt_dep_sm", weights.scores["en"])


def test_it_fills_every_column(english):
    gone = english(TEXT)[3]
    assert (gone.lemma_, gone.pos_, gone.dep_) == ("go", "VERB", "ROOT")
    assert str(gone.morph) == "Tense=Past|VerbForm=Part"
    assert {"conj:and", "advcl:because"} <= {arc.label for arc in gone.doc._.dep_graph.arcs}


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("en", "Maria Lopez lives in Madrid."),
        ("es", "Maria Lopez vive en Madrid."),
        ("sw", "Maria Lopez anaishi Madrid."),
    ],
)
def test_it_finds_names(code, text):
    names = spacy_clbt.load(code, size="small")(text).ents
    assert [(name.text, name.label_) for name in names] == [
        ("Maria Lopez", "PER"),
        ("Madrid", "LOC"),
    ]


def test_parse_does_not_depend_on_its_batch(english):
    lines = ["Yes", *(tiny.SAMPLE / "en.txt").read_text(encoding="utf-8").splitlines()[::4]]
    together = [doc._.conllu for doc in english.pipe(lines)]
    assert together == [english(line)._.conllu for line in lines]
    assert_valid(english("\n\n".join(lines))._.conllu)


def test_runtime_splits_and_parses_nearly_as_torch(english, monkeypatch):
    text = " ".join((tiny.SAMPLE / "en.txt").read_text(encoding="utf-8").splitlines()[::4])
    fast = english(text)
    monkeypatch.setenv("CLBT_PRECISION", "fp32")
    exact = spacy_clbt.load("en_sm")(text)
    assert [(t.text, t.is_sent_start) for t in fast] == [(t.text, t.is_sent_start) for t in exact]
    same = [(a.head.i, a.dep_) == (b.head.i, b.dep_) for a, b in zip(fast, exact, strict=True)]
    assert sum(same) > 0.98 * len(same)


def test_commands_take_it_by_name_and_by_size(english, clbt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text(TEXT, encoding="utf-8")
    assert clbt("build", "en", "--size", "small").error is None
    assert spacy.load("en_clbt_dep_sm")(TEXT)._.conllu == english(TEXT)._.conllu
    assert clbt("parse", "en_sm", "in.txt").out == clbt("parse", "en_clbt_dep_sm", "in.txt").out
    assert f"{english.meta['scores']['LAS']:.1f}" in clbt("languages", "en", "--size", "small").out
    assert "The sizes are base and small" in clbt("build", "en", "--size", "big").error
    with pytest.raises(ClbtError, match="not a language code"):
        spacy_clbt.load("en_sm_sm")


def test_later_process_neither_exports_nor_imports_transformers(english):
    code = f"import sys, spacy_clbt; spacy_clbt.load('en_sm')({TEXT!a}); print(*sys.modules)"
    for _ in ("first", "later"):
        modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"transformers", "onnx", "onnxruntime"} & set(modules) == {"onnxruntime"}


def test_its_first_use_fetches_one_encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLBT_CACHE", str(tmp_path))
    fetch, names = encoder_io.fetch_base_model, set()
    monkeypatch.setattr(encoder_io, "fetch_base_model", lambda name: names.add(name) or fetch(name))
    source = spacy_clbt.load("en_sm")
    assert [t.text for t in pipeline_like(source, "zh")("他在北京工作。")][2] == "北京"
    assert names == {base_model()["small"]["name"]}
