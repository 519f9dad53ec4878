"""Names on a Doc, from a tiny parser that has learned two."""

import pytest
import spacy
from spacy.training import Example

import spacy_clbt
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs
from spacy_clbt.render.drawing import draw
from spacy_clbt.ud import Analysis

TEXT = "Ana likes tea"


@pytest.fixture(scope="module")
def marked():
    def named(tags):
        columns = {"upos": ["PROPN", "VERB", "NOUN"], "deprel": ["nsubj", "root", "obj"]}
        return Analysis.of_words(TEXT.split(), head=[2, 0, 2], misc=tags, **columns).to_graph()

    return named(["NE=B-PER", None, "NE=B-ORG"])


@pytest.fixture(scope="module")
def folder(pipeline, marked, gold, tmp_path_factory):
    with pytest.warns(UserWarning, match="licence"):
        nlp = spacy_clbt.adapt_pipeline(pipeline, [marked] * 600, epochs=10)
    nlp.to_disk(path := tmp_path_factory.mktemp("names"))
    return path


def labelled(spans):
    return [(span.text, span.label_) for span in spans]


def test_names_are_spans_entities_and_in_the_files(folder):
    doc = spacy.load(folder)(TEXT)
    assert labelled(doc.spans["names"]) == labelled(doc.ents) == [("Ana", "PER"), ("tea", "ORG")]
    assert "\tNE=B-PER\n" in doc._.conllu
    assert draw(doc._.dep_graph.sents[0]).count('class="name"') == 2


@pytest.mark.parametrize("place", [{"first": True}, {"last": True}])
def test_users_ruler_gives_what_it_gives_alone(folder, place):
    nlp = spacy.load(folder)
    nlp.add_pipe("entity_ruler", **place).add_patterns([{"label": "TASTE", "pattern": "likes tea"}])
    doc = nlp(TEXT)
    assert (labelled(doc.ents), len(doc.spans["names"])) == ([("likes tea", "TASTE")], 2)


def test_evaluation_counts_a_sentence_with_no_names(folder, marked):
    nlp, bare = spacy.load(folder), Analysis.of(marked).but(misc=[None] * 3).to_graph()
    examples = [
        Example(nlp.make_doc(TEXT), doc_from_graphs(nlp.vocab, [g])) for g in (marked, bare)
    ]
    scores = nlp.evaluate(examples)
    assert (scores["ents_p"], scores["ents_r"]) == (0.5, 1.0)
