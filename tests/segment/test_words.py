import unicodedata

import pytest
import spacy
from hypothesis import assume, given
from hypothesis import strategies as st

from spacy_clbt import ClbtError
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.segment.dictionary import find_lemma
from spacy_clbt.segment.spelling import plain_word
from spacy_clbt.ud import surface_tokens


def analysis(nlp, text):
    """UD's tokens between spaces, and the words of each joined by +."""
    tokens = (t for graph in load_graphs(nlp(text)) for t in surface_tokens(graph))
    return " ".join("+".join(word.form for word in token.words) for token in tokens)


CASES = {
    "es": [
        ("Repíteselo y dáselo, diciéndole", "Repite+se+lo y da+se+lo , diciendo+le"),
        ("Quiere reírse, irse y sentémonos", "Quiere reír+se , ir+se y sentemos+nos"),
        ("Cállate, ayúdame. Muéstrame, póntelo", "Calla+te , ayuda+me . Muestra+me , pon+te+lo"),
        ("la charla, los soldados, un pétalo", "la charla , los soldados , un pétalo"),
        ("si quedase un tomate para Fernando", "si quedase un tomate para Fernando"),
    ],
    "pt": [
        ("Ele nos disse isso nos jogos", "Ele nos disse isso em+os jogos"),
        ("nos resultados, pelo rio, o pelo", "em+os resultados , por+o rio , o pelo"),
        ("Disse-lhe à noite para fazê-lo", "Disse+lhe a+a noite para fazê+lo"),
        ("amo-te, lê-se, encontramo-nos", "amo+te , lê+se , encontramos+nos"),
        ("Também consigo ver, leva consigo", "Também consigo ver , leva com+si"),
        ("dar-lhe-ei o guarda-chuva", "darei+lhe o guarda-chuva"),
    ],
    "fr": [
        ("Il mange des pommes avec des amis", "Il mange des pommes avec des amis"),
        ("Le prix des pommes du marché", "Le prix de+les pommes de+le marché"),
        ("Il parle des pommes jusqu'au soir", "Il parle de+les pommes jusqu' à+le soir"),
        ("A-t-il l'ex-femme ? Donne-le-moi", "A -t-il l' ex-femme ? Donne -le -moi"),
        ("Va-t'en, le pouvoir des mots", "Va -t' en , le pouvoir de+les mots"),
        ("aujourd'hui, un rendez-vous", "aujourd'hui , un rendez-vous"),
    ],
    "it": [
        ("Nell’anno dei gatti, gli dei", "In+l’ anno di+i gatti , gli dei"),
        ("Guardalo, l'AI di Lucio Dalla canta", "Guarda+lo , l' AI di Lucio Dalla canta"),
        ("per farne carne e dirglielo", "per far+ne carne e dir+glie+lo"),
        ("parlo considerandoli con Della Valle", "parlo considerando+li con Della Valle"),
    ],
    "de": [("Im US-Haus um 10 AM: ZUR TÜR", "In+dem US - Haus um 10 AM : ZU+DER TÜR")],
    "ca": [
        ("Ve del camp pels carrers a fer-ho", "Ve de+el camp per+els carrers a fer+-ho"),
        ("Se’n va. Porta’l.", "Se+’n va . Porta+’l ."),
    ],
    "gl": [
        ("Díxolle que ía facelo na casa", "Dixo+lle que ía facer+lo en+a casa"),
        ("Non nos dixo nada nos xogos", "Non nos dixo nada en+os xogos"),
        ("se chamase, comía un polo polo camiño", "se chamase , comía un polo por+o camiño"),
    ],
    "en": [
        ("E-mail 713-664-7478!!! b/c well-known", "E-mail 713-664-7478 !!! b/c well - known"),
        ("I don’t ===== (see)this", "I do+n’t ===== ( see ) this"),
    ],
    "ta": [
        ("தி.மு.க. கே. வந்தார்.", "தி.மு.க. கே. வந்தார் ."),
        ("அவர்" + "." * 90 + "12", "அவர் " + "." * 90 + " 12"),
    ],
}


@pytest.mark.parametrize("lang", CASES)
def test_words_of_each_language_in_both_normal_forms(lang):
    nlp = blank_pipeline(lang)
    for text, expected in CASES[lang]:
        assert analysis(nlp, text) == expected
        decomposed = analysis(nlp, unicodedata.normalize("NFD", text))
        assert unicodedata.normalize("NFC", decomposed) == expected


SPANISH = blank_pipeline("es")


@given(st.text("aeé. -\n\u0301\u0338=\u1100\u1161\u0bc6\u0bbe\u212b\u2000\u0958İ", max_size=20))
def test_tokens_spell_the_text_and_are_those_of_its_composition(text):
    doc, composed = SPANISH(text), SPANISH(unicodedata.normalize("NFC", text))
    assert doc.text == text
    # A mark that has nothing to compose with may be cut off in one text and not in the other.
    assume(not any(unicodedata.combining(token.text[0]) for token in composed))
    assert [unicodedata.normalize("NFC", t.text) for t in doc] == [t.text for t in composed]


def test_users_rules_extend_the_languages_and_are_stored(tmp_path):
    (rules := tmp_path / "words.toml").write_text(
        """contractions = { "pa'l" = ["para", "el"], al = ["al"], "p-al" = ["para", "el"] }
        whole = [{ forms = ["del"], before = "piero" }]
        clitics = { pronouns = ["sus"] }"""
    )
    blank_pipeline("es", words=rules).to_disk(tmp_path / "nlp")
    rules.unlink()
    text = "Pa'l río al del piero del mar irsus irse p-al"
    expected = "Para+el río al del piero de+el mar ir+sus ir+se para+el"
    assert analysis(spacy.load(tmp_path / "nlp"), text) == expected


def test_clitic_rules_work_with_no_dictionary(tmp_path):
    (rules := tmp_path / "a.toml").write_text(
        'clitics = { pronouns = ["lo"], hosts = [{ pattern = ".+ar" }] }'
    )
    assert analysis(blank_pipeline("oc", words=rules), "cantarlo solo") == "cantar+lo solo"


def test_decomposed_text_keeps_its_norms():
    assert [token.norm_ for token in blank_pipeline("en")("can't cafe\u0301")] == [
        "can",
        "not",
        "café",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("del = de el", "is not TOML"),
        ("[contraction]", "at contraction: Extra inputs"),
        ('contractions = { del = ["de", ""] }', "at contractions.del.1: .* is empty"),
        ("contractions = { del = [] }", "at contractions.del: List should have at least 1"),
        ('whole = [{ forms = ["a"], after = "(" }]', "at whole.0.after"),
        ("clitics.hosts = [{ pattern = 'a', form = '\\2' }]", "does not fit the pattern"),
    ],
)
def test_bad_rules_name_their_place(tmp_path, content, message):
    (rules := tmp_path / "words.toml").write_text(content)
    with pytest.raises(ClbtError, match=f"words.toml.*{message}"):
        blank_pipeline("es", words=rules)


@pytest.mark.parametrize(
    ("lang", "form", "upos", "lemma"),
    [
        ("es", "Vendió", "VERB", "vender"),
        ("es", "vendio\u0301", "VERB", "vender"),
        ("es", "Flores", "PROPN", "Flores"),
        ("pt", "pelo", "ADP", "pelo"),
        ("fr", "D’", "ADP", "de"),
        ("it", "ed", "CCONJ", "e"),
        ("de", "Häuser", "NOUN", "Haus"),
        ("ta", "நாடுகள்", "NOUN", None),
        ("xx", ".", "PUNCT", None),
    ],
)
def test_lemmas(lang, form, upos, lemma):
    assert find_lemma(plain_word(form, lang), upos, lang) == lemma
