import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clbt.segment.spelling import in_script_of, plain_text, plain_word
from spacy_clbt.segment.truecasing import plain_words

LANGUAGES = st.sampled_from(["xx", "ar", "fa", "he", "ro", "ru", "sr", "tr", "uk"])
TRICKY = st.sampled_from(" \n’'ﬁＡаЉљş\u0301\u05b8\u064e\u0640\u00adهبا")
TEXTS = st.text(st.characters(codec="utf-8") | TRICKY, max_size=20)


@pytest.mark.parametrize(
    ("lang", "written", "plain"),
    [
        ("uk", "м'яки́й", "м’який"),
        ("ru", "спáли", "спали"),
        ("ar", "كتـــاب", "كتاب"),
        ("ur", "ﻛﺘﺎﺏ", "کتاب"),
        ("tr", "șehir", "şehir"),
        ("sr", "ЉУБАВ", "LJUBAV"),
        ("sr", "Његош", "Njegoš"),
        ("en", "\u200eoﬃce\u00adhours", "officehours"),
        ("en", "𝐛𝐨𝐥𝐝", "bold"),
        ("ja", "ｶﾞｽ", "ガス"),
    ],
)
def test_variant_is_folded(lang, written, plain):
    assert plain_word(written, lang) == plain


@pytest.mark.parametrize(
    ("lang", "word"),
    [
        *[("yo", "ọ̀rọ̀"), ("vi", "người"), ("mk", "ќе"), ("bg", "ѝ"), ("ru", "всё"), ("tr", "şiş")],
        *[("yi", "אַלט"), ("ks", "کٲشُر"), ("ar", "علي"), ("fa", "می\u200cرود"), ("th", "น้ำ")],
        *[("hy", "և"), ("en", "m²"), ("ru", "мир"), ("xx", "\u200b"), ("ar", "ـ")],
    ],
)
def test_what_tells_words_apart_stays(lang, word):
    assert plain_word(word, lang) == unicodedata.normalize("NFC", word)


@given(TEXTS, LANGUAGES)
def test_offsets_lead_back_to_the_same_words(text, lang):
    plain, origins = plain_text(text, lang)
    assert len(origins) == len(plain) + 1
    assert (origins[0], origins[-1]) == (0, len(text))
    assert sorted(origins) == list(origins)
    assert [c.isspace() for c in plain] == [text[i].isspace() for i in origins[:-1]]


@pytest.mark.parametrize(
    ("form", "lemma", "written"),
    [
        ("рекао", "reći", "рећи"),
        ("инјекције", "injekcija", "инјекција"),
        ("Људи", "čovek", "човек"),
        ("Twitter-у", "Twitter", "Twitter"),
        ("БЕОГРАДУ", "Beograd", "Београд"),
        ("rekao", "reći", "reći"),
    ],
)
def test_serbian_lemma_is_in_the_script_of_its_form(form, lemma, written):
    assert in_script_of(form, lemma, "sr") == written


@pytest.mark.parametrize(
    ("lang", "written", "plain"),
    [
        ("de", "DIE STRASSE IST LANG .", "Die Straße ist lang ."),
        ("en", "He wrote DO NOT ENTER there", "He wrote do not enter there"),
        ("en", "The US , UK , EU and NATO agree", "The US , UK , EU and NATO agree"),
        ("tr", "İKİ IŞIK VAR", "İki ışık var"),
        ("de", "ER MUSS GROSSE KINDER FRAGEN", "Er muss große Kinder fragen"),
        ("el", "Η ΚΥΒΕΡΝΗΣΗ ΑΠΟΦΑΣΙΣΕ", "Η κυβέρνηση αποφάσισε"),
        ("eu", "ETXERA NOA", "Etxera noa"),
        ("zh", "GDP 增长", "GDP 增长"),
    ],
)
def test_capitals_become_ordinary_case_but_abbreviations_stay(lang, written, plain):
    assert plain_words(written.split(), lang) == plain.split()
