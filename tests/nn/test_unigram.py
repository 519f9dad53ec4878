"""The oracle is the `tokenizers` library, on XLM-R's vocabulary."""

import pickle

import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import SAMPLE
from tokenizers import Tokenizer

from spacy_clbt.nn import vocabulary
from spacy_clbt.nn.unigram import UnigramTokenizer, prepared, shared_tokenizer

PARTS = ["<s>", "</s>", "<unk>", "<mask>", " ", "\n", "▁", "\u0301", "ﬁ", "…", "𐀀", "私は", "the"]


@pytest.fixture(scope="module")
def both():
    theirs = Tokenizer.from_file(hf_hub_download("FacebookAI/xlm-roberta-base", "tokenizer.json"))
    return shared_tokenizer(theirs.to_str().encode()), prepared(theirs)


def assert_same(both, text, add_special_tokens=False):
    ours, theirs = (own.encode(text, add_special_tokens=add_special_tokens) for own in both)
    assert (ours.ids, ours.offsets) == (theirs.ids, theirs.offsets)


def test_real_text_gets_the_same_pieces_and_offsets(both):
    assert isinstance(both[0], UnigramTokenizer)
    for name in ("en.txt", "es.txt"):
        assert_same(both, (SAMPLE / name).read_text(encoding="utf-8"), add_special_tokens=True)


def test_any_text_does(both):
    @settings(max_examples=600)
    @given(st.lists(st.sampled_from(PARTS) | st.text(max_size=5)).map("".join))
    def check(text):
        assert_same(both, text)

    check()


def test_it_is_stored_and_copied_as_it_came(both):
    ours, theirs = both
    assert pickle.loads(pickle.dumps(ours)).to_str() == theirs.to_str()
    assert [*map(ours.token_to_id, PARTS)] == [*map(theirs.token_to_id, PARTS)]
    assert ours.get_vocab() == theirs.get_vocab()


def test_vocabulary_comes_from_the_cache_unless_that_is_damaged(both, tmp_path, monkeypatch):
    monkeypatch.setenv("CLBT_CACHE", str(tmp_path))
    built = vocabulary.read_vocabulary(stored := both[0].to_str().encode())
    (kept,) = tmp_path.rglob("*.msgpack")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert vocabulary.read_vocabulary(stored) == built
    monkeypatch.setattr(vocabulary, "from_json", pytest.fail)
    assert vocabulary.read_vocabulary(stored) == built
