import random
from dataclasses import replace

import pytest
from oracles import assert_valid

from spacy_clbt import format_conllu
from spacy_clbt.ud import Analysis, Dep, validity
from spacy_clbt.ud.majority import as_most_treebanks
from spacy_clbt.ud.prepositions import join_prepositions
from spacy_clbt.ud.validity import valid_graph, valid_tree

TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT PUNCT SCONJ SYM VERB X"
RELATIONS = (
    "acl advmod appos aux case cc clf conj cop csubj det expl fixed flat goeswith mark nmod nsubj "
    "nummod obj obl orphan punct punct"
)
FEATURES = (None, None, None, "ExtPos=ADP", "ExtPos=PRON", "Polarity=Neg", "Poss=Yes", "Typo=Yes")


def random_tree(rng):
    size = rng.randint(1, 9)
    order = rng.sample(range(1, size + 1), size)
    heads = {word: rng.choice(order[:i] or [0]) for i, word in enumerate(order)}
    head = [heads[word] for word in sorted(heads)]
    return Analysis.of_words(
        rng.choices("ab(),", k=size),
        lemma=["a"] * size,
        upos=rng.choices(TAGS.split(), k=size),
        feats=rng.choices(FEATURES, k=size),
        head=head,
        deprel=[rng.choice(RELATIONS.split()) if own else "root" for own in head],
    )


def test_any_tree_comes_out_valid_with_its_features():
    rng, sentences = random.Random(0), []
    for number in range(1500):
        given = random_tree(rng)
        tree = valid_tree(given)
        assert tree.feats == given.feats
        deps = [(dep,) for dep in map(Dep, map(str, tree.head), tree.deprel)]
        comments = (f"# sent_id = {number}", f"# text = {' '.join(tree.form)}")
        sentences.append(valid_graph(replace(tree, deps=deps, comments=comments)).to_graph())
    assert_valid("".join(map(format_conllu, sentences)), level=3)


def test_quick_check_passes_only_trees_that_need_no_change(monkeypatch):
    rng = random.Random(1)
    trees = [random_tree(rng) for _ in range(3000)]
    trees += [valid_tree(tree.but(feats=[None] * len(tree))) for tree in trees]
    trees += [tree.but(deprel=[*tree.deprel[:-1], "obj"]) for tree in trees if tree.head[-1]]
    plain = list(filter(validity._is_plainly_valid, trees))
    quickly = [valid_tree(tree).to_graph() for tree in plain]
    monkeypatch.setattr(validity, "_is_plainly_valid", lambda words: False)
    assert len(plain) > 2000
    assert quickly == [valid_tree(tree).to_graph() for tree in plain]


def tree_of(sentence):
    form, upos, head, deprel = zip(*(word.split("/") for word in sentence.split()), strict=True)
    return Analysis.of_words(form, upos=[*upos], head=[*map(int, head)], deprel=[*deprel])


@pytest.mark.parametrize(
    ("given", "valid"),
    [
        ("ha/VERB/2/aux ido/VERB/0/root", "ha/AUX/2/aux ido/VERB/0/root"),
        ("dos/NUM/2/det días/NOUN/0/root", "dos/NUM/2/nummod días/NOUN/0/root"),
        (
            "ya/ADV/2/advmod ha/AUX/3/aux ido/VERB/0/root",
            "ya/ADV/3/advmod ha/AUX/3/aux ido/VERB/0/root",
        ),
        (
            "sí/INTJ/3/discourse ,/PUNCT/4/punct voy/VERB/0/root yo/PRON/3/nsubj",
            "sí/INTJ/3/discourse ,/PUNCT/1/punct voy/VERB/0/root yo/PRON/3/nsubj",
        ),
    ],
)
def test_only_what_is_wrong_changes(given, valid):
    assert valid_tree(tree_of(given)).to_graph() == tree_of(valid).to_graph()
    assert valid_tree(tree_of(valid)).to_graph() == tree_of(valid).to_graph()


@pytest.mark.parametrize(
    ("given", "usual"),
    [
        ("tea/NOUN/2/compound cup/NOUN/0/root", "tea/NOUN/2/nmod cup/NOUN/0/root"),
        ("care/NOUN/2/compound do/VERB/0/root", None),
        ("Ana/PROPN/2/nmod:poss cup/NOUN/0/root", "Ana/PROPN/2/nmod cup/NOUN/0/root"),
        ("Ana/PROPN/3/nmod:poss 's/PART/1/case cup/NOUN/0/root", None),
        ("her/PRON/2/nmod:poss cup/NOUN/0/root", None),
        ("su/DET/2/nmod:poss taza/NOUN/0/root", "su/DET/2/det taza/NOUN/0/root"),
        ("cup/NOUN/0/root of/ADP/3/case each/DET/1/nmod", None),
        (
            "tea/NOUN/2/obj drinking/VERB/3/acl man/NOUN/0/root",
            "tea/NOUN/2/obj drinking/VERB/3/acl:relcl man/NOUN/0/root",
        ),
        ("drinking/VERB/2/acl man/NOUN/0/root", None),
        (
            "go/VERB/0/root for/ADP/3/case eating/VERB/1/advcl",
            "go/VERB/0/root for/ADP/3/mark eating/VERB/1/advcl",
        ),
        ("go/VERB/0/root for/ADP/3/case eating/VERB/1/obl", None),
        ("used/VERB/0/root is/AUX/1/cop", "used/VERB/0/root is/AUX/1/aux"),
        ("plan/NOUN/3/nsubj:outer is/AUX/3/cop go/VERB/0/root", None),
        ("go/VERB/0/root it/PRON/3/nsubj is/AUX/1/parataxis", None),
        (
            "go/VERB/0/root ,/PUNCT/1/punct see/VERB/1/conj",
            "go/VERB/0/root ,/PUNCT/3/punct see/VERB/1/conj",
        ),
    ],
)
def test_language_with_no_treebank_gets_the_usual_conventions(given, usual):
    assert as_most_treebanks(tree_of(given)).to_graph() == tree_of(usual or given).to_graph()


@pytest.mark.parametrize(
    ("persons", "last", "label"),
    [
        ("13", "obl", "obj"),
        ("21", "obj", "iobj"),
        ("11", "obl", "expl"),
        ("31", "obl", "expl"),
        ("1", "obl", "expl"),
    ],
)
def test_reflexive_is_in_the_person_of_its_verb(persons, last, label):
    words = tree_of(f"me/PRON/2/expl ve/VERB/0/root casa/NOUN/2/{last}")
    feats = [*(f"Person={person}" for person in persons), None, None][:3]
    assert as_most_treebanks(words.but(feats=feats)).deprel[0] == label


@pytest.mark.parametrize(
    ("given", "joined"),
    [
        (
            "sale/VERB/0/root pese/VERB/1/xcomp a/ADP/4/case todo/PRON/2/obl",
            "sale/VERB/0/root pese/ADP/4/case a/ADP/2/fixed todo/PRON/1/obl",
        ),
        (
            "luz/NOUN/0/root a/ADP/3/case través/NOUN/1/nmod de/ADP/5/case él/PRON/3/nmod",
            "luz/NOUN/0/root a/ADP/5/case través/NOUN/2/fixed de/ADP/2/fixed él/PRON/1/nmod",
        ),
        (
            "Pese/ADV/3/case a/ADP/3/case todo/PRON/0/root",
            "Pese/ADP/3/case a/ADP/1/fixed todo/PRON/0/root",
        ),
        (
            "va/VERB/0/root pese/ADV/1/advmod a/ADP/4/case todo/PRON/1/obl",
            "va/VERB/0/root pese/ADP/4/case a/ADP/2/fixed todo/PRON/1/obl",
        ),
        (
            "va/VERB/0/root gracias/NOUN/1/obl a/ADP/2/fixed su/DET/5/det luz/NOUN/1/obl",
            "va/VERB/0/root gracias/NOUN/5/case a/ADP/2/fixed su/DET/5/det luz/NOUN/1/obl",
        ),
        ("dio/VERB/0/root gracias/NOUN/1/obj a/ADP/4/case Dios/PROPN/2/nmod", None),
        ("va/VERB/0/root mil/NUM/3/nummod gracias/NOUN/1/obl a/ADP/5/case ti/PRON/3/nmod", None),
    ],
)
def test_prepositions_of_several_words_are_joined_unless_they_are_meant_literally(given, joined):
    found = join_prepositions(tree_of(given), ["pese a", "gracias a", "a través de"])
    assert found.to_graph() == tree_of(joined or given).to_graph()


def test_joining_prepositions_leaves_a_tree():
    rng, changed = random.Random(0), 0
    for _ in range(3000):
        shape = random_tree(rng)
        labels = [
            rng.choice(["case", "fixed", "obl", "punct"]) if head else "root" for head in shape.head
        ]
        given = replace(shape, form=rng.choices("ab", k=len(shape)), deprel=labels)
        tree = join_prepositions(given, ["a b", "b a a"])
        changed += tree is not given
        ancestors = list(tree.head)
        for _ in ancestors:
            ancestors = [word and tree.head[word - 1] for word in ancestors]
        assert not any(ancestors) and list(tree.head).count(0) == 1
    assert changed > 50
