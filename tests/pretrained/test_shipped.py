"""The weights in the package, on the real XLM-R."""

import json
import socket
import warnings
from dataclasses import replace
from itertools import islice

import huggingface_hub
import numpy as np
import pytest
import tiny
from oracles import assert_valid, assert_well_formed, official_counts
from spacy.cli.info import info

import spacy_clbt
from benchmarks.transferring import judged_arcs
from spacy_clbt import ClbtError, format_conllu, read_conllu
from spacy_clbt.bulk import documents, parsing
from spacy_clbt.core import base_model
from spacy_clbt.core.encoder_io import load_pretrained
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pretrained.weights import SHIPPED, shipped_weights
from spacy_clbt.segment.languages import standard_code
from spacy_clbt.ud.graph import words_only
from spacy_clbt.workflow.assets import facts
from spacy_clbt.workflow.treebanks import listed_treebanks


@pytest.fixture(scope="module")
def english():
    return spacy_clbt.load("en")


@pytest.fixture(scope="module")
def spanish(english):
    """Once one language has been loaded, no other needs the network."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", pytest.fail)
        patch.setattr(huggingface_hub, "hf_hub_download", pytest.fail)
        return spacy_clbt.load("spa")


def lemmas(doc):
    return {word.form: word.lemma for word in doc._.dep_graph.nodes}


def test_package_is_small_and_credits_all_that_it_learned_from(english):
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 32e6
    sources = shipped_weights().manifest["sources"]
    credits = [own for own in sources if own["name"].startswith("UD ")]
    others = [
        *map(facts()["credits"].get, ("parallel", "names")),
        base_model.base_model()["credit"],
    ]
    assert [b.name for b in listed_treebanks() if b.learn and b.credit not in credits] == []
    assert sources == [*credits, *others]
    assert sorted(map(str, english.meta["sources"])) == sorted(map(str, sources))
    card = (SHIPPED.parent / "README.md").read_text(encoding="utf-8")
    assert [c["name"] for c in credits if c["url"] not in card or c["author"] not in card] == []
    assert english.meta["scores"] == shipped_weights().scores["en"]


def test_english_lemmas_and_features(english):
    doc = english("The kids have gone, and she left because it’s late.")
    assert lemmas(doc).items() >= {"gone": "go", "left": "leave", "’s": "be"}.items()
    assert (str(doc[1].morph), doc[1].tag_) == ("Number=Plur", "NOUN")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("El tren sale mañana.", {"sale": "salir"}),
        ("Vengo del mercado.", {"Vengo": "venir"}),
        ("Lo han denunciado.", {"denunciado": "denunciar"}),
        (
            "Yo trabajo en casa y mi hermano cocina el arroz.",
            {"trabajo": "trabajar", "cocina": "cocinar", "casa": "casa"},
        ),
        ("Los doctores y su amiga", {"doctores": "doctor"}),
    ],
)
def test_spanish_lemmas(spanish, text, wanted):
    assert lemmas(spanish(text)).items() >= wanted.items()


@pytest.mark.parametrize(
    ("lang", "text", "arcs"),
    [
        ("english", "This is the book I read.", "book obj read"),
        ("english", "She wants me to be promoted.", "me nsubj:pass:xsubj promoted"),
        ("spanish", "Es la ciudad donde vivo.", "ciudad obl vivo"),
        ("spanish", "Llegó el hombre cuya casa ardió.", "hombre nmod casa"),
        ("spanish", "Ana compra y vende manzanas y peras.", "manzanas obj compra, peras obj vende"),
        ("spanish", "Ana fue detenida y confesó.", "Ana nsubj:pass detenida, Ana nsubj confesó"),
        ("spanish", "Ana le prometió venir.", "Ana nsubj:xsubj venir"),
        ("spanish", "Ana me parece cansada.", "Ana nsubj:xsubj cansada"),
        ("spanish", "Ana me hace feliz.", "me nsubj:xsubj feliz"),
        ("spanish", "No salimos debido a la lluvia.", "lluvia obl:debido_a salimos"),
        ("spanish", "Salimos pese a la lluvia.", "lluvia obl:pese_a Salimos"),
        ("spanish", "Ganamos gracias a la lluvia.", "lluvia obl:gracias_a Ganamos"),
        ("spanish", "Hablamos acerca de la lluvia.", "lluvia obl:acerca_de Hablamos"),
    ],
)
def test_enhanced_arcs(request, lang, text, arcs):
    graph = request.getfixturevalue(lang)(text)._.dep_graph
    found = {f"{a.dependent.form} {a.label} {a.head.form}" for a in graph.arcs if a.head}
    assert found >= set(arcs.split(", "))


@pytest.mark.parametrize(
    ("lang", "text", "wanted"),
    [
        ("en", "Two knives lay on the shelves.", {"knives": "knife", "lay": "lie"}),
        ("en", "Hens lay eggs.", {"lay": "lay"}),
        ("nl", "Ik fiets elke dag naar school.", {"fiets": "fietsen"}),
        ("nl", "De raad heeft het plan goedgekeurd.", {"goedgekeurd": "goedkeuren"}),
        ("hi", "अपना काम करो।", {"करो": "करना"}),
        ("ar", "كتب الطالب الدرس.", {"الطالب": "طالب", "الدرس": "درس"}),
        ("nb", "Han kom, men hun gikk.", {",": ",", ".": ".", "gikk": "gå"}),
        ("fr", "Donne-moi le livre.", {"Donne": "donner", "-moi": "moi"}),
    ],
)
def test_lemmas_are_plain_words(english, lang, text, wanted):
    assert lemmas(spacy_clbt.load(lang)(text)).items() >= wanted.items()


@pytest.mark.parametrize(
    ("lang", "text", "agent"),
    [
        ("pl", "Umowa została podpisana przez ministra.", "ministra"),
        ("zh", "小偷被警察逮捕了。", "警察"),
    ],
)
def test_agent_of_a_passive_is_marked(english, lang, text, agent):
    arcs = spacy_clbt.load(lang)(text)._.dep_graph.arcs
    assert [arc.dependent.form for arc in arcs if arc.label.startswith("obl:agent")] == [agent]


def test_spanish_function_words_are_not_read_as_portuguese(spanish):
    marker, negator = spanish("Rusia atacó a Ucrania.")[2], spanish("El ministro no firmó.")[2]
    assert (marker.pos_, marker.dep_) == ("ADP", "case")
    assert negator.morph.get("Polarity") == ["Neg"]


@pytest.mark.parametrize("text", ["Ana vino ayer.", "Pedro vino hoy.", "Mi hermana vino ayer."])
def test_short_sentence_is_read_in_the_pipelines_language(spanish, text):
    *_, subject, verb, _, _ = spanish(text)
    assert (verb.pos_, verb.dep_, subject.dep_, subject.head) == ("VERB", "ROOT", "nsubj", verb)


def test_negative_affix_is_found_in_a_language_with_no_treebank(english):
    texts = "Waziri hakusaini.", "Mtoto hakulala.", "Hatukuenda sokoni.", "Waziri alisaini."
    docs = spacy_clbt.load("sw").pipe(texts)
    negated = [word.text for doc in docs for word in doc if "Polarity=Neg" in word.morph]
    assert negated == ["hakusaini", "hakulala", "Hatukuenda"]


def test_names_in_a_language_that_taught_none(spanish):
    doc = spanish("El presidente Pedro Sánchez recibió a Macron en Madrid.")
    found = [(name.text, name.label_) for name in doc.ents]
    assert found == [("Pedro Sánchez", "PER"), ("Macron", "PER"), ("Madrid", "LOC")]


def test_name_that_opens_a_sentence_is_no_verb_but_a_verb_stays_one(spanish):
    docs = spanish.pipe(["Ana le prometió venir.", "Canta una canción."])
    found = [(doc[0].pos_, doc[0].lemma_, "VerbForm" in str(doc[0].morph)) for doc in docs]
    assert found == [("PROPN", "Ana", False), ("VERB", "cantar", True)]


def test_unseen_language_gets_valid_graphs_with_only_shared_subtypes(spanish):
    lines = (tiny.SAMPLE / "es.txt").read_text(encoding="utf-8").splitlines()[::6]
    doc = spanish("\n\n".join([*lines, "El presidente Vega llegó esta mañana, 3 años después."]))
    assert_valid(doc._.conllu)
    assert_well_formed(doc)
    assert spanish.meta["zero_shot"]
    assert {"obl:unmarked", "nmod:desc"}.isdisjoint(spanish.get_pipe("dep_graph").labels)
    assert {"obl:en", "nmod:de", "conj:y"} <= {arc.label for arc in doc._.dep_graph.arcs}
    assert all(node.lemma or node.is_empty for node in doc._.dep_graph.nodes)


def test_features_are_filled_only_in_sentences_that_have_none(english, gold):
    bare = words_only(gold["shared"])
    given = replace(bare, nodes=(replace(bare.nodes[0], feats="Foreign=Yes"), *bare.nodes[1:]))
    filled, kept = english(doc_from_graphs(english.vocab, [bare, given]))._.dep_graph.sents
    assert filled.words[0].feats == "Number=Sing"
    assert [word.feats for word in kept.words] == [word.feats for word in given.words]


def test_warning_at_loading_follows_the_languages_score(english, clbt, tmp_path):
    with pytest.warns(UserWarning, match="poor parses of .*its LAS is about"):
        assert clbt("build", "bxr", "-o", tmp_path / "out").error is None
    shown = info(str(tmp_path / "out"))
    assert (shown["lang"], shown["name"], shown["zero_shot"]) == ("bxr", "clbt_dep", False)
    assert shown["scores"] == shipped_weights().scores["bxr"]
    with pytest.warns(UserWarning, match="does not know Quechua.*Parallel text helps"):
        spacy_clbt.load("qu")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        spacy_clbt.load("mt")  # XLM-R lacks it too.


def test_script_with_no_spaces_needs_no_other_package(english, clbt, tmp_path):
    (tmp_path / "in.txt").write_text("私は学校で本を読む。", encoding="utf-8")
    parsed = clbt("parse", "ja", tmp_path / "in.txt").out
    assert "\t本\t本\tNOUN\t" in parsed
    assert_valid(parsed)


def test_encoder_is_pinned_and_a_dropped_connection_is_explained(monkeypatch):
    def dropped(name, file, revision):
        raise RuntimeError(f"the peer closed the connection for {revision}")

    base_model.fetch_base_model.cache_clear()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", dropped)
    for pinned in (base_model.base_model(), base_model.base_model()["small"]):
        with pytest.raises(ClbtError, match=f"cannot be fetched.*{pinned['revision']}"):
            load_pretrained(pinned["name"], [1])


def test_long_file_has_the_sentences_of_one_doc_wherever_it_is_cut(
    english, clbt, tmp_path, monkeypatch
):
    text = "We thanked Mr. Jones and Dr. Lee. They had met Prof. Gil at St. Paul. " * 60
    (tmp_path / "in.txt").write_text(text)
    monkeypatch.setattr(parsing, "load_pipeline", lambda *_: english)
    for size in (1500, 1540, 1580):
        monkeypatch.setattr(documents, "MAX_CHARACTERS", size)
        found = json.loads(clbt("parse", "en", tmp_path / "in.txt", "--format", "jsonl").out)
        sentences = [text[s["start_char"] : s["end_char"]] for s in found["sents"]]
        assert sentences == [sent.text for sent in english(text).sents]


def test_toy_sentences_leave_a_good_parser_good_and_calibrated(english, gold):
    small, real = spacy_clbt.load("en_sm"), list(read_conllu(tiny.SAMPLE / "en-test.conllu"))
    with pytest.warns(UserWarning, match="licence"):
        adapted = spacy_clbt.adapt_pipeline(small, [gold["shared"]] * 5)
    before, after = (
        np.mean(judged_arcs(real, list(parse_gold_words(n, real))), 0) for n in (small, adapted)
    )
    assert after[1] > before[1] - 0.05
    assert abs(after[0] - after[1]) < 0.1


def test_changed_base_model_is_refused(monkeypatch, tmp_path):
    base_model.fetch_base_model.cache_clear()
    (tmp_path / "file").write_text("other weights")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: tmp_path / "file")
    with pytest.raises(ClbtError, match="is damaged"):
        shipped_weights().encoder()


@pytest.mark.parametrize(
    ("code", "standard"),
    [
        *[("gl", "gl"), ("spa", "es"), ("pt-BR", "pt_br"), ("no", "nb"), ("pcm", "pcm")],
        *[("cym", "cy"), ("tl", "tl"), ("sme", "se"), ("fil", "tl"), ("sh", "sr"), ("ji", "yi")],
        *[("bxr", "bxr"), ("bua", "bxr"), ("kpv", "kpv"), ("kom", "kpv")],
        *[("nepali", None), ("qq", None), ("../es", None), ("", None)],
    ],
)
def test_language_codes(code, standard):
    assert standard_code(code) == standard


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("nepali", "Did you mean ne, for Nepali?"),
        ("Deutsch", "Did you mean de, for German?"),
        ("gl_small9", "Did you mean gl, for Galician?"),
        ("pipelines/my_tin", "Did you mean pipelines/my_tiny?"),
        ("zzzz9", "`clbt languages` lists the codes."),
    ],
)
def test_mistyped_pipeline_gets_the_nearest_name(clbt, tmp_path, monkeypatch, name, advice):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pipelines/my_tiny").mkdir(parents=True)
    (tmp_path / "pipelines/my_tiny/config.cfg").touch()
    assert clbt("parse", name, tiny.TREEBANK).error.endswith(advice)


def test_languages_are_listed_with_what_is_known_of_them(clbt):
    rows = {line.split()[0]: line.split()[1:] for line in clbt("languages").out.splitlines()[:-3]}
    assert len(rows) == 1 + 144
    assert [rows[code][1:3] for code in ("es", "ha")] == [["parallel", "text"], ["treebank", "and"]]
    assert rows["zu"][-1].startswith("~")
    assert all(map(shipped_weights().expected_las, shipped_weights().languages))
    assert rows["es"][-1] == f"{shipped_weights().scores['es']['LAS']:.1f}"
    assert "Did you mean ne" in clbt("languages", "nepali").error


@pytest.mark.parametrize(
    ("name", "treebank", "measured"),
    [
        (
            "en",
            "English-EWT",
            {"UPOS": 98.2, "UFeats": 98.0, "Lemmas": 98.6, "LAS": 93.6, "ELAS": 92.8},
        ),
        (
            "en_sm",
            "English-EWT",
            {"UPOS": 97.5, "UFeats": 97.2, "Lemmas": 98.4, "LAS": 89.9, "ELAS": 88.4},
        ),
        ("es", "Spanish-GSD", {"UPOS": 94.4, "UFeats": 80.6, "Lemmas": 87.2, "LAS": 83.1}),
        ("es_sm", "Spanish-GSD", {"UPOS": 93.5, "UFeats": 80.4, "Lemmas": 87.5, "LAS": 80.5}),
    ],
)
def test_no_score_on_real_text_falls_by_two_points(english, mirror, name, treebank, measured):
    (path,) = mirror.glob(f"*/UD_{treebank}/r2.16/*-dev.conllu")
    gold = list(islice(read_conllu(path), 100))
    parsed = parse_gold_words(spacy_clbt.load(name), gold)
    counts = official_counts(*("".join(map(format_conllu, graphs)) for graphs in (gold, parsed)))
    scores = {metric: 200 * counts[metric][0] / sum(counts[metric][1:3]) for metric in measured}
    assert {metric: own for metric, own in scores.items() if own <= measured[metric] - 2} == {}
