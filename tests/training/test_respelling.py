import unicodedata
from random import Random

from spacy_clbt.training.respelling import can_be_romanized, respelled, romanized


def test_slavic_cyrillic_is_romanized_and_a_sentence_that_would_mix_scripts_is_left_out():
    words = ["Юля", "ещё", "їде", "в", "ъгъла", "ь", "."]
    assert romanized(words) == ["Julja", "eštjo", "jide", "v", "agala", "ь", "."]
    assert can_be_romanized(words[:5])
    assert not can_be_romanized(["Қазақ", "тілі"])
    assert not can_be_romanized(["Latin", "letters"])


def test_about_a_third_of_the_words_change_by_one_letter_and_marks_and_numbers_never():
    words, changed = ["The", "ministers", "signed", "12", "treaties", "."], 0
    for seed in range(500):
        found = respelled(words, Random(seed))
        assert found[3::2] == ["12", "."]
        for old, new in zip(words, found, strict=True):
            assert abs(len(old) - len(new)) <= 1
            assert unicodedata.is_normalized("NFC", new)
            changed += old != new
    assert 0.25 < changed / (4 * 500) < 0.4
