import pytest
from spacy.tokens import Doc

from spacy_clbt.pipeline.blank import blank_pipeline as segmenter
from spacy_clbt.pipeline.doc.storage import load_graphs


@pytest.mark.parametrize(
    "sentences",
    [
        ["Llueve. ", "¿Sales? ", "«No.» ", "Bien"],
        ["Dijo: « Voy. » ", "Y fue. ", "»Nunca«"],
        ["Título\n\n", "sin punto\nni fin"],
        ["Vio al Sr. Gil... y se fue."],
    ],
)
def test_sentences(sentences):
    assert [sent.text_with_ws for sent in segmenter("es")("".join(sentences)).sents] == sentences


def test_given_tokens_and_boundaries_are_kept(nlp):
    doc = Doc(nlp.vocab, ["New York", ".", "Ana", "left"], sent_starts=[True, False, False, True])
    assert [[w.form for w in graph.words] for graph in load_graphs(nlp(doc))] == [
        ["New York", ".", "Ana"],
        ["left"],
    ]


def test_long_given_sentence_is_not_cut():
    nlp = segmenter("es")
    assert (
        len(load_graphs(nlp(Doc(nlp.vocab, ["y"] * 600, sent_starts=[True] + [False] * 599)))) == 1
    )


def test_endless_text_is_cut_with_one_warning():
    with pytest.warns(UserWarning, match="more than 500 tokens") as caught:
        doc = segmenter("es")("y luego vino " * 5000)
    assert len(caught) == 1
    assert {len(sent) for sent in doc.sents} == {500}


@pytest.mark.parametrize(
    ("lang", "text", "words", "ranges"),
    [
        (
            "es",
            "Del río al DEL MAR",
            "De el río a el DE EL MAR",
            [(1, 2, "Del"), (4, 5, "al"), (6, 7, "DEL")],
        ),
        ("es", "Del Río vi a Al Gore", "De el Río vi a Al Gore", [(1, 2, "Del")]),
        ("en", "I don't, Al's 's", "I do n't , Al 's 's", [(2, 3, "don't"), (5, 6, "Al's")]),
    ],
)
def test_multiword_tokens(lang, text, words, ranges):
    (graph,) = load_graphs(segmenter(lang)(text))
    assert [word.form for word in graph.words] == words.split()
    assert [span[:3] for span in graph.ranges] == ranges
    assert graph.text == text


def test_spacing_is_kept_in_misc():
    (graph,) = load_graphs(segmenter("es")("\ta,  b\xa0c\r\nd e"))
    assert [word.misc for word in graph.words] == [
        r"SpaceAfter=No|SpacesBefore=\t",
        *(rf"SpacesAfter={spaces}" for spaces in (r"\s\s", r"\u00A0", r"\r\n")),
        *(None, None),
    ]


def test_error_handler_loses_only_the_doc_at_fault():
    nlp, lost = segmenter("en"), []
    bad = nlp("From a later release.")
    ((key, record),) = bad.user_data.items()
    bad.user_data[key] = record | {"format": 9}
    nlp.set_error_handler(lambda name, component, docs, error: lost.extend(docs))
    assert [doc.text for doc in nlp.pipe(["One.", bad, "Two."])] == ["One.", "Two."]
    assert lost == [bad]
