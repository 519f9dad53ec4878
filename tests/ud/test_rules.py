import random
from dataclasses import replace

import pytest

from spacy_clbt.ud import Dep, Graph, Node, transformed
from spacy_clbt.ud.enhancer import enhance
from spacy_clbt.ud.markers import remove_markers, restore_markers
from spacy_clbt.ud.punctuation import attach_punctuation


def arcs(graph):
    return {(node.id, dep.head, dep.label) for node in graph.nodes for dep in node.deps}


def test_rules_find_all_but_what_only_the_parser_can_tell(gold):
    def by_rules(name):
        bare = replace(gold[name], nodes=tuple(replace(w, deps=()) for w in gold[name].words))
        return arcs(transformed(bare, enhance, restore_markers))

    assert arcs(gold["shared"]) == by_rules("shared")
    assert arcs(gold["parallel"]) ^ by_rules("parallel") == {("1", "2", "obj")}
    for name in ("shared", "relative", "gapping"):
        assert arcs(transformed(gold[name], remove_markers, enhance, restore_markers)) == arcs(
            gold[name]
        )


def test_control_reaches_down_a_chain_and_stray_arcs_are_dropped():
    rows = [("Ana", 2, "nsubj"), ("told", 0, "root"), ("Luis", 2, "iobj"), ("try", 2, "xcomp")]
    nodes = [
        Node(str(i), form, head=head, deprel=label, head_probability=0.9)
        for i, (form, head, label) in enumerate([*rows, ("leave", 4, "xcomp")], 1)
    ]
    nodes[0] = replace(nodes[0], deps=(Dep("5", "obj", 0.6),))
    ana, _, luis, *_ = transformed(Graph(tuple(nodes)), enhance).words
    assert ana.deps == (Dep("2", "nsubj", 0.9),)
    assert luis.deps[1:] == (Dep("4", "nsubj:xsubj", 0.81), Dep("5", "nsubj:xsubj", 0.729))


def test_clause_with_no_pronoun_leaves_that_of_an_inner_clause_alone():
    rows = [("book", 0, "root"), ("gave", 1, "acl:relcl"), ("man", 2, "iobj"), ("who", 5, "nsubj")]
    nodes = [
        Node(str(i), form, head=head, deprel=label, deps=(Dep("3", "ref"),) * (form == "who"))
        for i, (form, head, label) in enumerate([*rows, ("left", 3, "acl:relcl")], 1)
    ]
    book, _, man, who, _ = transformed(Graph(tuple(nodes)), enhance).words
    assert [dep[:2] for word in (book, man, who) for dep in word.deps] == [
        *(("0", "root"), ("2", "iobj"), ("5", "nsubj"), ("3", "ref"))
    ]


@pytest.mark.parametrize(
    ("sentence", "heads"),
    [
        # A comma goes to the next conjunct, and the full stop to the root.
        ("tea/0/root ,/1/punct milk/1/conj ./3/punct", [0, 3, 1, 1]),
        ("If/2/mark wet/4/advcl ,/4/punct stay/0/root", [2, 4, 2, 0]),
        ("Ana/5/nsubj (/5/punct 27/1/appos )/5/punct left/0/root", [5, 3, 1, 3, 0]),
        # Between two dependents either will do.
        ("Now/4/advmod ,/3/punct Ana/4/nsubj left/0/root", [4, 3, 4, 0]),
        ("Now/4/advmod ,/4/punct Ana/4/nsubj left/0/root", [4, 1, 4, 0]),
        ("?/0/root !/1/punct", [0, 1]),
        ("a/2/dep -/3/punct b/0/root", [2, 3, 0]),
    ],
)
def test_punctuation_goes_to_the_unit_that_it_sets_off(sentence, heads):
    words = enumerate((word.split("/") for word in sentence.split()), 1)
    graph = Graph(tuple(Node(str(i), f, head=int(h), deprel=label) for i, (f, h, label) in words))
    assert [word.head for word in attach_punctuation(graph).words] == heads


def enhanced(sentence):
    """The extra arcs. A word is FORM/HEAD/DEPREL, and then maybe FEATS and the parser's own arc."""
    nodes = []
    for i, word in enumerate(sentence.split(), 1):
        form, head, label, feats, own = [*word.split("/"), "", ""][:5]
        upos = "VERB" if "VerbForm" in feats else "X"
        deps = (Dep(*own.split(":", 1)),) if own else ()
        nodes.append(Node(str(i), form, form, upos, None, feats or None, int(head), label, deps))
    words = transformed(Graph(tuple(nodes)), enhance, restore_markers).words
    extra = ((word, dep) for word in words for dep in word.deps if dep.head != str(word.head))
    forms = ["ROOT", *(word.form for word in words)]
    return {f"{word.form} {dep.label} {forms[int(dep.head)]}" for word, dep in extra}


THIRD, FIRST = "Person=3|VerbForm=Fin", "Person=1|VerbForm=Fin"


@pytest.mark.parametrize(
    ("sentence", "extra"),
    [
        ("book/0/root//3:obj I/3/nsubj read/1/acl:relcl", {"book obj read"}),
        ("day/0/root//3:obj I/3/nsubj read/1/acl:relcl it/3/obj", set()),
        (
            "ciudad/0/root donde/3/advmod/PronType=Rel vivo/1/acl:relcl",
            {"ciudad obl vivo", "donde ref ciudad"},
        ),
        (
            "hombre/0/root cuya/3/det/PronType=Rel casa/4/nsubj ardió/1/acl:relcl",
            {"hombre nmod casa", "cuya ref hombre"},
        ),
        (
            "čovjek/0/root koji/3/nsubj/PronType=Int,Rel spava/1/acl",
            {"čovjek nsubj spava", "koji ref čovjek"},
        ),
        ("fact/0/root that/4/mark who/4/nsubj/PronType=Int,Rel wins/1/acl", set()),
        ("book/2/obj reading/3/acl:relcl man/0/root", {"man nsubj reading"}),
        ("man/2/nsubj reading/3/acl:relcl book/0/root", set()),
        ("came/0/root saw/1/conj//0:root won/1/conj", {"saw root ROOT"}),
        (
            f"compra/0/root/{THIRD} vende/1/conj/{THIRD} manzanas/1/obj peras/3/conj",
            {"manzanas obj vende", "peras obj compra", "peras obj vende"},
        ),
        (
            f"compra/0/root/{THIRD} vende/1/conj/{THIRD} manzanas/2/obj//1:obj peras/3/conj",
            {"manzanas obj compra", "peras obj compra", "peras obj vende"},
        ),
        (
            f"Ana/3/nsubj:pass fue/3/aux:pass/{THIRD} detenida/0/root confesó/3/conj/{THIRD}",
            {"Ana nsubj confesó"},
        ),
        (
            "Ana/3/nsubj:pass fue/3/aux:pass vista/0/root oída/3/conj/VerbForm=Part",
            {"Ana nsubj:pass oída"},
        ),
        (f"Ana/2/nsubj llegó/0/root/{THIRD} salí/2/conj/{FIRST}", set()),
        (
            "wants/0/root me/1/obj be/4/aux:pass promoted/1/xcomp",
            {"me nsubj:pass:xsubj promoted"},
        ),
        ("Ana/3/nsubj le/3/iobj prometer/0/root venir/3/xcomp", {"Ana nsubj:xsubj venir"}),
    ],
)
def test_extra_arcs_follow_the_guidelines(sentence, extra):
    assert enhanced(sentence) == extra


def test_any_parse_can_be_enhanced():
    labels = ["acl:relcl", "acl:relcl", "conj", "xcomp", "nsubj", "obj", "iobj", "ref", "cop"]
    draw = random.Random(0)
    for _ in range(3000):
        order = draw.sample(range(1, 7), 6)
        heads = {word: draw.choice(order[:i] or [0]) for i, word in enumerate(order)}
        nodes = []
        for word, head in sorted(heads.items()):
            extra = Dep(str(draw.choice(order)), draw.choice(labels))
            label = draw.choice(labels[:-2]) if head else "root"
            nodes.append(Node(str(word), "a", head=head, deprel=label, deps=(extra,)))
        assert all(word.deps for word in transformed(Graph(tuple(nodes)), enhance).words)
