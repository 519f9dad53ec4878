"""Many languages in one process, on the shipped weights."""

import json
import os
import subprocess
import sys
import warnings

import pytest
import spacy
import tiny
from spacy.tokens import Doc, DocBin
from spacy.training import Example

import spacy_clbt
from spacy_clbt import ClbtError, read_conllu
from spacy_clbt.bulk import documents
from spacy_clbt.pipeline.architectures.networks import torch_shim
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs
from spacy_clbt.pretrained.identifier import read_identifier
from spacy_clbt.pretrained.weights import shipped_weights
from spacy_clbt.segment.languages import known_code
from spacy_clbt.ud.graph import words_only

TEXTS = {
    "es": "La presidenta del banco declaró ayer que los precios no van a subir este año.",
    "de": "Der Zug zum Flughafen fährt heute wegen des Sturms erst am Abend.",
    "en": "The board didn't approve the plan, and its members went home early.",
    "zh": "市政府昨天宣布，新的地铁线路将在明年春天开通。",
}


@pytest.fixture(scope="module")
def any_language():
    return spacy_clbt.load("xx")


def test_each_text_is_parsed_as_its_own_languages_pipeline_parses_it(any_language):
    docs = list(any_language.pipe(TEXTS.values()))
    assert [doc._.language for doc in docs] == list(TEXTS)
    for doc, (lang, text) in zip(docs, TEXTS.items(), strict=True):
        own = spacy_clbt.load(lang)(text)
        assert (doc._.conllu, doc._.confidence) == (own._.conllu, own._.confidence)
        assert f"# lang = {lang}\n" in doc._.conllu


@pytest.mark.parametrize("text", ["Ok.", "12 + 30 = 42, or 7", "ខ្ញុំចង់ទៅផ្សារនៅថ្ងៃស្អែក"])
def test_short_text_or_one_in_an_unknown_language_says_so(any_language, text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert any_language(text)._.language == "xx"


def test_identifier_knows_the_languages_that_ship():
    languages = shipped_weights().languages
    assert (len(languages), set(read_identifier().languages)) == (144, set(languages))
    assert list(map(known_code, languages)) == languages


def test_given_language_is_obeyed_and_outlasts_a_docbin(any_language):
    words = Doc(any_language.vocab, ["Vengo", "del", "mar"])
    words._.language = "spa"
    docs = any_language.pipe([words, any_language.tokenizer("Vengo del mar", lang="es")])
    stored = DocBin(store_user_data=True, docs=docs).to_bytes()
    for doc in DocBin().from_bytes(stored).get_docs(any_language.vocab):
        assert (doc._.language, len(doc._.dep_graph.nodes)) == ("es", 4)
    with pytest.raises(ClbtError, match="'qqq9' is not a language code"):
        any_language.tokenizer("a", lang="qqq9")


def test_records_have_their_language_and_confidence(any_language, clbt, tmp_path):
    given = [{}, {"lang": "gl"}, {"lang": "und"}, {"lang": "no such"}]
    lines = (json.dumps({"text": TEXTS["es"], **more}) + "\n" for more in given)
    (tmp_path / "in.jsonl").write_text("".join(lines))
    done = clbt("parse", "xx", tmp_path / "in.jsonl", "--format", "jsonl")
    records = list(map(json.loads, done.out.splitlines()))
    assert [record["lang"] for record in records] == ["es", "gl", "es", None]
    assert "line 4: 'no such' is not a language code" in records[3]["error"]
    sure = [node["head_probability"] for node in records[0]["sents"][0]["nodes"]]
    assert records[0]["confidence"] == pytest.approx(sum(sure) / len(sure), abs=1e-4)
    assert records[0]["confidence"] == any_language(TEXTS["es"])._.confidence


def test_file_is_in_one_language_wherever_it_is_cut(any_language, clbt, tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 1000)
    (tmp_path / "in.txt").write_text(f"{TEXTS['de']}\n\n" * 14 + "Ok.\n\n" * 300)
    clbt("parse", "xx", tmp_path / "in.txt", "-o", tmp_path / "out.conllu")
    assert {graph.metadata["lang"] for graph in read_conllu(tmp_path / "out.conllu")} == {"de"}


def test_text_in_another_language_gets_one_warning():
    nlp = spacy_clbt.load("es")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        list(nlp.pipe([f"{TEXTS[lang]} " * 2 for lang in ("es", "de", "en")]))
    (warning,) = caught
    assert "seems to be in German, but is parsed as Spanish" in str(warning.message)


def test_a_long_stream_that_changes_its_language_gets_the_warning_too():
    texts = [f"{TEXTS[lang]} " * 2 for lang in ["es"] * 25 + ["de"] * 10]
    with pytest.warns(UserWarning, match="seems to be in German"):
        list(spacy_clbt.load("es_sm").pipe(texts))


def test_languages_share_their_weights_until_one_learns(gold):
    english, german = spacy_clbt.load("en_sm"), spacy_clbt.load("de_sm")
    shims = [torch_shim(nlp.get_pipe("dep_graph").model) for nlp in (english, german)]
    before, root = german(TEXTS["de"])._.dep_graph.to_json(), shims[1].shared.root.clone()
    assert shims[0].shared is shims[1].shared
    sides = (
        doc_from_graphs(english.vocab, [g]) for g in (words_only(gold["shared"]), gold["shared"])
    )
    english.update([Example(*sides)], sgd=english.resume_training())
    assert (shims[0].module.root.equal(root), shims[1].shared.root.equal(root)) == (False, True)
    for nlp in (german, spacy_clbt.load("de_sm")):
        assert nlp(TEXTS["de"])._.dep_graph.to_json() == before


def test_load_takes_the_arguments_of_spacys():
    config = {"components": {"dep_graph": {"lemmatize": False}}, "nlp.batch_size": 7}
    nlp = spacy_clbt.load("es", config=config)
    doc = nlp("Vengo del mar.")
    assert (nlp.batch_size, doc[0].lemma_, doc[0].pos_, doc._.language) == (7, "", "VERB", "es")
    nlp = spacy_clbt.load("es", disable="dep_graph", exclude=["clbt_word_encoder"])
    assert (nlp.pipe_names, nlp.disabled) == (["clbt_segmenter"], ["dep_graph"])


def test_built_pipeline_needs_nothing_from_the_cache(clbt, tmp_path):
    assert clbt("build", "xx_sm", "-o", tmp_path / "xx").error is None
    assert spacy.load(tmp_path / "xx")(TEXTS["de"])._.language == "de"
    assert clbt("build", "es_sm", "-o", tmp_path / "es").error is None
    command = [sys.executable, "-m", "spacy_clbt", "parse", tmp_path / "es", tiny.SAMPLE / "es.txt"]
    cache = {"CLBT_CACHE": str(tmp_path / "cache")}
    done = subprocess.run(command, env=os.environ | cache, capture_output=True, check=True)
    assert b"\tnsubj\t" in done.stdout
    assert not (tmp_path / "cache").exists()
