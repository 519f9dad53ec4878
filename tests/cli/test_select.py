import gzip
import shutil

import pytest
import tiny

from spacy_clbt import Graph, Node, format_conllu
from spacy_clbt.training.selection import select_sentences
from spacy_clbt.ud import parse_conllu
from spacy_clbt.ud.probabilities import probabilities_to_misc


def sentence(text, sure, *comments):
    """A chain of words. Their relations have nothing in common with those of another start."""
    forms = text.split()
    nodes = (
        Node(str(i + 1), form, head=i, deprel=f"dep:{forms[0][0]}{i}", head_probability=sure)
        for i, form in enumerate(forms)
    )
    return Graph(tuple(nodes), comments=comments)


def words(prefix, count):
    return " ".join(f"{prefix}{i}" for i in range(count))


def chosen(pool, number, corrected=()):
    return [place for place, _ in select_sentences(pool, number, corrected)]


def write(path, graphs):
    path.write_text("".join(format_conllu(probabilities_to_misc(graph)) for graph in graphs))
    return path


def test_unsure_sentences_come_before_long_ones_and_fragments():
    lengths_and_sureness = [(80, 0.6), (1, 0.3), (15, 0.9), (15, 0.6), (15, 0.4)]
    pool = [sentence(words("abcde"[i], n), p) for i, (n, p) in enumerate(lengths_and_sureness)]
    assert chosen(pool, 5) == [4, 3, 0, 1, 2]


def test_a_near_duplicate_gives_way_to_a_surer_sentence():
    pool = [sentence(f"{words('a', 12)} {end}", 0.2) for end in ("monday", "friday")]
    pool.append(sentence(words("b", 12), 0.8))
    assert chosen(pool, 2) == [0, 2]
    assert chosen(pool[1:], 1, corrected=pool[:1]) == [1]


def test_duplicates_and_corrected_sentences_are_never_chosen():
    texts = ["café con leche", "CAFE\u0301 con leche !", "té verde", "agua fría"]
    pool = [sentence(text, 0.5) for text in texts]
    assert sorted(chosen(pool, 9, corrected=[sentence("agua frí a", None)])) == [0, 2]


def test_the_selection_has_ids_of_its_own_and_keeps_its_probabilities(clbt, tmp_path):
    pool = [sentence("a b", 0.1, "# newdoc id = x", "# sent_id = 2", "# note = kept")]
    pool = write(tmp_path / "pool.conllu", [*pool, sentence("c d", 0.5)])
    done = write(tmp_path / "done.conllu", [sentence("e f", None, "# sent_id = 2")])
    result = clbt("select", pool, "-n", 3, "--exclude", done)
    first, second = parse_conllu(result.out)
    assert first.comments == ("# sent_id = 2-2", "# note = kept", "# text = a b")
    assert (second.metadata["sent_id"], second.words[0].misc) == ("2-3", "HeadProb=0.5000")
    assert result.err == "Selected 2 sentences with 4 words. There are no other new ones.\n"
    saved = tmp_path / "windows.CONLL.gz"
    saved.write_bytes(gzip.compress(pool.read_text().replace("\n", "\r\n").encode("utf-16")))
    assert clbt("select", saved, "-n", 3, "--exclude", done).out == result.out


def test_requests_that_cannot_be_met_leave_the_files_alone(clbt, tmp_path):
    pool = write(tmp_path / "pool.conllu", [sentence("a b", 0.5)])
    earlier = shutil.copy(pool, tmp_path / "earlier.conllu")
    error = clbt("select", tiny.TREEBANK, "-o", earlier).error
    assert f"clbt parse PIPELINE {tiny.TREEBANK} --probabilities" in error
    assert "corrected already" in clbt("select", pool, "--exclude", pool, "-o", earlier).error
    assert "would replace" in clbt("select", pool, "--exclude", earlier, "-o", earlier).error
    assert "would replace" in clbt("select", pool, "-o", pool).error
    (empty := tmp_path / "empty.conllu").touch()
    with pytest.warns(UserWarning, match="no sentence"):
        clbt("select", empty, "-o", earlier)
    assert earlier.read_text() == pool.read_text() != ""
