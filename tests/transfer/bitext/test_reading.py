"""Each form of parallel text gives the pairs that were written into it."""

import bz2
import csv
import gzip
import io
import lzma
import os
import tracemalloc
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_clbt import ClbtError
from spacy_clbt.transfer.bitext import Languages
from spacy_clbt.transfer.bitext.checked import Bitext
from spacy_clbt.transfer.bitext.tmx import read_tmx

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

EN_ES = Languages("en", "es")
PAIRS = [("The dog barks.", "El perro ladra."), ('Say "no", Ana.', "Di «no», niña.")]
SAVED = st.tuples(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(
        [bytes, gzip.compress, bz2.compress, lambda data: lzma.compress(data, preset=0)]
    ),
)


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bitext")

    def write(text, saved=("utf-8", "\n", bytes), name="pairs"):
        encoding, newline, compress = saved
        (folder / name).write_bytes(compress(text.replace("\n", newline).encode(encoding)))
        return folder / name

    return write


def read(parallel, languages=EN_ES, **options):
    return list(Bitext(parallel, languages, **options))


def pairs_of(characters):
    """Each side has a word of its own, and any of these characters around it."""
    noise = st.text("ñ中 \u2028\x85,;'<&" + characters, max_size=4)
    sides = (st.tuples(noise, st.just(word), noise).map("".join) for word in ("Dog", "Perro"))
    return st.lists(st.tuples(*sides), min_size=1, max_size=6)


def tidy(pairs):
    return [tuple(" ".join(side.split()) for side in pair) for pair in pairs]


def lines(rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in rows)


def tmx(*units, head=""):
    variants = (
        "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit.items())
        for unit in units
    )
    body = "".join(f"<tu>{unit}</tu>\n" for unit in variants)
    return f'{head}<tmx version="1.4"><header srclang="en"/><body>\n{body}</body></tmx>'


@settings(max_examples=30)
@given(pairs_of('"\t\r|'), SAVED, SAVED)
def test_two_files(write, pairs, first, second):
    source = write(lines(pair[:1] for pair in pairs), first, "en")
    target = write(lines(pair[1:] for pair in pairs) + "\n", second, "es")
    assert read((source, target)) == tidy(pairs)


@settings(max_examples=30)
@given(pairs_of('"\t\r'), SAVED)
def test_bars(write, pairs, saved):
    assert read(write(lines(pairs, " ||| "), saved)) == tidy(pairs)


@settings(max_examples=30)
@given(pairs_of('""\r'), SAVED, st.integers(0, 6))
def test_plain_tsv_keeps_its_quotes(write, pairs, saved, place):
    pairs.insert(place, PAIRS[1])
    assert read(write(lines(pairs), saved)) == tidy(pairs)


@settings(max_examples=30)
@given(pairs_of('""\n'), SAVED, st.permutations(range(4)), st.booleans())
def test_tsv_of_a_spreadsheet(write, pairs, saved, order, quotes_all):
    rows = [("English", "es-MX", "Id", "Notes"), *((*pair, "7", "to check") for pair in pairs)]
    quoting = csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL
    writer = csv.writer(text := io.StringIO(), "excel-tab", lineterminator="\n", quoting=quoting)
    writer.writerows([row[i] for i in order] for row in rows)
    assert read(write(text.getvalue(), saved)) == tidy(pairs)


@settings(max_examples=30)
@given(pairs_of('"\n\t>'), SAVED, st.permutations(["EN-us", "spa", "fr"]))
def test_tmx(write, pairs, saved, tags):
    body = ElementTree.SubElement(root := ElementTree.Element("tmx"), "body")
    for source, target in pairs:
        unit, texts = ElementTree.SubElement(body, "tu"), {"EN-us": source, "spa": target}
        for tag in tags:
            variant = ElementTree.SubElement(unit, "tuv", {"xml:lang": tag})
            ElementTree.SubElement(variant, "note").text = "A note"
            ElementTree.SubElement(variant, "seg").text = texts.get(tag, "Chien")
    text = '<?xml version="1.0" encoding="UTF-16"?>\n' + ElementTree.tostring(root, "unicode")
    assert read(write(text, saved)) == tidy(pairs)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.sampled_from([*'\t\t\n\n\r" ', "|||", "en", "es", "A b", "1", "<tmx>", "<tu>"])))
def test_any_text_is_read_or_refused_with_its_name(write, parts):
    try:
        bitext = Bitext(write("".join(parts)), EN_ES)
    except ClbtError as error:
        assert "pairs" in str(error)
    else:
        assert bitext.usable <= len(list(bitext)) == bitext.pairs


@pytest.mark.parametrize(
    "rows",
    [
        [('"We go on.', "«Seguimos."), ('And stop."', "Y paramos».")],
        [("We go on.", '"Seguimos.'), ("And stop.", 'Y paramos."')],
        [('"We go on.', 'Seguimos."')],
        [("Translation", "Traducción"), *PAIRS],
        [*PAIRS, ("Source", "Fuente"), ("", "Nada."), *PAIRS],
    ],
)
def test_rows_that_only_look_quoted_or_like_a_header(write, rows):
    assert read(write(lines(rows))) == rows


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "12\t{0}\t34\t{1}"),
        ("", "1.07\t{0}\t{1}\t0-0 1-1"),
        ("", "doc-a\thttps://example.org/a\ten\t{0}\tes\t{1}"),
        ("", "{0}\t{1}\t\t"),
        ("Target text\tSource text\n", "{1}\t{0}"),
        ("text\ttranslation\n", "{0}\t{1}"),
        ("id\tCastellano\tEnglish\n", "1\t{1}\t{0}"),
        ("source\tsentence_spa_Latn\tfr\ttext_en\n", "The news\t{1}\tUn chien.\t{0}"),
        ("My corpus\t\nMade on\t1 May\n\t\nSpanish (Spain)\tEnglish\n", "{1}\t{0}"),
        ("es ||| en\n", "{1} ||| {0} ||| 0-0"),
    ],
)
def test_columns_are_found(write, header, row):
    text = header + "".join(row.format(*pair) + "\n" for pair in PAIRS)
    assert read(write(text + "\t\n\n")) == PAIRS


def test_doubtful_columns_and_rows_are_named(write):
    with pytest.warns(UserWarning, match="Column 1 is read as the source, and column 2 as"):
        assert read(write(lines((*pair, "CC-BY, by Ana") for pair in PAIRS))) == PAIRS
    with pytest.warns(UserWarning, match="the row that starts 'A stray' has more than"):
        rows = [*PAIRS, ("A stray", "tab.", "Un tabulador."), ("Alone.",), (), *PAIRS]
        assert read(write(lines(rows))) == [*PAIRS, ("", ""), ("Alone.", ""), ("", ""), *PAIRS]
    assert (
        read(write(lines([*PAIRS * 9, *[(*PAIRS[0], "a note")] * 2]))) == PAIRS * 9 + [PAIRS[0]] * 2
    )


def test_tmx_gives_the_nearest_region_and_no_formatting_codes(write):
    marked = (
        '<bpt i="1">&lt;a title="<sub>Tip</sub>"&gt;</bpt>The<ept i="1">&lt;/a&gt;</ept> '
        "<hi>bus</hi><ph>&lt;br/&gt;</ph>&amp;&nbsp;<![CDATA[<me>]]>"
    )
    units = [{"pt-PT": "autocarro", "en-GB": marked, "pt-BR": "ônibus"}, {"en": "a", "gl": "b"}]
    path = write(tmx(*units, head='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'))
    assert read(path, Languages("en", "pt-BR")) == [("The bus & <me>", "ônibus"), ("a", "")]
    assert read(path, Languages("pt_pt", "pt-BR")) == [("autocarro", "ônibus"), ("", "")]
    assert read(path, Languages("glg", "eng")) == [("", "The bus & <me>"), ("b", "a")]


def test_tmx_is_read_in_the_encoding_that_it_declares(write):
    text = tmx({"en": "girl", "es": "niña"}, head='<?xml version="1.0" encoding="ISO-8859-1"?>')
    assert read(write(text.replace("xml:lang", "lang"), ("latin-1", "", bytes))) == [
        ("girl", "niña")
    ]


def test_other_encoding_is_asked_for_and_then_read(write):
    path = write("girl\tniña\n", ("cp1252", "\r\n", bytes))
    with pytest.raises(ClbtError, match=r"line 1: .*--encoding"):
        read(path)
    assert read(path, encoding="cp1252") == [("girl", "niña")]


def test_tmx_opens_no_other_file(write):
    write("leaked", name="other.txt")
    dtd = write('<!ENTITY x "leaked">', name="other.dtd")
    for declaration, message in [
        (f'[<!ENTITY x SYSTEM "{dtd.with_suffix(".txt").as_uri()}">]', "declares the entity 'x'"),
        ('[<!ENTITY y "yy"><!ENTITY x "&y;&y;">]', "declares the entity 'y'"),
        (f'SYSTEM "{dtd.as_uri()}"', "line 2: the entity &x; is unknown"),
    ]:
        with pytest.raises(ClbtError, match=message):
            read(write(tmx({"en": "a", "es": "&x;"}, head=f"<!DOCTYPE tmx {declaration}>")))


def test_tmx_on_one_line_is_streamed(write):
    path = write(tmx(*[{"en": "a" * 2000, "es": "b" * 2000}] * 1500).replace("\n", ""))
    tracemalloc.start()
    count = sum(1 for _ in read_tmx(path, EN_ES, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1500
    assert peak < path.stat().st_size / 4


REFUSED = {
    "no tab or": "One, two\nThree, four\n",
    "no column of es sentences": "1\tThe dog.\n2\tThe cat.\n",
    "Name the two in a header row, as en and es": "en\tfr\nThe dog.\tLe chien.\n",
    "target language, es. Its xml:lang values are 'en', 'gl'": tmx({"en": "a", "gl": "b"}),
    "line 2: this is not well-formed XML: not well-formed": tmx({"en": "R & D", "es": "b"}),
    "the file is cut off": tmx({"en": "a", "es": "b"})[:-9],
    "<xliff>, not TMX": '<?xml version="1.0"?><xliff/>',
    "unit is over the limit of 1,000,000": tmx({"en": "a" * 1_200_000}),
    "over the limit": tmx(head=f"<!-- {' ' * 1_200_000} -->"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_file_is_refused(write, message):
    with pytest.raises(ClbtError, match=message):
        read(write(REFUSED[message]))


def test_pipe_and_tmx_as_one_side_are_refused(write, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for parallel in (tmp_path / "pipe", "-", (write("a"), tmp_path / "pipe")):
        with pytest.raises(ClbtError, match="cannot be a pipe"):
            read(parallel)
    with pytest.raises(ClbtError, match="Give TMX alone"):
        read((write(tmx()), write("a", name="es")))


@pytest.mark.parametrize("bad", ["no", {"en": "a", "es": "b"}, ("a", None), ["a", "b", "c"]])
def test_pairs_in_memory_are_checked(bad):
    assert read(iter([["a\nb", "n\u0303"], *PAIRS])) == [("a b", "ñ"), *PAIRS]
    with pytest.raises(ClbtError, match=r"Pair 2 of the parallel text is .*, not a sentence"):
        read([PAIRS[0], bad])


@pytest.mark.parametrize("header", ["English\tFrench", "en\tfr", "English\tFrançais", "German\tfr"])
def test_column_in_another_language_is_refused(write, header):
    with pytest.raises(ClbtError, match="no column of es sentences"):
        read(write("".join(f"{row}\n" for row in [header, *map("\t".join, PAIRS)])))


def test_language_that_spacy_lacks_is_found_by_its_name(write):
    rows = ["Maltese\tEnglish", *(f"{target}\t{source}" for source, target in PAIRS)]
    assert read(write("\n".join(rows)), Languages("en", "mt")) == PAIRS


@pytest.mark.parametrize("quote", ["", '"'])
def test_table_from_r_has_row_names_under_no_header(write, quote):
    rows = [("es", "en"), *((str(i), es, en) for i, (en, es) in enumerate(PAIRS, 1))]
    cells = ([quote + c.replace('"', '\\"' if quote else '"') + quote for c in row] for row in rows)
    assert read(write("".join("\t".join(row) + "\n" for row in cells))) == PAIRS
