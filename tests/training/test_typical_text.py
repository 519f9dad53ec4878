from spacy_clbt.training.typical_text import typical_text


def test_it_follows_the_commonest_new_word_and_starts_again_where_none_is_left():
    lines = "the cat , sat .", "the cat sat the mat .", "the dog ran !", "a bird flew ."
    assert " ".join(typical_text(map(str.split, lines))) == "the cat sat a bird flew ."
