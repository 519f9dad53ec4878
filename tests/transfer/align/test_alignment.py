import random
import warnings

import pytest
import torch
from tiny import SAMPLE

from spacy_clbt import ClbtError
from spacy_clbt.core.encoder_io import load_pretrained
from spacy_clbt.transfer.align.by_vectors import align_text, align_vectors
from spacy_clbt.transfer.align.links import links_for_fitting, read_pharaoh
from spacy_clbt.transfer.bitext.mismatch import find_mismatches
from spacy_clbt.transfer.coverage import warn_if_unfamiliar
from spacy_clbt.transfer.maps.linking import Spaces, link_text
from spacy_clbt.transfer.parallel import Pair, ParallelText
from spacy_clbt.workflow.assets import facts, parallel_file


@pytest.fixture
def parallel(tmp_path):
    def make(source, target):
        paths = (tmp_path / "en.txt", tmp_path / "es.txt")
        for path, text in zip(paths, (source, target), strict=True):
            path.write_bytes(text.encode())
        return ParallelText(paths, (str.split, str.split))

    return make


def lengths(path):
    return [len(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_pairs_stay_aligned_in_untidy_files(parallel):
    text = parallel("\ufeffa\rb\r\n\r\nc\u2028d\r\ne\r\n\r\n", "A\nB\nC\n ")
    assert list(text) == [(["a", "b"], ["A"]), ([], []), (["c", "d"], ["C"]), ([], [])]
    assert text.summary().startswith("Sentence pairs: 2 used, 2 skipped")


def test_different_lengths_are_refused(parallel):
    with pytest.raises(ClbtError, match=r"es\.txt has 1 lines and .*en\.txt has 2"):
        parallel("a\nb\n", "A\n")


def test_shifted_and_unrelated_lines_are_located():
    english, spanish = lengths(SAMPLE / "en.txt"), lengths(SAMPLE / "es.txt")
    assert find_mismatches(english, spanish) == []
    (problem,) = find_mismatches(english, spanish[:130] + spanish[131:] + [50])
    assert "from about line 129 to about line 300, the files look shifted by 1 line" in problem
    assert "line N-1 of the second" in problem
    (problem,) = find_mismatches(english, spanish[::-1])
    assert "from about line 1 to about line 300, the lines do not look like translations" in problem


def test_real_translations_raise_no_alarm(mirror):
    english = lengths(mirror / parallel_file("en"))
    for lang in facts()["ntrex"]:
        assert find_mismatches(english, lengths(mirror / parallel_file(lang))) == [], lang


def test_fitting_keeps_leftmost_links_and_none_from_punctuation_to_a_word():
    pair = Pair(["a", "b", "c", ","], [".", "A", "B", "C"])
    links = [(3, 3), (0, 0), (1, 2), (0, 2), (0, 1), (2, 2), (3, 0)]
    assert links_for_fitting(links, pair) == [(0, 1), (1, 2), (3, 0)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0-0\n", "has 1 lines, but .* has 2"),
        ("0-0\n0:1\n", "line 2: '0:1'"),
        ("0-0\n0-0\n\n0-0\n", "has 4 lines, but .* has 2"),
        pytest.param(f"0-{'9' * 5000}\n\n", "line 1: '0-9{38}' is not a link", id="endless"),
        ("\n0-1\n", "line 2: .*does not fit"),
    ],
)
def test_bad_pharaoh_files_are_refused(parallel, tmp_path, content, message):
    (path := tmp_path / "links").write_text(content)
    with pytest.raises(ClbtError, match=message):
        list(read_pharaoh(path, parallel("a\nb\n", "A\nB\n")))


def test_real_encoder_follows_reordered_words(parallel):
    text = parallel("the red house is very small .\n\n", "la casa roja es muy pequeña .\nhola\n")
    links = list(align_text(text, load_pretrained("FacebookAI/xlm-roberta-base", [8])))
    assert links == [[(0, 0), (1, 2), (2, 1), (3, 3), (4, 4), (5, 5), (6, 6)], []]


def test_unrelated_spaces_are_aligned_from_cooccurrence(parallel):
    rng = random.Random(0)
    torch.manual_seed(0)
    sources = [rng.sample(range(150), rng.randint(3, 9)) for _ in range(400)]
    targets = [rng.sample(words, len(words)) for words in sources]
    meanings, mixing = torch.randn(150, 24), torch.nn.init.orthogonal_(torch.empty(24, 40))

    def side(sentences, prefix, table):
        lines = "".join(" ".join(f"{prefix}{w}" for w in words) + "\n" for words in sentences)
        return lines, lambda batch: [table[[int(w[1:]) for w in words]] for words in batch]

    (source, encode_source), (target, encode_target) = (
        side(sources, "s", meanings),
        side(targets, "t", meanings @ mixing),
    )
    linked = [
        item
        for batch in link_text(parallel(source, target), Spaces(encode_source, encode_target))
        for item in batch
    ]
    right = [
        item.pair.source[i][1:] == item.pair.target[j][1:] for item in linked for i, j in item.links
    ]
    assert sum(right) > 0.98 * sum(map(len, sources))


def test_unknown_script_is_named():
    pieces = load_pretrained("FacebookAI/xlm-roberta-base", [1]).pieces
    with pytest.warns(UserWarning, match=r"hardly knows .* script \(Cherokee\)"):
        warn_if_unfamiliar(pieces, [["ᏣᎳᎩ", "ᎦᏬᏂᎯᏍᏗ", "ᎣᏏᏲ", "2019"]])
    with warnings.catch_warnings(action="error"):
        warn_if_unfamiliar(pieces, [["தமிழ்", "ஒரு", "மொழி"]])
        warn_if_unfamiliar(pieces, [list("今天天气很好")])


def test_word_that_stands_alone_gets_one_link():
    words = torch.eye(4) + 5
    assert align_vectors(words[2:3], words) == [(0, 2)]
    assert align_vectors(words, words[1:2]) == [(1, 0)]
