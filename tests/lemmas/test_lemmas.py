import pytest
from hypothesis import given
from hypothesis import strategies as st
from simplemma.strategies import DefaultDictionaryFactory

from spacy_clbt.lemmas.edits import Edit
from spacy_clbt.lemmas.lemmatizer import lemmatizer_for
from spacy_clbt.lemmas.lexicon import TaggedWord, write_lexicon
from spacy_clbt.lemmas.notation import plain_lemma
from spacy_clbt.segment import dictionary as dictionaries
from spacy_clbt.ud import Analysis


def lexicon(*rows):
    form, upos, feats, lemma = zip(*(row.split() for row in rows), strict=True)
    return write_lexicon([Analysis.of_words(form, upos=upos, feats=feats, lemma=lemma)])


def lemma(text, lang, form, upos, feats="", is_first=False):
    return lemmatizer_for(text, lang).lemma(TaggedWord(form, upos, feats, is_first))


INVENTED = lexicon(
    "Gemalot VERB Tense=Past malen",
    "gebirot VERB Tense=Past biren",
    "malot VERB Tense=Pres malo",
    "birot VERB Tense=Pres biro",
    "gelenot VERB Tense=Pres geleno",
    "kam VERB Tense=Past komen",
    "kam VERB Tense=Pres kamen",
    "Tuni NOUN Number=Plur Tun",
    "Soli NOUN Number=Plur Sol",
)


@given(st.text("abc", min_size=1, max_size=8), st.text("abc", min_size=1, max_size=8))
def test_edit_turns_its_form_into_its_lemma(form, wanted):
    assert Edit.between(form, wanted).apply(form) == (wanted if set(form) & set(wanted) else None)


@pytest.mark.parametrize(
    ("word", "wanted"),
    [
        (("kam", "VERB", "Tense=Past"), "komen"),
        (("Kam", "AUX", "Tense=Pres", True), "kamen"),
        (("gemalot", "VERB", "Tense=Past"), "malen"),
        (("gesunot", "VERB", "Tense=Past"), "sunen"),
        (("gesunot", "VERB", "Tense=Pres"), "gesuno"),
        (("Beki", "NOUN", "Number=Plur", True), "Bek"),
        (("beki", "ADJ"), None),
    ],
)
def test_tag_and_features_choose_among_learned_edits(word, wanted):
    assert lemma(INVENTED, "zz", *word) == wanted


def test_word_with_too_little_evidence_keeps_its_form():
    text = lexicon("baked VERB _ bake", "walked VERB _ walk", "talked VERB _ talk")
    assert lemma(text, "zz", "liked", "VERB") == "liked"
    assert lemma(text, "en", "liked", "VERB") == "like"


@pytest.mark.parametrize(
    ("lang", "form", "upos", "wanted"),
    [
        *(("es", f, "VERB", w) for f, w in [("sale", "salir"), ("Vengo", "venir")]),
        *(("es", f, "VERB", w) for f, w in [("trabajo", "trabajar"), ("cocina", "cocinar")]),
        *(("es", f, "VERB", w) for f, w in [("denunciado", "denunciar"), ("baile", "bailar")]),
        *(("es", f, "VERB", w) for f, w in [("visita", "visitar"), ("invirtió", "invertir")]),
        *(("es", f, "NOUN", w) for f, w in [("casas", "casa"), ("doctores", "doctor")]),
        *(("es", f, "NOUN", f) for f in ["cocina", "vino", "cuenta", "resultado", "lunes"]),
        ("es", "preparadas", "ADJ", "preparado"),
        ("es", "fuera", "ADV", "fuera"),
        ("es", "acerca", "ADV", "acerca"),
        ("gl", "sae", "VERB", "saír"),
        ("gl", "traballo", "VERB", "traballar"),
        ("gl", "traballos", "NOUN", "traballo"),
    ],
)
def test_noun_and_verb_that_are_spelled_alike_get_their_own_lemmas(lang, form, upos, wanted):
    assert lemma("", lang, form, upos) == lemma("", lang, form, upos, "Number=Plur") == wanted


def test_irregular_word_teaches_no_rule():
    text = lexicon("is VERB Number=Sing zijn", "was VERB Number=Sing zijn")
    assert [lemma(text, "zz", form, "VERB", "Number=Sing") for form in ("fis", "bas")] == [
        "fis",
        "bas",
    ]


def test_known_lemma_is_found_for_a_new_form_of_it():
    text = lexicon("kardo VERB _ kardna", "karde VERB _ kardna", "milu VERB _ milna")
    assert lemma(text, "zz", "kardi", "VERB") == "kardna"


def test_tense_tells_homographs_apart_better_than_number():
    text = lexicon("lay VERB Number=Sing|Tense=Past lie", "lay VERB Number=Plur|Tense=Pres lay")
    assert lemma(text, "zz", "lay", "VERB", "Number=Plur|Tense=Past") == "lie"
    assert lemma(text, "zz", "lay", "VERB", "Number=Sing|Tense=Pres") == "lay"


@pytest.mark.parametrize(
    "row",
    [
        "nb , PUNCT $, ,",
        "nl goedgekeurd VERB goed_keuren goedkeuren",
        "nl maakt VERB uit_maken maken",
        "nl vrouwenwijdingen NOUN vrouw_wijding vrouwenwijding",
        "nl speelsteden NOUN speel_stad speelstad",
        "fi uudenvuoden NOUN uusi#vuosi uusivuosi",
        "sv s.k. ADV så_kallad så kallad",
        "ar الطالب NOUN طَالِب طالب",
        "quc we PRON we¹ we",
        "en m² NOUN m² m²",
        "en #tags NOUN #tag #tag",
        "en and/or CCONJ and/or and/or",
    ],
)
def test_private_notation_is_left_out(row):
    lang, form, upos, written, wanted = row.split(" ", 4)
    assert plain_lemma(form, written, upos, lang) == wanted
    assert lemma(lexicon(f"{form} {upos} _ {written}"), lang, form, upos) == wanted
    own = lemmatizer_for("", lang, lexicon(f"{form} {upos} _ {written}"))
    assert own.lemma(TaggedWord(form, upos, "", False)) == written


def test_dictionary_is_indexed_once_and_again_if_that_is_damaged(tmp_path, monkeypatch):
    def look_up():
        dictionaries._dictionary.cache_clear()
        dictionary = dictionaries._dictionary("ms")
        assert {word: dictionary.get(word) for word in wanted} == wanted

    monkeypatch.setenv("CLBT_CACHE", str(tmp_path))
    wanted = dict(list(DefaultDictionaryFactory().get_dictionary("ms").items())[::50])
    wanted["no such word"] = None
    look_up()
    with monkeypatch.context() as patch:
        patch.setattr(dictionaries, "_packed", pytest.fail)
        look_up()
    (index,) = tmp_path.rglob("*.trie")
    index.write_bytes(index.read_bytes()[:-99])
    look_up()
    monkeypatch.setenv("CLBT_CACHE", str(index / "cannot be written"))
    look_up()


def test_features_that_never_inflect_keep_a_form_that_looks_inflected():
    stems = [a + b + "on" for a in "bdklmt" for b in "aeiou"]
    rows = [f"{stem} NOUN Number=Sing {stem}" for stem in stems]
    text = lexicon(*rows, *(f"{stem}s NOUN Number=Plur {stem}" for stem in stems))
    found = [lemma(text, "xx", "zarons", "NOUN", f"Number={own}") for own in ("Sing", "Plur")]
    assert found == ["zarons", "zaron"]
