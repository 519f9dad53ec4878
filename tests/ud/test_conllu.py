import gzip
import re
from itertools import chain, count, repeat
from pathlib import Path

import conllu
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_valid
from tiny import TREEBANK

from spacy_clbt import ClbtError, format_conllu, read_conllu
from spacy_clbt.ud import parse_conllu
from spacy_clbt.ud.conllu import MAX_WORDS, format_treebank, is_conllu, sentence_blocks
from spacy_clbt.ud.conllu_plus import Headers
from spacy_clbt.ud.numbering import Numbering, Unnumbered, format_valid_conllu

CLEAN = TREEBANK.read_text(encoding="utf-8")
ODD = """\
#no space, no value
0.1\t_\t_\t_\t_\t_\t_\t_\t0:root\t_
1-2\tab\t_\t_\t_\tTypo=Yes\t_\t_\t_\tSpaceAfter=No
1\t#\t_\tX\t_\t_\t0\troot\t0.1:nsubj|0.1:obj\t_
1.1\te\t_\t_\t_\t_\t_\t_\t1:conj\t_
2\t_\t_\tX\t_\t_\t1\tdep\t1.1:obl:a_b\tA=b=c|plain
3\tNew  York\t_\tX\t_\tZ=1|A=2\t1\tdep\t2:z|1:a\t_

"""
HEADER = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
PLUS = f"""\
{HEADER} PARSEME:MWE NE
# sent_id = 1
# text = al
1-2\tal\t_\t_\t_\t_\t_\t_\t_\t_\t*\t_
1\ta\t_\t_\t_\t_\t2\tcase\t_\tNE=mine\t1:LVC.full;2\t_
2\tel\t_\t_\t_\t_\t0\troot\t_\tNE=mine\ta|b\\p c=d\tB-LOC

# sent_id = 2
# text = no
1\tno\t_\t_\t_\t_\t0\troot\t_\t_\t*\tO

"""


def rewritten(text):
    return "".join(format_treebank(parse_conllu(text)))


@pytest.mark.parametrize("text", [CLEAN, ODD, PLUS, f"{HEADER}\n{CLEAN}"], ids=range(4))
def test_round_trip(text):
    assert rewritten(text) == text


def test_columns_agree_with_the_conllu_library(gold):
    for ours, theirs in zip(gold.values(), conllu.parse(CLEAN), strict=True):
        words = theirs.filter(id=lambda i: isinstance(i, int))
        assert [(w.form, w.head, w.deprel) for w in ours.words] == [
            (w["form"], w["head"], w["deprel"]) for w in words
        ]
        assert ours.text == theirs.metadata["text"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        ("\n" + CLEAN.replace("\n\n", "\n\n \n\n")).encode(),
        CLEAN.rstrip().encode(),
        CLEAN.replace("\t", "   ").encode(),
        re.sub(r"(?m)^(#.*|)$", r"\1" + "\t" * 9, CLEAN).encode(),
    ],
    ids=["bom", "utf-16", "crlf", "blank-lines", "no-final-line", "spaces", "spreadsheet"],
)
def test_untidy_files_read_as_the_clean_one(tmp_path, content):
    (path := tmp_path / "a.conllu").write_bytes(content)
    assert "".join(map(format_conllu, read_conllu(path))) == CLEAN


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t2\tnsubj\t2:nsubj|4", "\t31\tnsubj\t2:nsubj|4", "line 4 .*head 31.* has 8 words"),
        ("Past\t0\troot", "Past\t4\troot", "line 5 .*cycle"),
        ("4:cc\t_", "4:cc", "line 6 .*10 columns.* has 9"),
        ("4:cc\t_", "9.1:cc\t_", "line 6 .*head 9.1 in DEPS"),
        ("4:cc\t_", "cc\t_", "line 6 .*head:label"),
        ("3\tand\tand", "3\t\tand", "line 6 .*column 2 is empty"),
        ("3\tand", "4\tand", "line 6 .*word 3 comes next"),
        ("\t4\tcc", "\tx\tcc", "line 6 .*head 'x'"),
        pytest.param("\t4\tcc", f"\t{'9' * 5000}\tcc", "line 6 .*limit of 10,000", id="head"),
        pytest.param("3\tand", f"{'9' * 5000}\tand", "line 6 .*word 3 comes next", id="id"),
        pytest.param("3\tand", f"3-{'9' * 5000}\tand", "line 6 .*word 3 comes", id="range"),
        pytest.param("4:cc", f"{'9' * 5000}:cc", "line 6 .*in DEPS", id="deps"),
        ("\n1\t", '\n"# a, b"\n1\t', "line 4 .*spreadsheet"),
        ("4:cc\t_", "4\t_", "line 6 .*head:label"),
        ("4:cc\t_", "4:cc\t_\t*", "line 6 .*has 11.*global.columns"),
        ("3\tand", "3-30\ta\t_\t_\t_\t_\t_\t_\t_\t_\n3\tand", "line 6 .*range ends at word 30"),
        ("_\n\n# sent_id = gap", "_\n# sent_id = gap", "line 12 .*blank line missing"),
    ],
)
def test_errors_name_file_line_and_sentence(tmp_path, old, new, message):
    (path := tmp_path / "a.conllu").write_text(CLEAN.replace(old, new, 1))
    with pytest.raises(ClbtError, match=rf"a\.conllu, {message}") as error:
        list(read_conllu(path))
    assert "(sent_id shared)" in str(error.value)
    assert len(str(error.value)) < len(str(path)) + 200


def test_missing_ids_and_texts_are_added():
    row = "1\tcafe\u0301\t_\tX\t_\t_\t0\troot\t0:root\t_\n\n"
    written = "".join(format_valid_conllu(parse_conllu(f"# sent_id = 2\n{row}{row}{row}")))
    assert [graph.metadata for graph in parse_conllu(written)] == [
        {"sent_id": number, "text": "café"} for number in "234"
    ]
    assert_valid(written)


def test_path_may_be_a_string(tmp_path):
    (path := tmp_path / "a.conllu.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert list(read_conllu(str(path))) == parse_conllu(CLEAN)


def test_names_of_conllu():
    names = ["a.conll", "A.CONLLU", "a.conllu.GZ", "a.conll.bz2", "a.conllup.xz", "a.cupt"]
    others = ["conllu", "a.gz", "a.conllu.txt", "a.conllu.zip"]
    assert [name for name in names + others if is_conllu(Path(name))] == names


def word(number):
    return f"{number}\ta" + "\t_" * 8


@pytest.mark.parametrize(
    ("lines", "limit"),
    [
        (lambda: map(word, count(1)), "10,000 words"),
        (lambda: repeat("# a"), "30,000 lines"),
        (lambda: chain([word(1)], (word(f"1.{n}") for n in count(1))), "30,000 lines"),
        (lambda: repeat("#" * 10**7), "50,000,000 characters"),
    ],
)
def test_endless_sentence_is_refused(lines, limit):
    block = next(sentence_blocks(lines()))
    with pytest.raises(ClbtError, match=f"line .*over the limit of {limit}"):
        parse_conllu("\n".join(line for _, line in block))


def test_sentence_after_an_overlong_one_is_whole_and_may_be_as_long_as_the_limit():
    lines = [*map(word, range(1, 100_001)), "", *map(word, range(1, MAX_WORDS + 1))]
    _, second = sentence_blocks(lines)
    assert second[0][0] == 100_002
    assert len(parse_conllu("\n".join(dict(second).values()))[0].words) == MAX_WORDS


def test_conll_x_is_read_without_its_projective_columns():
    text = "1\tEl\tel\td\tda\tnum=s\t2\tspec\t2\tspec\n2\tsol\tsol\tn\tnc\t_\t0\tROOT\t0\tROOT\n"
    assert [(w.head, w.deprel, w.deps, w.misc) for w in parse_conllu(text)[0].words] == [
        (2, "spec", (), "CPOSTAG=d"),
        (0, "ROOT", (), "CPOSTAG=n"),
    ]


def test_plus_columns_are_found_by_name():
    text = "# global.columns = FORM NE HEAD UPOS\nAna\tB-PER\t2\tPROPN\nleft\tO\t0\tVERB\n"
    (theirs,) = conllu.parse(rewritten(text))
    assert [(w["id"], w["form"], w["upos"], w["head"], w["misc"], w["ne"]) for w in theirs] == [
        (1, "Ana", "PROPN", 2, None, "B-PER"),
        (2, "left", "VERB", 0, None, "O"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("\t*\tO", "\t*", r"line 10 \(sent_id 2\).*12 columns.*has 11"), (" NE", " ID", "line 1 ")],
)
def test_errors_in_plus_name_their_own_line(old, new, message):
    with pytest.raises(ClbtError, match=message):
        parse_conllu(PLUS.replace(old, new))


def test_columns_are_named_where_they_change_and_not_on_resuming():
    plus, plain = parse_conllu(PLUS), parse_conllu(CLEAN)
    assert "".join(format_valid_conllu(plus + plain + plus)) == f"{PLUS}{HEADER}\n{CLEAN}{PLUS}"
    assert parse_conllu(format_conllu(plus[1])) == plus[1:]
    resumed = Numbering(sentences=1, headers=Headers(Unnumbered.of(plus[0]).columns))
    assert resumed.format(Unnumbered.of(plus[1])) == PLUS.split("\n\n", 1)[1]


CELLS = st.text("ab_#|=:\\pñ书\u2028", min_size=1, max_size=4).filter(lambda s: s == s.strip())


@st.composite
def treebanks(draw):
    extra = draw(st.sampled_from(["", " a", " a b|"]))
    lines = [HEADER + extra] * bool(extra)
    for _ in range(draw(st.integers(1, 3))):
        lines += [f"# {note}" for note in draw(st.lists(CELLS, max_size=2))]
        for number in range(1, draw(st.integers(2, 4))):
            head = draw(st.integers(0, number - 1))
            form, lemma, *rest = (draw(CELLS) for _ in range(2 + len(extra.split())))
            misc = draw(st.sampled_from(["_", "a=1", "b|a=2|Gloss=page 2 end"]))
            row = [number, form, lemma, "X", "_", "_", head, "dep", f"{head}:dep", misc, *rest]
            lines.append("\t".join(map(str, row)))
        lines.append("")
    return "\n".join(lines) + "\n"


@given(treebanks(), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_any_treebank_round_trips_however_it_is_saved(tmp_path_factory, text, newline, encoding):
    path = tmp_path_factory.getbasetemp() / "any-treebank"
    path.write_text(text.rstrip("\n"), encoding, newline=newline)
    assert "".join(format_treebank(read_conllu(path))) == text


@given(st.sampled_from([ODD, PLUS]), st.data())
def test_any_damage_gives_sentences_that_read_back_or_an_error_with_its_line(text, data):
    for _ in range(3):
        start = data.draw(st.integers(0, len(text)))
        insert = data.draw(st.sampled_from(["", *"\t\n #-.:|_09²٣"]))
        text = text[:start] + insert + text[start + data.draw(st.integers(0, 3)) :]
    try:
        once = rewritten(text)
    except ClbtError as error:
        assert str(error).startswith("CoNLL-U text, line ")
    else:
        assert rewritten(once) == once


def test_sentence_that_ends_before_its_text_is_refused():
    rows = "# text = Ana left.\n1 Ana _ X _ _ 2 dep _ _\n2 left _ X _ _ 0 root _ SpaceAfter=No\n"
    with pytest.raises(ClbtError, match=r"line 3: the words end here.*'\.'"):
        parse_conllu(rows)
    assert parse_conllu(f"{rows}3 . _ X _ _ 2 dep _ _\n")[0].text == "Ana left."


@pytest.mark.parametrize("ends", ["_ _", "2 NMOD"])
def test_tags_of_conll_x_are_xpos(ends):
    (graph,) = parse_conllu(f"1 dogs _ N NNS _ 2 SBJ {ends}\n2 bark _ VBP _ _ 0 ROOT {ends}\n")
    assert [(word.upos, word.xpos, word.misc) for word in graph.words] == [
        *[(None, "NNS", "CPOSTAG=N"), (None, "VBP", None)]
    ]


@pytest.mark.parametrize("between", ["", "\n"])
def test_joined_files_each_name_their_columns(between):
    named = "# global.columns = ID FORM NE\n1\tAna\tB-PER\n"
    usual = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC\n"
    other = "# global.columns = ID FORM LEMMA\n1\tdogs\tdog\n\n1\tcats\tcat\n"
    graphs = parse_conllu(between.join([named, usual + "1\ttea" + "\t_" * 8 + "\n", other]))
    found = [(word.lemma, word.misc) for graph in graphs for word in graph.words]
    assert found == [(None, "NE=B-PER"), (None, None), ("dog", None), ("cat", None)]
    assert (written := "".join(format_treebank(graphs))).count(usual) == 1
    assert [graph.nodes for graph in parse_conllu(written)] == [graph.nodes for graph in graphs]
