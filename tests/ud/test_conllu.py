import conllu
import pytest
from oracles import assert_valid
from tiny import TREEBANK

from spacy_clbt import ClbtError, format_conllu, read_conllu
from spacy_clbt.ud import parse_conllu
from spacy_clbt.ud.numbering import format_valid_conllu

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


def rewritten(text):
    return "".join(map(format_conllu, parse_conllu(text)))


@pytest.mark.parametrize("text", [CLEAN, ODD])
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
    ],
    ids=["bom", "utf-16", "crlf", "blank-lines", "no-final-line", "spaces"],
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
        ("3\tand", "3-30\ta\t_\t_\t_\t_\t_\t_\t_\t_\n3\tand", "line 6 .*range ends at word 30"),
        ("_\n\n# sent_id = gap", "_\n# sent_id = gap", "line 12 .*blank line missing"),
    ],
)
def test_errors_name_file_line_and_sentence(tmp_path, old, new, message):
    (path := tmp_path / "a.conllu").write_text(CLEAN.replace(old, new, 1))
    with pytest.raises(ClbtError, match=rf"a\.conllu, {message}") as error:
        list(read_conllu(path))
    assert "(sent_id shared)" in str(error.value)


def test_missing_ids_and_texts_are_added():
    row = "1\tcafe\u0301\t_\tX\t_\t_\t0\troot\t0:root\t_\n\n"
    written = "".join(format_valid_conllu(parse_conllu(f"# sent_id = 2\n{row}{row}{row}")))
    assert [graph.metadata for graph in parse_conllu(written)] == [
        {"sent_id": number, "text": "café"} for number in "234"
    ]
    assert_valid(written)
