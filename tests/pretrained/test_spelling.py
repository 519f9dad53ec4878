"""Other spellings, on the shipped weights: a variant gets the analysis of the plain spelling."""

from functools import lru_cache

import pytest
from oracles import assert_valid

import spacy_clbt

load = lru_cache(maxsize=1)(spacy_clbt.load)


def analysis(doc):
    return [(w.lemma, w.upos, w.feats, w.head, w.deprel) for w in doc._.dep_graph.nodes]


@pytest.mark.parametrize(
    ("lang", "variant", "plain", "lemma"),
    [
        ("ru", "Ко́шки спа́ли на окне́.", "Кошки спали на окне.", "окно"),
        ("ar", "كَتَبَ الطَّالِبُ الدَّرْسَ.", "كتب الطالب الدرس.", "طالب"),
        ("he", "הַיֶּלֶד קָרָא אֶת הַסֵּפֶר בַּבַּיִת.", "הילד קרא את הספר בבית.", "בית"),
        (
            "ro",
            "Copiii şi părinţii au ieşit din oraş.",
            "Copiii și părinții au ieșit din oraș.",
            "părinte",
        ),
        ("fa", "علي كتاب را خريد.", "علی کتاب را خرید.", "کتاب"),
        ("tr", "Dün İzmir’e gittik.", "Dün İzmir'e gittik.", "İzmir"),
        ("tr", "IŞIKLAR SÖNDÜ.", "Işıklar söndü.", "ışık"),
        ("en", "They conﬁrmed the ﬁndings.", "They confirmed the findings.", "confirm"),
        ("en", "They con\u00adfirmed it.", "They confirmed it.", "confirm"),
        ("en", "THE GOVERN-\nMENT PAID.", "The government paid.", "government"),
        ("en", "THE GOVERN-\n\fMENT PAID.", "The govern-\n\fment paid.", "government"),
        ("de", "ER GEHT ZUM BAHNHOF.", "Er geht zum Bahnhof.", "Bahnhof"),
    ],
)
def test_variant_gets_the_analysis_of_the_plain_spelling(lang, variant, plain, lemma):
    doc, wanted = load(lang).pipe([variant, plain])
    assert analysis(doc) == analysis(wanted)
    assert lemma in [token.lemma_ for token in doc]
    assert doc.text == variant
    assert doc._.dep_graph.sents[0].text == variant.replace("-\n", "").replace("\f", "")
    assert_valid(doc._.conllu, level=3, is_short=True)


def test_serbian_in_cyrillic_has_its_lemmas_in_cyrillic():
    doc, latin = load("sr").pipe(["Министар је рекао истину.", "Ministar je rekao istinu."])
    assert [token.lemma_ for token in doc] == ["министар", "бити", "рећи", "истина", "."]
    assert [row[1:] for row in analysis(doc)] == [row[1:] for row in analysis(latin)]
    assert [word.form for word in doc._.dep_graph.nodes] == [token.text for token in doc]
