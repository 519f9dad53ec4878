"""The columns of `clbt query` that say more than who did what."""

import pytest

from spacy_clbt import GraphMatcher
from spacy_clbt.query.predicates import PREDICATES
from spacy_clbt.query.table import MatchTable
from spacy_clbt.ud import Analysis, Dep


def graph(text, lang="en"):
    """Each word is FORM/UPOS/HEAD/DEPREL, and then maybe its FEATS, its name tag and its lemma."""
    rows = [[*word.split("/"), "", "", ""][:7] for word in text.split()]
    form, upos, head, deprel, feats, names, lemma = map(list, zip(*rows, strict=True))
    words = Analysis.of_words(
        form,
        upos=upos,
        head=list(map(int, head)),
        deprel=deprel,
        feats=[own or None for own in feats],
        misc=[f"NE={own}" if own else None for own in names],
        lemma=[own or word for own, word in zip(lemma, form, strict=True)],
    )
    return words.in_language(lang).to_graph()


def last_row(text, lang="en"):
    return list(MatchTable({"predicates": PREDICATES}).rows("a", [graph(text, lang)]))[-1]


@pytest.mark.parametrize(
    ("lang", "text", "negated"),
    [
        ("en", "Ana/PROPN/2/nsubj signed/VERB/0/root", False),
        ("zz", "ki/PART/2/advmod/Polarity=Neg sol/VERB/0/root", True),
        ("sw", "hakusaini/VERB/0/root/Polarity=Neg", True),
        ("zz", "ei/AUX/2/aux/Polarity=Neg tule/VERB/0/root", True),
        ("nl", "nooit/ADV/2/advmod getekend/VERB/0/root", True),
        ("es", "Nadie/PRON/2/nsubj firmó/VERB/0/root", True),
        ("de", "Keine/DET/2/det/PronType=Neg Frau/NOUN/3/nsubj kam/VERB/0/root", True),
        ("fr", "Une/DET/2/det personne/NOUN/3/nsubj vient/VERB/0/root", False),
        ("en", "not/PART/3/advmod/Polarity=Neg only/ADV/3/advmod signed/VERB/0/root", False),
        ("fr", "ne/ADV/2/advmod/Polarity=Neg boit/VERB/0/root que/ADV/2/advmod", False),
        ("en", "No/INTJ/2/discourse/Polarity=Neg signed/VERB/0/root", False),
        ("cs", "nedávno/ADV/2/advmod/Degree=Pos|Polarity=Neg přišel/VERB/0/root", False),
        ("cs", "nemůže/VERB/0/root/Polarity=Neg//moci jít/VERB/1/xcomp", True),
        ("cs", "neodmítl/VERB/0/root/Polarity=Neg jít/VERB/1/xcomp", False),
        ("en", "did/AUX/3/aux not/PART/3/advmod go/VERB/0/root pay/VERB/3/conj/VerbForm=Inf", True),
        ("en", "did/AUX/3/aux not/PART/3/advmod go/VERB/0/root paid/VERB/3/conj", False),
    ],
)
def test_negation(lang, text, negated):
    row = last_row(text, lang)
    assert (row["negated"], row["language"]) == (negated, lang)


@pytest.mark.parametrize(
    ("lang", "text", "auxiliaries", "phrase"),
    [
        (
            "en",
            "may/AUX/3/aux have/AUX/3/aux signed/VERB/0/root it/PRON/3/obj",
            "may have",
            "signed",
        ),
        ("pt", "pode/VERB/0/root///poder assinar/VERB/1/xcomp", "pode", "assinar"),
        ("en", "gave/VERB/0/root it/PRON/1/obj up/ADP/1/compound:prt", None, "gave … up"),
        ("fa", "امضا/NOUN/2/compound:lvc کرد/VERB/0/root", None, "امضا کرد"),
        ("en", "Ana/PROPN/4/nsubj is/AUX/4/cop a/DET/4/det nurse/NOUN/0/root", "is", "a nurse"),
    ],
)
def test_auxiliaries_and_the_predicates_phrase(lang, text, auxiliaries, phrase):
    row = last_row(text, lang)
    assert (row["auxiliaries"], row["predicate_phrase"]) == (auxiliaries, phrase)


@pytest.mark.parametrize(
    ("subject", "name"),
    [
        ("Ana/PROPN/1/nsubj//B-PER Gil/PROPN/2/flat//I-PER", ("Ana Gil", "Ana Gil", "PER")),
        ("jefa/NOUN/1/nsubj Ana/PROPN/2/appos//B-PER", ("Ana", "Ana", "PER")),
        ("banco/NOUN/1/nsubj BBVA/PROPN/2/flat//B-ORG", ("BBVA", "BBVA", "ORG")),
        ("pan/NOUN/1/nsubj/Case=Nom Gil/PROPN/2/nmod/Case=Nom/B-PER", ("Gil", "Gil", "PER")),
        ("syn/NOUN/1/nsubj/Case=Nom Gila/PROPN/2/nmod/Case=Gen/B-PER", (None,) * 3),
        ("hija/NOUN/1/nsubj de/ADP/4/case Ana/PROPN/2/nmod//B-PER", (None,) * 3),
        ("Prahou/PROPN/1/obl:agent//B-LOC/Praha", ("Prahou", "Praha", "LOC")),
    ],
)
def test_argument_has_its_name_also_through_a_title(subject, name):
    row = last_row(f"vino/VERB/0/root {subject}")
    assert (row["subject_name"], row["subject_name_lemma"], row["subject_entity"]) == name


@pytest.mark.parametrize(
    ("first", "second", "verbs"),
    [
        (None, None, [1, 2]),
        ("basic", None, [1]),
        (None, "basic", [1]),
        ("basic", "enhanced", [1, 2]),
    ],
)
def test_pattern_can_keep_to_the_basic_arcs(first, second, verbs):
    words = Analysis.of(graph("Ana/PROPN/2/nsubj came/VERB/0/root left/VERB/2/conj"))
    deps = [(Dep("2", "nsubj"), Dep("3", "nsubj")), (Dep("0", "root"),), (Dep("2", "conj"),)]
    subject = {"LEFT_ID": "v", "REL_OP": ">", "REL_LABEL": "nsubj", "RIGHT_ID": "s"}
    entries = zip(({"RIGHT_ID": "v"}, subject), (first, second), strict=True)
    pattern = [
        own | {"RIGHT_ATTRS": {}} | ({"ARCS": arcs} if arcs else {}) for own, arcs in entries
    ]
    (matcher := GraphMatcher()).add("who", [pattern])
    assert [verb for _, (verb, _) in matcher(words.but(deps=deps).to_graph())] == verbs
