import pytest
from oracles import assert_valid
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_clbt.pipeline.doc.conversion import doc_from_graphs
from spacy_clbt.ud import parse_conllu

(GRAPH,) = parse_conllu("""\
1-2 Dame _ _ _ _ _ _ _ _
1 Da dar VERB vm Mood=Imp 0 root 0:root _
2 me yo PRON pp Case=Dat 1 iobj 1:iobj _
2.1 _ _ _ _ _ _ _ 1:conj _
3 dos dos NUM _ Number=Plur|NumType=Card 1 obj 1:obj _
4-5 del _ _ _ _ _ _ _ _
4 de de ADP _ _ 6 case 6:case _
5 el el DET _ Definite=Def 6 det 6:det _
6 mercado mercado NOUN _ m|sg 3 nmod 3:nmod:de _
""")


def columns(graph):
    return [(word.lemma, word.upos, word.xpos, word.feats) for word in graph.words]


@pytest.fixture
def doc():
    return doc_from_graphs(Vocab(), [GRAPH])


def test_tokens_have_the_tag_and_features_of_their_top_word(doc):
    assert [(token.text, token.tag_, token.morph.to_dict()) for token in doc] == [
        ("Da", "vm", {"Mood": "Imp"}),
        ("me", "pp", {"Case": "Dat"}),
        ("dos", "NUM", {"Number": "Plur", "NumType": "Card"}),
        ("del", "ADP", {}),
        ("mercado", "NOUN", {}),
    ]
    assert doc.has_annotation("MORPH", require_complete=True)
    assert columns(doc._.dep_graph.sents[0]) == columns(GRAPH)


def test_changes_after_parsing_reach_the_graph_and_its_conllu(doc):
    doc[0].set_morph("")
    doc[1].tag_, doc[2].pos_, doc[3].lemma_, doc[4].lemma_ = "p 1", "PRON", "desde", "la\tplaza"
    doc[4].set_morph("NumType=Ord|Number=Sing")
    expected = [
        ("dar", "VERB", "vm", None),
        ("yo", "PRON", "p_1", "Case=Dat"),
        ("dos", "PRON", None, "Number=Plur|NumType=Card"),
        ("desde", "ADP", None, None),
        ("el", "DET", None, "Definite=Def"),
        ("la plaza", "NOUN", None, "Number=Sing|NumType=Ord"),
    ]
    (copy,) = DocBin(store_user_data=True, docs=[doc]).get_docs(Vocab())
    for graph in (*doc._.dep_graph.sents, *parse_conllu(doc._.conllu), *copy._.dep_graph.sents):
        assert columns(graph) == expected
    assert doc[2]._.heads[0].dependent.upos == "PRON"
    assert_valid(doc._.conllu)


@pytest.mark.parametrize("lemma", ["del", "de el"])
def test_lemma_of_a_whole_multiword_token_is_no_words(doc, lemma):
    doc[3].lemma_ = lemma
    assert columns(doc._.dep_graph.sents[0]) == columns(GRAPH)


def test_tokens_stored_without_attributes_change_nothing(doc):
    (bare,) = DocBin(["HEAD", "DEP"], store_user_data=True, docs=[doc]).get_docs(Vocab())
    assert not bare.has_annotation("MORPH")
    assert bare._.conllu == doc._.conllu


def test_earlier_tags_and_features_are_kept(nlp):
    words, tags = ["Ana", "likes", "tea"], ["NNP", "VERB", ""]
    doc = nlp(Doc(nlp.vocab, words, tags=tags, morphs=["Gender=Fem", "", ""]))
    assert [token.tag_ for token in doc] == ["NNP", "VERB", doc[2].pos_]
    assert [node.xpos for node in doc._.dep_graph.sents[0].words] == ["NNP", "VERB", None]
    assert str(doc[0].morph) == doc._.dep_graph.nodes[0].feats == "Gender=Fem"


def test_second_parse_does_not_take_the_first_ones_upos_for_a_tag(nlp):
    doc = nlp("Ana bought and sold books in Lima.")
    doc[0].pos_ = doc[0].tag_ = "INTJ"
    assert nlp(doc)[0].tag_ == "PROPN"
    assert {node.xpos for node in doc._.dep_graph.nodes} == {None}
