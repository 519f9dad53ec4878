import pytest
import spacy
import tiny

from spacy_clbt import read_conllu

CORRECTED = (
    "1\tana\t_\tINTJ\t_\t_\t3\tobl:arg\t3:obl:arg:su:dat\t_\n"
    "2\tsuya\tsu\tADP\t_\t_\t1\tcase\t1:case\t_\n"
    "3\tlee\t_\tVERB\t_\t_\t0\troot\t0:root\t_\n\n"
)


@pytest.fixture
def treebank(tmp_path):
    (tmp_path / "mine.conllu").write_text(CORRECTED * 2)
    return tmp_path / "mine.conllu"


def test_new_labels_leave_the_old_ones_as_they_were(pipeline, treebank, gold):
    nlp = spacy.load(pipeline)
    texts = [graph.text for graph in gold.values()]
    before = [doc._.conllu for doc in nlp.pipe(texts)]
    nlp.get_pipe("dep_graph").add_labels(read_conllu(treebank))
    assert nlp.get_pipe("dep_graph").labels[-1] == "obl:arg"
    assert [doc._.conllu for doc in nlp.pipe(texts)] == before


@pytest.mark.parametrize("start", ["english", "transferred"])
def test_corrected_parses_are_learned(clbt, pipeline, treebank, tmp_path, start):
    if start == "transferred":
        clbt("transfer", pipeline, "--lang", "pcm", "--map", "identity", "-o", tmp_path / "start")
        pipeline = tmp_path / "start"
    options = ["--lang", "pcm", "--epochs", "250", "-o", tmp_path / "pcm_mine"]
    assert clbt("adapt", pipeline, treebank, *options).error is None
    nlp = spacy.load(tmp_path / "pcm_mine")
    doc = nlp("ana suya lee")
    # The case is predicted, and the marker's lemma was learned from the treebank.
    assert [arc.label for arc in doc._.dep_graph.arcs] == ["obl:arg:su:dat", "case", "root"]
    assert (doc[0].pos_, doc[0].dep_, nlp.meta["lang"]) == ("INTJ", "obl:arg", "pcm")


def test_bad_requests_change_nothing(clbt, pipeline, tmp_path):
    assert "is the source" in clbt("adapt", pipeline, tiny.TREEBANK, "-o", pipeline).error
    (bare := tmp_path / "bare.conllu").write_text("1\tana" + "\t_" * 8 + "\n")
    assert "no sentence with a" in clbt("adapt", pipeline, bare, "-o", tmp_path / "new").error
    assert not (tmp_path / "new").exists()
