import pytest
import spacy
import tiny
import torch
from spacy.tokens import Doc

from spacy_clbt import format_conllu, read_conllu
from spacy_clbt.evaluation.scoring import Comparison
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.pipeline.training.corpus import make_example
from spacy_clbt.ud import Graph, Node, Range, parse_conllu

TRAIN, TEST = tiny.invented_treebank(300), tiny.invented_treebank(30, seed=1)
TEXT = " ".join(graph.text for graph in TEST)


def trained(lang, treebank):
    nlp = blank_pipeline(lang)
    nlp.initialize(lambda: [make_example(nlp, graph, False) for graph in treebank])
    return nlp


def words(doc):
    return [[word.form for word in graph.words] for graph in load_graphs(doc)]


def sentence(*tokens):
    """A token is a word, or a form followed by its words."""
    forms, ranges = [], []
    for form, *parts in (token.split() for token in tokens):
        ranges += [Range(len(forms) + 1, len(forms) + len(parts), form)] * bool(parts)
        forms += parts or [form]
    return Graph(tuple(Node(str(i), form) for i, form in enumerate(forms, 1)), tuple(ranges))


@pytest.fixture(scope="module")
def invented():
    return trained("xx", TRAIN)


def test_sentences_and_words_that_no_rule_knows_are_learned_and_stored(invented, tmp_path):
    expected = [[word.form for word in graph.words] for graph in TEST]
    assert len(words(blank_pipeline("xx")(TEXT))) == 1
    invented.to_disk(tmp_path)
    from_bytes = blank_pipeline("xx").from_bytes(invented.to_bytes())
    for nlp in (invented, spacy.load(tmp_path), from_bytes):
        assert words(nlp(TEXT)) == expected


def test_blank_lines_and_given_boundaries_overrule_the_tagger(invented):
    assert words(invented("Kola bina\n\ntoma mira")) == [["Kola", "bina"], ["toma", "mira"]]
    doc = Doc(invented.vocab, ["Kola", "bina", "Toma", "mira", "bora", "kina", "Tala", "mona"])
    doc[2].is_sent_start, doc[3].is_sent_start = False, True
    assert [sent.start for sent in invented(doc).sents] == [0, 3, 6]


def test_learning_neither_reads_nor_moves_the_global_seed(invented):
    torch.manual_seed(123)
    before = torch.get_rng_state()
    segmenter = blank_pipeline("xx").get_pipe("clbt_segmenter")
    segmenter.learn_sentences((graph.text for graph in TRAIN), invented)
    assert torch.equal(torch.get_rng_state(), before)
    assert torch.equal(segmenter.tagger.spellings, invented.pipeline[0][1].tagger.spellings)


def test_proclitics_are_learned():
    nouns = ["kitab", "bayt", "qalam", "madina", "rajul", "shams"]
    nlp = trained("xx", [sentence(f"wa{n} wa {n}", n, "walad") for n in nouns])
    assert words(nlp("wanahr walad nahr")) == [["wa", "nahr", "walad", "nahr"]]


def test_treebank_overrules_the_languages_rules_by_context():
    treebank = [sentence("vi", "al", "qaeda"), sentence("voy", "al a el", "mar")] * 5
    nlp = trained("es", treebank)
    assert words(nlp("vi al qaeda y voy al mar a quedarme")) == [
        ["vi", "al", "qaeda", "y", "voy", "a", "el", "mar", "a", "quedar", "me"]
    ]


def test_transfer_learns_sentences_from_the_parallel_text(clbt, pipeline, tmp_path):
    (source := tmp_path / "en.txt").write_text("".join(f"{g.text.lower()}\n" for g in TRAIN))
    (target := tmp_path / "xx.txt").write_text("".join(f"{g.text} pal\n" for g in TRAIN))
    (rules := tmp_path / "words.toml").write_text('contractions.pal = ["pa", "el"]')
    texts = ["--source-text", source, "--target-text", target, "--words", rules]
    assert clbt("transfer", pipeline, "--lang", "qq", *texts, "-o", tmp_path / "qq").error is None
    doc = spacy.load(tmp_path / "qq")("Kola bina tora pal Tomos mira bala pal")
    assert words(doc) == [
        ["Kola", "bina", "tora", "pa", "el"],
        ["Tomos", "mira", "bala", "pa", "el"],
    ]
    assert [token.lemma_ for token in doc] == [""] * 8


def test_alignment_counts_the_same_words(clbt, encoder, tmp_path):
    (source := tmp_path / "en.txt").write_text("repite se lo pa el\n")
    (target := tmp_path / "es.txt").write_text("Repíteselo pal\n")
    (rules := tmp_path / "words.toml").write_text('contractions.pal = ["pa", "el"]')
    links = clbt("align", source, target, "--lang", "es", "--encoder", encoder, "--words", rules)
    assert links.out == "0-0 1-1 2-2 3-3 4-4\n"


def test_adapt_learns_a_new_languages_segmentation(clbt, pipeline, tmp_path):
    (treebank := tmp_path / "qq.conllu").write_text("".join(map(format_conllu, TRAIN)))
    (text := tmp_path / "qq.txt").write_text(TEXT)
    clbt("adapt", pipeline, treebank, "--lang", "qq", "--epochs", 0.1, "-o", tmp_path / "qq")
    scores = Comparison(TEST, parse_conllu(clbt("parse", tmp_path / "qq", text).out)).scores()
    assert scores["Words"].f1 == scores["Sentences"].f1 == 1


@pytest.mark.parametrize(
    ("lang", "folder", "least"),
    [
        ("es", "UD_Spanish-GSD/r2.16", 0.997),
        ("de", "UD_German-GSD/r2.16", 0.997),
        ("fr", "UD_French-GSD/r2.16", 0.994),
        ("it", "UD_Italian-ISDT/r2.16", 0.996),
        ("en", "UD_English-EWT/r2.16", 0.99),
        ("ta", "UD_Tamil-TTB/r2.7", 0.95),
    ],
)
def test_words_of_real_development_sets(mirror, lang, folder, least):
    folder = mirror / "UniversalDependencies" / folder
    gold, nlp = list(read_conllu(next(folder.glob("*-dev.conllu")))), blank_pipeline(lang)
    if lang == "ta":
        nlp.get_pipe("clbt_segmenter").splitter.learn(
            read_conllu(folder / "ta_ttb-ud-train.conllu")
        )
    found = (found for graph in gold for found in load_graphs(nlp(graph.text)))
    assert Comparison(gold, found).scores()["Words"].f1 > least
