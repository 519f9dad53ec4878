from collections import Counter
from random import Random

from spacy_clbt import format_conllu, read_conllu
from spacy_clbt.training.shortening import has_negative_verb, short_sentences, with_homographs
from spacy_clbt.ud import Analysis, parse_conllu

TREEBANK = """\
1 Yesterday _ ADV _ _ 5 advmod 5:advmod _
2 , _ PUNCT _ _ 1 punct 1:punct _
3 the _ DET _ _ 4 det 4:det _
4 nurse _ NOUN _ Number=Sing 5 nsubj 5:nsubj|7:nsubj _
5 came _ VERB _ Tense=Past 0 root 0:root _
6 and _ CCONJ _ _ 7 cc 7:cc _
7 stayed _ VERB _ Aspect=Imp 5 conj 5:conj _
8 . _ PUNCT _ _ 5 punct 5:punct _

1 Ana _ PROPN _ Number=Sing 2 nsubj 2:nsubj _
2 left _ VERB _ _ 0 root 0:root _

1 Romans _ PROPN _ Number=Plur 2 nsubj 2:nsubj _
2 left _ VERB _ _ 0 root 0:root _
""".replace(" ", "\t")


def test_phrases_are_dropped_whole_and_a_name_that_agrees_takes_the_subjects_place():
    treebank = list(map(Analysis.of, parse_conllu(TREEBANK)))
    found = {
        " ".join(own.form): own
        for seed in range(200)
        for own in short_sentences(treebank, Random(seed))
    }
    assert found.keys() == {
        f"{start} came{end} ."
        for start in ("The nurse", "Ana", "Yesterday the nurse", "Yesterday Ana")
        for end in ("", " and stayed")
    }
    assert (found["Ana came ."].upos, found["Ana came ."].head) == (
        ["PROPN", "VERB", "PUNCT"],
        [2, 0, 2],
    )
    assert [dep.head for dep in found["Ana came ."].deps[0]] == ["2"]
    assert [dep.head for dep in found["Ana came and stayed ."].deps[0]] == ["2", "4"]


def clause(forms, tags, heads, relations, **columns):
    columns |= {"upos": tags.split(), "head": heads, "deprel": relations.split()}
    return Analysis.of_words(forms.split(), **columns)


def texts(treebank):
    drawn = (own for seed in range(200) for own in short_sentences(treebank, Random(seed)))
    return Counter(" ".join(own.form) for own in drawn)


def test_a_verb_gives_way_only_to_one_with_the_same_complements():
    treebank = [
        clause("we came , .", "PRON VERB PUNCT PUNCT", [2, 0, 2, 2], "nsubj root punct punct"),
        clause("slept", "VERB", [0], "root"),
        clause("took it", "VERB PRON", [0, 1], "root obj"),
    ]
    assert texts(treebank).keys() == {"we came .", "we slept ."}


def test_verbs_swap_across_number_only_where_their_forms_do_not_show_it():
    def verbs(forms, number):
        return [clause(v, "VERB", [0], "root", feats=[f"Number={number}"]) for v in forms.split()]

    shape = "PRON VERB PUNCT", [2, 0, 2], "nsubj root punct"
    plural = [clause("we sat .", *shape, feats=[None, "Number=Plur", None])]
    alike = plural + verbs("ran hid won", "Plur") + verbs("ran hid won fell", "Sing")
    drawn = [own for seed in range(200) for own in short_sentences(alike, Random(seed))]
    assert {own.feats[1] for own in drawn if own.form[1] == "fell"} == {"Number=Plur"}
    assert "we falls ." not in texts(plural + verbs("runs hides wins falls", "Sing"))


def test_a_quotation_becomes_a_sentence_and_needs_no_subject():
    tags, relations = "VERB NOUN PUNCT VERB PROPN PUNCT", "ccomp obj punct root nsubj punct"
    quoting = clause("Tengo sed , dijo Ana .", tags, [4, 1, 1, 0, 4, 4], relations)
    assert texts([quoting]).keys() == {"Tengo sed .", "Tengo Ana ."}


def test_homographs_are_finite_verbs_of_one_form_and_two_lemmas():
    words = [
        ("lay", "lie", "Fin"),
        ("lay", "lay", "Fin"),
        ("saw", "see", "Fin"),
        ("saw", "saw", "Inf"),
    ]
    treebank = [
        clause(form, "VERB", [0], "root", lemma=[lemma], feats=[f"VerbForm={kind}"])
        for form, lemma, kind in words
    ]
    assert with_homographs(treebank) == treebank[:2]


def test_negation_is_never_dropped():
    shape = "PRON PART VERB PUNCT PUNCT", [3, 3, 0, 3, 3], "nsubj advmod root punct punct"
    by_particle = clause("we not came , .", *shape, feats=[None, "Polarity=Neg", *[None] * 3])
    assert texts([by_particle]) == {"we not came .": 200}
    by_affix = clause("we so uncame , .", *shape, feats=[None, None, "Polarity=Neg", None, None])
    assert (has_negative_verb(by_particle), has_negative_verb(by_affix)) == (False, True)


def test_short_sentences_of_a_real_treebank_are_trees(mirror):
    path = mirror / "UniversalDependencies/UD_Finnish-TDT/r2.16/fi_tdt-ud-dev.conllu"
    found = list(short_sentences(list(map(Analysis.of, read_conllu(path))), Random(0)))
    assert len(found) > 300
    for words in found:
        (graph,) = parse_conllu(format_conllu(words.to_graph()))
        (root,) = (word for word in graph.words if word.head == 0)
        assert 3 <= len(graph.words) <= 10
        arcs = [(word.head, word.deprel) for word in graph.words]
        assert root.upos == "VERB" or (int(root.id), "nsubj") in arcs


def test_a_projected_tree_loses_the_words_that_have_no_head_unless_the_clause_needs_them():
    def found(deprel):
        columns = {"upos": ["PROPN", "VERB", "NOUN", "PUNCT"], "head": [2, 0, None, 2]}
        words = Analysis.of_words(
            ["Ana", "read", "Monday", "."], deprel=["nsubj", "root", deprel, "punct"], **columns
        )
        return {" ".join(s.form) for n in range(30) for s in short_sentences([words], Random(n))}

    assert (found("obl"), found("obj")) == ({"Ana read ."}, set())
