"""The graph encoding and the marker placeholders."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clbt.ud import Analysis, Dep, parse_conllu
from spacy_clbt.ud.collapsing import collapse_empty_nodes, collapse_graph, expand_graph
from spacy_clbt.ud.markers import learn_spellings, remove_markers, restore_markers, with_cases
from spacy_clbt.ud.nodes import sort_deps


@pytest.fixture
def gold(gold):
    return {name: Analysis.of(graph) for name, graph in gold.items()}


def deps(sentence):
    return sentence.by_id([f"{dep.head}:{dep.label}" for dep in arcs] for arcs in sentence.deps)


def marked(marker, label, lemma="_"):
    (graph,) = parse_conllu(
        "1\tv\t_\t_\t_\t_\t0\troot\t0:root\t_\n"
        f"2\t{marker}\t{lemma}\t_\t_\t_\t3\tcase\t3:case\t_\n"
        f"3\tn\t_\t_\t_\t_\t1\tobl\t1:{label}\t_\n"
    )
    return Analysis.of(graph)


def test_encoding_collapses_empty_nodes_and_joins_parallel_arcs(gold):
    gapping = deps(collapse_graph(gold["gapping"]))
    assert [gapping[i] for i in "456"] == [[f"2:conj:and>{r}"] for r in ("cc", "nsubj", "obj")]
    assert "5.1" not in gapping
    assert deps(collapse_graph(gold["parallel"]))["1"] == ["2:nsubj+obj"]


def test_gold_graphs_survive_the_way_to_the_parser_and_back(gold):
    for graph in gold.values():
        encoded = collapse_graph(remove_markers(graph))
        parts = {
            part
            for arc in encoded.to_graph().arcs
            for part in arc.label.replace(">", ":").split(":")
        }
        assert parts.isdisjoint({"in", "and", "or", "de", "because_of"})
        assert deps(restore_markers(expand_graph(encoded))) == deps(graph)


@st.composite
def graphs_with_empty_nodes(draw):
    ids = ["1", "1.1", "1.2", "2", "3", "3.1", "4"]
    arcs = st.lists(
        st.builds(Dep, st.sampled_from(["0", *ids]), st.sampled_from("ab"), st.none()), max_size=3
    )
    return Analysis.of_words("w" * len(ids), id=ids, deps=[sort_deps(draw(arcs)) for _ in ids])


@given(graphs_with_empty_nodes())
def test_decoding_keeps_every_path_and_invents_none(graph):
    encoded = collapse_graph(graph)
    assert all(len({dep.head for dep in arcs}) == len(arcs) for arcs in encoded.deps)
    assert deps(collapse_empty_nodes(expand_graph(encoded))) == deps(collapse_empty_nodes(graph))


@pytest.mark.parametrize(
    ("marker", "label"),
    [
        ("En", "obl:en"),
        ("segu\u0301n", "obl:según"),
        ("в", "obl:в"),
        ("a pesar", "obl:a_pesar"),
        *((odd, "obl") for odd in ("_", "#", "a|b", "1:2", "a+b", "a>b")),
    ],
)
def test_marker_comes_from_the_sentence_or_is_left_out(marker, label):
    assert deps(restore_markers(marked(marker, "obl:[marker]")))["3"] == [f"1:{label}"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("obl:v:loc", "obl:[marker]:loc"),
        ("obl:arg:v:acc", "obl:arg:[marker]:acc"),
        ("obl:gen", "obl:gen"),
        ("obl:agent", "obl:agent"),
        ("obl:misspelt", "obl:[marker]"),
    ],
)
def test_subtypes_and_morphological_case_stay(label, expected):
    assert deps(remove_markers(marked("ve", label, lemma="v")))["3"] == [f"1:{expected}"]


def test_spellings_are_learned_from_the_treebank():
    spellings = learn_spellings([marked("w/", "obl:with", "with")] * 2 + [marked("in", "obl:in")])
    assert spellings == {"w/": "with", "in": "in"}
    assert deps(restore_markers(marked("W/", "obl:[marker]"), spellings))["3"] == ["1:obl:with"]


def test_marker_is_its_lemma_unless_the_treebank_spells_its_form():
    sentence = marked("including", "obl:[marker]", "include")
    assert deps(restore_markers(sentence))["3"] == ["1:obl:include"]
    assert deps(restore_markers(sentence, {"including": "including"}))["3"] == ["1:obl:including"]


def test_a_translation_gets_its_own_markers(gold):
    english = remove_markers(gold["shared"])
    forms = ["Ana", "compró", "y", "vendió", "libros", "en", "Lima", "."]
    spanish = deps(restore_markers(replace(english, form=forms, lemma=[None] * len(forms))))
    assert (spanish["4"], spanish["7"]) == (["2:conj:y"], ["2:obl:en"])


def with_rows(*rows):
    """Rows of FORM, FEATS, HEAD, DEPREL and the enhanced label, under a root that is word 1."""
    lines = ["1\tv\t_\t_\t_\t_\t0\troot\t0:root\t_\n"]
    for i, (form, feats, head, deprel, label) in enumerate(map(str.split, rows), 2):
        lines.append(f"{i}\t{form}\t_\t_\t_\t{feats}\t{head}\t{deprel}\t{head}:{label}\t_\n")
    return Analysis.of(*parse_conllu("".join(lines)))


@pytest.mark.parametrize(
    ("markers", "spellings", "label"),
    [
        ("om te", {"om": "om"}, "advcl:om"),
        ("para que", {}, "advcl:para_que"),
        ("as if", {"as": "as"}, "advcl:as"),
    ],
)
def test_two_markers_are_joined_unless_a_treebank_keeps_one(markers, spellings, label):
    rows = (f"{form} _ 4 mark mark" for form in markers.split())
    sentence = with_rows(*rows, "v _ 1 advcl advcl:[marker]")
    assert deps(restore_markers(sentence, spellings))["4"] == [f"1:{label}"]


@pytest.mark.parametrize(
    ("adposition", "noun", "label", "everywhere", "expected"),
    [
        ("_", "Case=Loc", "obl:[marker]:acc", False, "obl:v:loc"),
        ("Case=Acc", "Case=Gen|Number=Plur", "obl:[marker]:loc", False, "obl:v:acc"),
        ("_", "_", "obl:[marker]:acc", False, "obl:v:acc"),
        ("_", "Case=Acc,Dat", "obl:[marker]", True, "obl:v"),
        ("_", "Case=Loc", "obl:[marker]", False, "obl:v"),
        ("_", "Case=Loc", "obl:[marker]", True, "obl:v:loc"),
        ("_", "Case=Acc", "obj", True, "obj"),
    ],
)
def test_case_in_a_label_comes_from_the_features(adposition, noun, label, everywhere, expected):
    sentence = with_rows(f"v {adposition} 3 case case", f"n {noun} 1 obl {label}")
    assert deps(restore_markers(with_cases(sentence, everywhere)))["3"] == [f"1:{expected}"]
