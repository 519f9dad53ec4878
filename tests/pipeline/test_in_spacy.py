"""The pipeline among spaCy's own tools and a user's other components."""

import gc
import json

import networkx
import numpy as np
import pytest
import spacy
from spacy import displacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_clbt.pipeline.doc.conversion import doc_from_graphs
from spacy_clbt.ud import parse_conllu

TEXT = "Ana bought and sold books in Lima. Ana likes tea and Luis coffee."


def test_sentences_chunks_lemmas_and_displacy(nlp):
    doc = nlp(TEXT)
    assert [sent.root.lemma_ for sent in doc.sents] == ["buy", "like"]
    assert [chunk.text for chunk in next(doc.sents).noun_chunks] == ["Ana", "books", "Lima"]
    assert [c.text for c in nlp("We don't know the house in which she lives.").noun_chunks] == [
        *("We", "the house", "which", "she")
    ]
    assert displacy.render(doc, jupyter=False).count('class="displacy-arrow"') >= 11


@pytest.mark.parametrize("enabled", [True, False])
def test_garbage_collector_is_left_as_it_was(nlp, enabled):
    too_long = Doc(nlp.vocab, ["tea"] * 2001, sent_starts=[True] + [False] * 2000)
    (gc.enable if enabled else gc.disable)()
    try:
        assert [gc.isenabled() for _ in nlp.pipe([TEXT] * 2)] == [enabled] * 2
        with pytest.raises(ValueError, match="2,001 words"):
            list(nlp.pipe([too_long]))
        assert gc.isenabled() == enabled
    finally:
        gc.enable()


def test_garbage_collector_stays_on_when_another_thread_resumes_it(nlp, monkeypatch):
    # The other thread's pause ends just after this one has looked.
    monkeypatch.setattr(gc, "isenabled", lambda: False)
    try:
        list(nlp.pipe([TEXT]))
        monkeypatch.undo()
        assert gc.isenabled()
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("parse", "chunks"),
    [
        (
            "John PROPN 4 nmod:poss, 's PART 0 case, very ADV 3 advmod, old ADJ 4 amod, "
            "car NOUN 4 ROOT, of ADP 6 case, steel NOUN 4 nmod",
            ["John 's very old car", "steel"],
        ),
        (
            "la DET 1 det, casa NOUN 1 ROOT, roja ADJ 1 amod, y CCONJ 4 cc, azul ADJ 2 conj, "
            "y CCONJ 6 cc, Luis PROPN 1 conj, Gil PROPN 6 flat",
            ["la casa roja y azul", "Luis Gil"],
        ),
        (
            "the DET 4 det, Bank PROPN 4 compound, of ADP 3 case, Peru PROPN 1 nmod, "
            "tower NOUN 4 ROOT",
            ["the Bank of Peru tower"],
        ),
        (
            "big ADJ 3 amod, ; PUNCT 3 punct, red ADJ 3 amod, car NOUN 3 ROOT, . PUNCT 3 punct",
            ["big ; red car"],
        ),
        (
            "a DET 1 det, man NOUN 1 ROOT, proud ADJ 1 amod, of ADP 4 case, it PRON 2 obl",
            ["a man proud", "it"],
        ),
        (
            "Anna PROPN 1 nsubj, ist VERB 1 ROOT, im ADP 4 case, alten ADJ 4 amod, Haus NOUN 1 obl",
            ["Anna", "alten Haus"],
        ),
        (
            "El DET 1 det, Banco NOUN 1 ROOT, de ADP 3 case, España PROPN 1 nmod, "
            "en ADP 5 case, Lima PROPN 1 nmod",
            ["El Banco de España", "Lima"],
        ),
        ("el DET 1 det, rey NOUN 1 ROOT, de ADP 3 case, España PROPN 1 nmod", ["el rey", "España"]),
        ("Se PRON 1 expl:pv, lava VERB 1 ROOT, se PRON 1 iobj, lo PRON 1 obj", ["lo"]),
        ("Se PRON 1 nsubj, sataa VERB 1 ROOT, itself PRON 1 obj", ["Se", "itself"]),
        ("gracias NOUN 2 case, a ADP 0 fixed, Ana PROPN 2 ROOT", ["Ana"]),
        ("a ADP 1 case, través NOUN 1 ROOT, de ADP 3 case, Perú PROPN 1 nmod", ["Perú"]),
        ("do VERB 0 ROOT, a DET 2 det, favor NOUN 0 obj", ["a favor"]),
    ],
)
def test_noun_chunks_follow_ud_labels(nlp, parse, chunks):
    words, pos, heads, deps = zip(*map(str.split, parse.split(", ")), strict=True)
    doc = Doc(nlp.vocab, list(words), pos=list(pos), heads=list(map(int, heads)), deps=list(deps))
    assert [chunk.text for chunk in doc.noun_chunks] == chunks


def test_noun_chunks_refuse_a_cycle_of_heads(nlp):
    doc = Doc(nlp.vocab, ["a", "b", "c"], heads=[1, 0, 2], deps=["det", "nmod", "ROOT"])
    with pytest.raises(ValueError, match="form a cycle"):
        list(doc.noun_chunks)


def test_noun_chunks_neither_are_nor_start_with_a_contracted_preposition(nlp):
    (graph,) = parse_conllu("""\
1 Vio _ VERB _ _ 0 root _ _
2-3 al _ _ _ _ _ _ _ _
2 a _ ADP _ _ 3 case _ _
3 el _ PRON _ _ 1 obj _ _
4 frente _ NOUN _ _ 7 case _ _
5-6 al _ _ _ _ _ _ _ _
5 a _ ADP _ _ 4 fixed _ _
6 el _ DET _ _ 7 det _ _
7 mar _ NOUN _ _ 1 obl _ _
""")
    assert [chunk.text for chunk in doc_from_graphs(nlp.vocab, [graph]).noun_chunks] == ["mar"]


def test_given_lemmas_are_kept_and_lemmas_can_be_switched_off(nlp, pipeline):
    doc = nlp.make_doc("Ana bought and sold books in Lima.")
    doc[4].lemma_ = "tome"
    assert [token.lemma_ for token in nlp(doc)][3:5] == ["sell", "tome"]
    assert doc._.dep_graph.nodes[4].lemma == "tome"
    plain = spacy.load(pipeline, config={"components.dep_graph.lemmatize": False})
    assert not plain(TEXT).has_annotation("LEMMA")


@pytest.fixture(scope="module")
def users():
    """A user's pipeline, with an entity recogniser and a text classifier."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    nlp.add_pipe("textcat")
    gold = {"entities": [(0, 3, "PER"), (29, 33, "GPE")], "cats": {"trade": 1, "other": 0}}
    examples = [Example.from_dict(nlp.make_doc(TEXT), gold)]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(30):
        nlp.update(examples, sgd=optimizer)
    return nlp


@pytest.mark.parametrize("first", [True, False])
def test_beside_a_users_ner_and_classifier(nlp, pipeline, users, first, tmp_path):
    both = spacy.load(pipeline)
    for name in users.pipe_names:
        both.add_pipe(name, source=users, **{"first" if first else "last": True})
    both.to_disk(tmp_path)
    doc, alone = spacy.load(tmp_path)(TEXT), users(TEXT)
    assert [(e.text, e.label_) for e in doc.ents] == [("Ana", "PER"), ("Lima", "GPE")]
    assert doc.cats == pytest.approx(alone.cats, abs=0.05)
    assert doc._.conllu == nlp(TEXT)._.conllu


def test_ner_that_reads_static_vectors_and_listens_works_by_the_documented_steps(nlp, pipeline):
    spacy.util.fix_random_seed(0)
    source = spacy.blank("en")
    for word in TEXT.split():
        source.vocab.set_vector(word, np.random.rand(8))
    source.add_pipe("tok2vec", config={"model": {"pretrained_vectors": True}})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96, "upstream": "*"}
    source.add_pipe("ner", config={"model": {"tok2vec": listener}})
    examples = [Example.from_dict(source.make_doc(TEXT), {"entities": [(0, 3, "PER")]})]
    optimizer = source.initialize(lambda: examples)
    for _ in range(30):
        source.update(examples, sgd=optimizer)

    both = spacy.load(pipeline)
    source.replace_listeners("tok2vec", "ner", ["model.tok2vec"])
    both.vocab.vectors = source.vocab.vectors
    both.add_pipe("ner", source=source)
    assert [(e.text, e.label_) for e in both(TEXT).ents] == [("Ana", "PER")]
    assert both(TEXT)._.conllu == nlp(TEXT)._.conllu


def test_tagger_after_the_parser_gives_its_tags(pipeline):
    nlp = spacy.load(pipeline)
    example = Example.from_dict(nlp.make_doc("Ana left"), {"tags": ["NN", "NN"]})
    nlp.add_pipe("tagger").initialize(lambda: [example], nlp=nlp)
    assert [word.xpos for word in nlp("Ana left")._.dep_graph.nodes] == ["NN", "NN"]


def test_components_move_into_a_users_pipeline(nlp):
    theirs = spacy.blank("en")
    for name in nlp.pipe_names:
        theirs.add_pipe(name, source=nlp)
    assert theirs(TEXT)._.conllu == nlp(TEXT)._.conllu
    assert [c.text for c in theirs(TEXT).noun_chunks] == [c.text for c in nlp(TEXT).noun_chunks]


def test_analysis_names_just_what_each_component_sets(nlp):
    analysis = nlp.analyze_pipes()
    assert not any(analysis["problems"].values())
    attributes = {a: a.upper() for a in ("head", "dep", "pos", "lemma", "tag", "morph", "ent_iob")}
    attributes["is_sent_start"] = "SENT_START"
    for name, component in nlp.pipeline:
        # Each is tried without the segmenter, which would otherwise have set the boundaries.
        doc = nlp.make_doc(TEXT)
        doc = nlp.get_pipe("clbt_word_encoder")(doc) if name == "dep_graph" else doc
        before, tokens = {a: doc.to_array(key) for a, key in attributes.items()}, len(doc)
        component(doc)
        changed = {
            f"token.{a}" for a, k in attributes.items() if (doc.to_array(k) != before[a]).any()
        }
        claims = analysis["summary"][name]
        claimed = {a for a in claims["assigns"] if a.startswith("token.") and "._." not in a}
        assert changed == claimed
        assert claims["retokenizes"] == (len(doc) != tokens)


def test_networkx_has_every_arc_and_writes_graphml(nlp, gold, tmp_path):
    doc = doc_from_graphs(nlp.vocab, [gold["relative"], gold["parallel"], gold["gapping"]])
    graph = doc._.dep_graph.to_networkx()
    assert graph.number_of_edges() == len(doc._.dep_graph.arcs)
    assert [sorted(c) for c in networkx.simple_cycles(graph)] == [[(0, "10"), (0, "6")]]
    assert list(graph[1, "2"][1, "1"]) == ["nsubj", "obj"]
    assert graph.nodes[2, "5.1"] == {
        "form": "likes",
        "lemma": "like",
        "upos": "VERB",
        "misc": "CopyOf=2",
    }
    networkx.write_graphml(graph, tmp_path / "graph.xml")
    assert networkx.descendants(gold["gapping"].to_networkx(), "5.1") == {"4", "5", "6"}
    assert list(doc[5:6]._.dep_graph.to_networkx().edges) == [
        ((0, "4"), (0, "6"), "obj"),
        ((0, "10"), (0, "6"), "obl:in"),
    ]


def test_json_has_the_graph_and_its_place_in_the_text(spanish):
    doc = spanish("Ana left.\n\nVengo del mercado.")
    _, sentence = json.loads(json.dumps(doc._.dep_graph.to_json()))["sents"]
    assert sentence["ranges"] == [{"first": "2", "last": "3", "form": "del"}]
    assert [(n["form"], doc.text[n["start_char"] : n["end_char"]]) for n in sentence["nodes"]] == [
        *(("Vengo", "Vengo"), ("de", "del"), ("el", "del"), ("mercado", "mercado"), (".", "."))
    ]
    _, written = parse_conllu(doc._.conllu)
    assert [{**arc, "probability": None} for arc in sentence["arcs"]] == written.to_json()["arcs"]
    assert all(0 < arc["probability"] <= 1 for arc in sentence["arcs"])
