"""The shipped segmenter, on the real XLM-R. `‖` is a sentence boundary."""

import pickle
import unicodedata
from functools import cache

import pytest
import spacy
import tiny
from hypothesis import given
from hypothesis import strategies as st
from oracles import official_counts
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc

from benchmarks.segmentation import with_flat_tree
from spacy_clbt import format_conllu, read_conllu
from spacy_clbt.core import boundaries as finder
from spacy_clbt.pipeline.blank import blank_pipeline, word_splitter
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.pipeline.shipped.segmenting import (
    counting_pipeline,
    learned_pipeline,
    pipeline_like,
)
from spacy_clbt.pipeline.tokenizer import WHITESPACE_TOKENIZER
from spacy_clbt.pretrained.segmenter import SHIPPED_SEGMENTER, SMALL_SEGMENTER
from spacy_clbt.training import segmenter_adaptation as adaptation
from spacy_clbt.ud import parse_conllu

shared = cache(learned_pipeline)


def split(doc):
    return " ‖ ".join(" ".join(word.form for word in graph.words) for graph in load_graphs(doc))


def test_it_is_small():
    for folder in (SHIPPED_SEGMENTER, SMALL_SEGMENTER):
        assert sum(path.stat().st_size for path in folder.iterdir()) < 4e6


@pytest.mark.parametrize(
    ("lang", "marked"),
    [
        (
            "en",
            "Moreno et al. [2011] measured the flow. ‖"
            "Their totals appear in Fig. 3 and Eq. 7 of the report.",
        ),
        ("en", "Okafor et al. (2019) disagree. ‖See Sec. 4 and pp. 12 to 19 for their data."),
        ("en", "Smith et al. [2011] show this in Fig. 3. ‖We don't agree."),
        ("en", "I'M SURE YOU CAN'T PARK HERE."),
        ("en", "Opening hours\n‖We are open every day but Monday.\n‖- Bring a pen.\n‖- Be early."),
        (
            "en",
            "The committee met on a wet afternoon in\nLondon and agreed on a plan for the\nyear.",
        ),
        (
            "es",
            "La Sra. Vega citó el art. 14 y la pág. 32. ‖Después viajó a EE. UU. con el Dr. Soler.",
        ),
        ("es", "Siga estos pasos.\n‖1. Abra la válvula.\n‖2. Espere la señal."),
        ("es", "—¿Vienes hoy? —preguntó Ana—. ‖Ya es tarde."),
        ("es", "—¡Basta!—dijo la madre.‖—Vete a dormir."),
        ("el", "Πού πας; ‖Πάω στο σπίτι."),
        ("zh", "我昨天看了《你好！世界》这本书。‖它很有意思。"),
        ("en", "We fell back on plan B. ‖Nobody liked it."),
        ("es", "Esperamos un rato… ‖Nadie vino."),
        ("de", "Am 3. Mai kam Dr. Weber z. B. zu spät. ‖Niemand wunderte sich."),
        ("hi", "किताब मेज़ पर है। ‖बच्चा खेल रहा है।"),
        ("ur", "کتاب میز پر ہے۔ ‖جس کی تلاش تھی وہ مل گئی۔"),
        ("am", "ልጁ መጽሐፍ ያነባል። ‖እናቱ ቡና ታፈላለች።"),
    ],
)
def test_sentences(lang, marked):
    doc = shared(lang)(marked.replace("‖", ""))
    assert [sent.text.strip() for sent in doc.sents] == [s.strip() for s in marked.split("‖")]
    assert not any(" " in word.form for graph in load_graphs(doc) for word in graph.words)


@pytest.mark.parametrize(
    ("lang", "text", "words"),
    [
        (
            "es",
            "El faro se construyó en piedra.[2] Hoy alberga un museo.",
            "El faro se construyó en piedra . [ 2 ] ‖ Hoy alberga un museo .",
        ),
        (
            "en",
            "The tower was built of stone.[14] Today it holds a museum.",
            "The tower was built of stone . [ 14 ] ‖ Today it holds a museum .",
        ),
        (
            "es",
            "—No tengo prisa,—contestó la viajera,—el tren sale mañana.",
            "— No tengo prisa , — contestó la viajera , — el tren sale mañana .",
        ),
        (
            "en",
            "The firm spends little on R&D. Its rivals spend more.",
            "The firm spends little on R&D . ‖ Its rivals spend more .",
        ),
        ("en", "Lets are rare. Were they ill?", "Lets are rare . ‖ Were they ill ?"),
        ("en", "The govern-\nment approved it.", "The government approved it ."),
        ("en", "It is a well-\nknown fact.", "It is a well - known fact ."),
        (
            "en",
            "I don't know, see https://a.example/x-y.",
            "I do n't know , see https://a.example/x-y .",
        ),
        (
            "en",
            "See https://a.example/Mercury_(planet) now.",
            "See https://a.example/Mercury_(planet) now .",
        ),
        ("en", "It is here (https://a.example/x).", "It is here ( https://a.example/x ) ."),
        ("es", "Sentaos y hazlos pasar.", "Sentad os y haz los pasar ."),
        ("es", "Vestíos y mirad los correos.", "Vestid os y mirad los correos ."),
        ("es", "Vengo del mercado. Repíteselo.", "Vengo de el mercado . ‖ Repite se lo ."),
        ("pt", "O livro está na mesa do professor.", "O livro está em a mesa de o professor ."),
        (
            "fr",
            "Il parle des élèves et mange des pommes.",
            "Il parle de les élèves et mange des pommes .",
        ),
        ("mt", "Il-kelb ta' Ġanni jiġri fil-ġnien.", "Il- kelb ta' Ġanni jiġri fil- ġnien ."),
        ("he", "הילד ישב בבית.", "ה ילד ישב ב בית ."),
        ("hy", "Գիրքը սեղանին է։ Երեխան խաղում է։", "Գիրքը սեղանին է ։ ‖ Երեխան խաղում է ։"),
        ("zh", "我们的老师在北京工作。", "我们 的 老师 在 北京 工作 。"),
        ("ja", "私は学校で本を読む。", "私 は 学校 で 本 を 読む 。"),
        ("th", "ฉันอ่านหนังสือที่บ้าน", "ฉัน อ่าน หนังสือ ที่ บ้าน"),
    ],
)
def test_words(lang, text, words):
    assert split(shared(lang)(text)) == words


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("zh", "自从2004年提出了构想，企\n业界陆续捐款。"),
        ("zh", "自从2004年提出了构想，\r\n企业界陆续捐款。"),
        ("zh", "我们的老\n师在北京工作。"),
        ("ja", "雨が降ったので、私は学校で\n本を読む。"),
    ],
)
def test_line_break_in_a_script_with_no_spaces_changes_nothing(lang, text):
    assert split(shared(lang)(text)) == split(shared(lang)("".join(text.split())))


def test_heading_in_a_script_with_no_spaces_is_a_sentence():
    doc = shared("zh")("公司简介\n我们的老师在北京工作。")
    assert [sent.text.strip() for sent in doc.sents] == ["公司简介", "我们的老师在北京工作。"]


@pytest.mark.parametrize(
    ("lang", "term"),
    [("en", term) for term in ("Wal-Mart", "F-16", "No. 1", "Washington D.C.", "Enron Corp.")]
    + [("es", term) for term in ("EE. UU.", "Castilla-La Mancha", "Repsol S.A.")],
)
def test_phrase_matcher_finds_a_term_anywhere_in_a_sentence(lang, term):
    frames = {
        "en": ["{} is in the news.", "We read of {} in the paper.", "They like {}", "({})"],
        "es": ["{} sale en la prensa.", "Habló de {} con Ana.", "Habló de {}", "De {}, nada."],
    }
    nlp = shared(lang)
    (matcher := PhraseMatcher(nlp.vocab)).add("term", [nlp.make_doc(term)])
    for doc in nlp.pipe(frame.format(term) for frame in frames[lang]):
        assert [span.text for span in matcher(doc, as_spans=True)] == [term]


@pytest.mark.parametrize("text", ["Hello.", "Thanks Ana.", "I said no.", "It is cheap to wash."])
def test_short_sentence_is_no_term(text):
    assert shared("en")(text)[-1].text == "."


def test_explanation_has_the_tokens_that_the_network_gives():
    nlp = learned_pipeline("en")
    nlp.tokenizer.add_special_case("lemme", [{"ORTH": "lem"}, {"ORTH": "me"}])
    assert nlp.tokenizer.explain("Now lemme  go.") == [
        *[("NETWORK", "Now"), ("SPECIAL-1", "lem"), ("SPECIAL-2", "me")],
        *[("NETWORK", "go"), ("NETWORK", ".")],
    ]


def test_script_that_no_treebank_taught_gets_a_guess_and_a_warning():
    with pytest.warns(UserWarning, match="its words are a guess"):
        assert split(shared("km")("ខ្ញុំញ៉ាំបាយ។")) == "ខ្ញុំ ញ៉ាំ បាយ ។"


def test_damaged_text_gets_one_warning_with_the_place():
    with pytest.warns(UserWarning, match=r"U\+FFFD at character 4, in 'El a\ufffdo") as caught:
        list(shared("es").pipe(["Hola.", "El a\ufffdo pas\ufffd.", "Ma\ufffdana."], batch_size=1))
    assert len(caught) == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.text(st.characters(codec="utf-8") | st.sampled_from(" \n\r.-a书ก\u0301\u200b"), max_size=60),
    st.sampled_from(["en", "es", "he", "vi"]),
)
def test_tokens_spell_any_text_and_none_is_lost(text, lang):
    doc = shared(lang)(text)
    assert doc.text == text
    written = [token for token in doc if not token.is_space]
    assert bool(written) == bool(load_graphs(doc))
    assert all(token.text == token.text.strip() for token in written)


def test_decomposed_accents_are_split_as_composed_ones():
    text = "El árbol está aquí. Él pasó por allí, ¿no? Sí."
    composed, decomposed = map(shared("es"), (text, unicodedata.normalize("NFD", text)))
    assert unicodedata.normalize("NFC", split(decomposed)) == split(composed)


@pytest.mark.filterwarnings("ignore:A sentence of more")
@pytest.mark.parametrize("run", ["😂", "=", "(", "\u0301\u0323"])
def test_long_run_is_read_in_blocks(run, monkeypatch):
    sizes, read = [], finder.read_positions
    monkeypatch.setattr(
        finder, "read_positions", lambda *a: sizes.append(len("".join(a[0].forms))) or read(*a)
    )
    assert shared("en")(text := "a" + run * 20_000).text == text
    assert max(sizes) < 5000
    assert sum(sizes) < 1.2 * len(text)


def test_users_tokens_boundaries_and_special_cases_are_kept():
    nlp = learned_pipeline("en")
    words = ["New York", "is", "big.", "It", "never", "sleeps", "."]
    doc = nlp(Doc(nlp.vocab, words, sent_starts=[True, None, True, False, None, None, None]))
    assert split(doc) == "New York is ‖ big. It never sleeps ."
    nlp.tokenizer.add_special_case("lemme", [{"ORTH": "lem", "NORM": "let"}, {"ORTH": "me"}])
    assert [token.norm_ for token in nlp("Now lemme go.")] == ["now", "let", "me", "go", "."]


def test_named_tokenizer_gives_the_tokens_and_the_network_the_sentences():
    nlp = learned_pipeline("es", WHITESPACE_TOKENIZER)
    assert split(nlp("Llueve mucho, dice. Nadie sale.")) == "Llueve mucho, dice. ‖ Nadie sale."


def test_it_splits_alike_when_stored_pickled_or_in_workers(tmp_path):
    nlp, texts = shared("en"), ["I can't go. Dr. Lee won't either.", "It's R&D. Fine."]
    expected = list(map(split, nlp.pipe(texts)))
    nlp.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert list(map(split, copy.pipe(texts))) == expected
    assert list(map(split, nlp.pipe(texts, n_process=2, batch_size=1))) == expected


def test_new_language_is_split_as_its_source_is_and_links_count_by_rules():
    text = "他在北京工作。"
    assert split(pipeline_like(shared("en"), "zh")(text)) == "他 在 北京 工作 。"
    assert split(pipeline_like(blank_pipeline("en"), "zh")(text)) == " ".join(text)
    assert word_splitter(counting_pipeline("zh"), False)(text) == ["他", "在", "北京", "工作", "。"]
    assert not counting_pipeline("es").get_pipe("clbt_segmenter").finder


def test_lines_teach_abbreviations(monkeypatch):
    monkeypatch.setattr(adaptation, "_LINES_STEPS", 2)
    nlp, text = learned_pipeline("es"), "Ayer vino el Mtro. Pardo con su hija."
    lines = (tiny.SAMPLE / "es.txt").read_text(encoding="utf-8").splitlines()
    segmenter = nlp.get_pipe("clbt_segmenter")
    segmenter.learn_sentences([*lines, "Llegó el Mtro. Ruiz.", "Habló el Mtro. Soler."], nlp)
    assert "Mtro." in segmenter.finder.orthography.abbreviations
    assert len(list(nlp(text).sents)) == 1
    assert "Mtro." not in shared("es").get_pipe("clbt_segmenter").finder.orthography.abbreviations


def test_treebank_teaches_a_script_with_no_spaces():
    words = ["ខ្ញុំញ៉ាំ", "បា", "យ", "។"]
    rows = (
        f"{i}\t{w}\t_\tX\t_\t_\t{i - 1}\tdep\t_\tSpaceAfter=No\n" for i, w in enumerate(words, 1)
    )
    nlp = learned_pipeline("km")
    nlp.get_pipe("clbt_segmenter").adapt(list(parse_conllu("".join(rows))) * 400, nlp)
    assert split(nlp("".join(words))) == " ".join(words)


@pytest.mark.parametrize(("lang", "name"), [("es", "Spanish-GSD"), ("pl", "Polish-*")])
def test_accuracy_on_real_text(mirror, lang, name):
    path = next(mirror.glob(f"*/UD_{name}/r2.16/*-dev.conllu"))
    gold = list(read_conllu(path))[:100]
    found = load_graphs(shared(lang)(" ".join(graph.metadata["text"] for graph in gold)))
    texts = ("".join(format_conllu(with_flat_tree(g)) for g in gs) for gs in (gold, found))
    counts = official_counts(*texts)
    assert counts["Words"][0] > 0.97 * counts["Words"][1]
    assert counts["Sentences"][0] > 0.85 * counts["Sentences"][1]
