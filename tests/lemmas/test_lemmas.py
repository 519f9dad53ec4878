import pytest
from hypothesis import given
from hypothesis import strategies as st
from simplemma.strategies import DefaultDictionaryFactory

from spacy_clbt.lemmas.edits import Edit
from spacy_clbt.lemmas.lemmatizer import lemmatizer_for
from spacy_clbt.lemmas.lexicon import TaggedWord, write_lexicon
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


def test_dictionary_supports_only_what_looks_like_a_lemma():
    text = lexicon("baked VERB _ bake", "walked VERB _ walk", "talked VERB _ talk")
    assert lemma(text, "zz", "liked", "VERB") == "lik"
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
    assert lemma("", lang, form, upos) == wanted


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
        patch.setattr(dictionaries.StreamMap, "__init__", pytest.fail)
        look_up()
    (index,) = tmp_path.rglob("*.msgpack")
    index.write_bytes(index.read_bytes()[:-99])
    look_up()
    monkeypatch.setenv("CLBT_CACHE", str(index / "cannot be written"))
    look_up()
