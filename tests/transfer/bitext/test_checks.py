import re
import shutil

import pytest
from tiny import SAMPLE

from spacy_clbt import ClbtError
from spacy_clbt.transfer.bitext import Languages
from spacy_clbt.transfer.bitext.checked import Bitext

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

EN_ES = Languages("en", "es")
FILES = SAMPLE / "en.txt", SAMPLE / "es.txt"
ENGLISH, SPANISH = (path.read_text(encoding="utf-8").splitlines() for path in FILES)


def test_one_text_is_not_both_sides(tmp_path):
    (link := tmp_path / "link").symlink_to(FILES[0])
    with pytest.raises(ClbtError, match="are the same file"):
        Bitext((FILES[0], link), EN_ES)
    with pytest.raises(ClbtError, match="both sides are the same text"):
        Bitext((FILES[0], shutil.copy(FILES[0], tmp_path)), EN_ES)
    with pytest.warns(UserWarning, match="200 of 300 pairs have the same text"):
        Bitext(zip(ENGLISH, ENGLISH[:200] + SPANISH[200:], strict=True), EN_ES)


@pytest.mark.parametrize("codes", [("en", "es"), ("eng", "pcm"), ("xx", "es-MX")])
def test_swapped_sides_are_noticed_if_spacy_knows_either_language(codes):
    assert Bitext(FILES, Languages(*codes)).usable == 300
    with pytest.warns(UserWarning, match=r"es\.txt and .*en\.txt: the sides look swapped"):
        Bitext(FILES[::-1], Languages(*codes))


def test_shift_is_located_in_two_files_and_in_one(tmp_path):
    shifted = [*SPANISH[:130], *SPANISH[131:], "Fin."]
    (path := tmp_path / "es.txt").write_text("\n".join(shifted), encoding="utf-8")
    with pytest.warns(UserWarning, match="from about line 129 .* files look shifted by 1 line"):
        Bitext((FILES[0], path), EN_ES)
    path.write_text("\n".join(map("\t".join, zip(ENGLISH, shifted, strict=True))), encoding="utf-8")
    with pytest.warns(UserWarning, match="from about row 129 .* sides look shifted by 1 row"):
        Bitext(path, EN_ES)


def test_moses_escapes_are_undone_once_in_tokenized_text():
    pair = "&quot; It &apos;s well @-@ known &#91; 1 &#93; &quot;", "&lt; &#124; &amp;lt; &copy;"
    assert list(Bitext([pair], EN_ES, tokenized=True)) == [
        ('" It \'s well - known [ 1 ] "', "< | &lt; &copy;")
    ]
    with pytest.warns(UserWarning, match=re.escape("Add --tokenized")):
        assert list(Bitext([pair], EN_ES)) == [pair]
