import pytest

from spacy_clbt.evaluation.enhancements import kinds_of_arcs, score_kinds
from spacy_clbt.ud import parse_conllu, transformed
from spacy_clbt.ud.collapsing import collapse_empty_nodes


def sentence(*words):
    """Each word is `form head deprel deps`, or `id deps` for an empty node."""
    rows, number = [], 0
    for fields in map(str.split, words):
        number += len(fields) == 4
        start = [fields[0], *"_" * 7] if len(fields) == 2 else [str(number), fields[0], *"_" * 4]
        rows.append("\t".join([*start, *fields[1:], "_"]))
    return parse_conllu("\n".join(rows))[0]


COORDINATED = [
    *("Ana 2 nsubj 2:nsubj|4:nsubj", "buys 0 root 0:root", "and 4 cc 4:cc"),
    *("sells 2 conj 2:conj:and", "tea 4 obj 4:obj", "milk 5 conj 4:obj|5:conj"),
]
CONTROL = ["Ana 2 nsubj 2:nsubj|3:nsubj:xsubj", "helps 0 root 0:root", "cook 2 xcomp 2:xcomp"]
RELATIVE = ["tea 0 root 0:root|3:nsubj", "that 3 nsubj 1:ref", "cools 1 acl:relcl 1:acl:relcl"]
CASE = ["spí 0 root 0:root", "v 3 case 3:case", "domě 1 obl 1:obl:v:loc", "A 3 nmod 3:nmod:gen"]
GAPPING = ["won 0 root 0:root", "Luis 1 conj 2.1:nsubj", "2.1 1:conj", "tea 2 orphan 2.1:obj"]


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        (COORDINATED, ["shared dependent", "case marker", "shared head"]),
        (CONTROL, ["control"]),
        (RELATIVE, ["relative clause"] * 2),
        (CASE, ["case marker", "morphological case", "morphological case"]),
        (["va 0 root 0:root", "per 3 case 3:case", "te 1 obl 1:obl:per"], ["case marker"]),
        (GAPPING, ["gapping"] * 2),
    ],
)
def test_each_kind_is_recognised(words, kinds):
    graph = transformed(sentence(*words), collapse_empty_nodes)
    assert [kind for arc in kinds_of_arcs(graph) for kind in arc] == kinds


def test_precision_and_recall_count_each_side_by_its_own_tree():
    gold = [sentence(*words) for words in (COORDINATED, CONTROL, CONTROL)]
    plain = ["Ana 2 nsubj 2:nsubj", *CONTROL[1:]]
    too_many = [*COORDINATED[:4], "tea 4 obj 4:obj", "milk 5 conj 4:iobj|4:obj|5:conj"]
    scores = score_kinds(gold, [sentence(*words) for words in (too_many, CONTROL, plain)])
    assert scores["control"] == (2, 1, 100, 50)
    assert scores["shared head"] == (1, 2, 50, 100)
    assert scores["gapping"] == (0, 0, None, None)
