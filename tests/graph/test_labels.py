"""The graph encoding and the marker placeholders."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clbt import Graph, Node
from spacy_clbt.graph.conllu import parse_conllu
from spacy_clbt.graph.encoding import collapse_empty_nodes, decode_graph, encode_graph
from spacy_clbt.graph.markers import learn_spellings, remove_markers, restore_markers
from spacy_clbt.graph.types import Dep, sort_deps


def deps(graph):
    return {node.id: [f"{dep.head}:{dep.label}" for dep in node.deps] for node in graph.nodes}


def marked(marker, label, lemma="_"):
    (graph,) = parse_conllu(
        "1\tv\t_\t_\t_\t_\t0\troot\t0:root\t_\n"
        f"2\t{marker}\t{lemma}\t_\t_\t_\t3\tcase\t3:case\t_\n"
        f"3\tn\t_\t_\t_\t_\t1\tobl\t1:{label}\t_\n"
    )
    return graph


def test_encoding_collapses_empty_nodes_and_joins_parallel_arcs(gold):
    gapping = deps(encode_graph(gold["gapping"]))
    assert [gapping[i] for i in "456"] == [[f"2:conj:and>{r}"] for r in ("cc", "nsubj", "obj")]
    assert "5.1" not in gapping
    assert deps(encode_graph(gold["parallel"]))["1"] == ["2:nsubj+obj"]


def test_gold_graphs_survive_the_way_to_the_parser_and_back(gold):
    for graph in gold.values():
        encoded = encode_graph(remove_markers(graph))
        parts = {part for arc in encoded.arcs for part in arc.label.replace(">", ":").split(":")}
        assert parts.isdisjoint({"in", "and", "or", "de", "because_of"})
        assert deps(restore_markers(decode_graph(encoded))) == deps(graph)


@st.composite
def graphs_with_empty_nodes(draw):
    ids = ["1", "1.1", "1.2", "2", "3", "3.1", "4"]
    arcs = st.lists(
        st.builds(Dep, st.sampled_from(["0", *ids]), st.sampled_from("ab"), st.none()), max_size=3
    )
    return Graph(tuple(Node(i, "w", deps=sort_deps(draw(arcs))) for i in ids))


@given(graphs_with_empty_nodes())
def test_decoding_keeps_every_path_and_invents_none(graph):
    encoded = encode_graph(graph)
    assert all(len({dep.head for dep in word.deps}) == len(word.deps) for word in encoded.nodes)
    assert deps(collapse_empty_nodes(decode_graph(encoded))) == deps(collapse_empty_nodes(graph))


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
    nodes = (
        replace(n, form=form, lemma=None) for n, form in zip(english.nodes, forms, strict=True)
    )
    spanish = deps(restore_markers(Graph(tuple(nodes))))
    assert (spanish["4"], spanish["7"]) == (["2:conj:y"], ["2:obl:en"])
