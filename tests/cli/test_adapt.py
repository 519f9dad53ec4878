import json
import shutil
from pathlib import Path

import pytest
import spacy
import tiny
import torch
from oracles import official_counts
from safetensors.torch import load_file, save_file
from spacy.tokens import Doc, DocBin

from spacy_clbt import ClbtError, Graph, Node, adapt_pipeline, format_conllu, read_conllu
from spacy_clbt.core.parser import Parser
from spacy_clbt.files import sha256
from spacy_clbt.pipeline.loading import parse_gold_words
from spacy_clbt.pipeline.training import credits
from spacy_clbt.pipeline.training.corrections import Corrections
from spacy_clbt.pipeline.training.state import collect_state, restore_state
from spacy_clbt.training.checkpoint import Checkpoint
from spacy_clbt.ud import Analysis

pytestmark = pytest.mark.filterwarnings("ignore:The licence of")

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
    nlp.get_pipe("dep_graph").network.add_labels(map(Analysis.of, read_conllu(treebank)))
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


def same_weights(one, other):
    one, other = (collect_state(nlp, moments=False) for nlp in (one, other))
    return all(torch.equal(one[name], other[name]) for name in one)


def test_stale_deps_is_reported_and_only_its_tree_is_learned(nlp, treebank, tmp_path):
    stale = CORRECTED.replace("3:obl:arg:su:dat", "3:nsubj")
    blank = "".join(
        "\t".join([*line.split("\t")[:8], "_", "_\n"]) for line in stale.split("\n")[:3]
    )
    treebank.write_text(CORRECTED + "# sent_id = b\n" + stale)
    (twin := tmp_path / "twin.conllu").write_text(CORRECTED + blank)
    with pytest.warns(UserWarning, match="1 of 2") as caught:
        adapted = adapt_pipeline(nlp, treebank, epochs=3)
    message = f"{treebank}, sent_id b: word 1 'ana' is 3:obl:arg, but DEPS has 3:nsubj"
    assert message in str(caught[0].message)
    assert same_weights(adapted, adapt_pipeline(nlp, twin, epochs=3))


def test_the_given_pipeline_stays_as_it_was(pipeline, treebank):
    nlp = spacy.load(pipeline)
    nlp.meta.update(
        zero_shot=True, performance={"dep_las": 0.5}, sources=[{"license": "MIT"}], license="MIT"
    )
    before = nlp.to_bytes()
    adapted = adapt_pipeline(nlp, read_conllu(treebank), epochs=3)
    assert nlp.to_bytes() == before
    assert (adapted.meta["zero_shot"], adapted.meta.get("performance")) == (False, None)
    assert adapted.meta["license"] == "MIT; unknown"
    assert same_weights(adapted, adapt_pipeline(pipeline, str(treebank), epochs=3))


def test_docs_are_read_with_the_corrections_to_their_tokens(nlp, gold):
    doc = nlp(gold["shared"].text)
    doc[6].head, doc[6].dep_ = doc[4], "nmod"
    plain = Doc(nlp.vocab, ["Ana", "left"], heads=[1, 1], deps=["nsubj", "ROOT"])
    for given in ([doc, plain], DocBin(store_user_data=True, docs=[doc, plain])):
        first, second = Corrections(given, "it", None).graphs
        assert [word.head for word in first.words] == [2, 0, 4, 2, 2, 7, 5, 2]
        assert (first.words[6].deprel, second.words[1].deprel) == ("nmod", "root")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "no sentence with a dependency tree"),
        ([{"text": "a"}], "not a dict"),
        (CORRECTED, "is a path"),
        (Graph((Node("1", "a", head=2), Node("2", "b", head=1))), "on a cycle"),
    ],
)
def test_what_is_no_treebank_is_refused(nlp, given, message):
    with pytest.raises(ClbtError, match=message):
        adapt_pipeline(nlp, given)


def test_dev_scores_are_the_official_ones(clbt, nlp, pipeline, treebank, tmp_path):
    options = ["--dev", treebank, "--epochs", 40, "-o", out := tmp_path / "en_mine"]
    with pytest.warns(UserWarning, match="also has 2 of the 2 development"):
        printed = clbt("adapt", pipeline, treebank, *options).out
    rows = {name: scores for name, *scores in map(str.split, printed.splitlines())}
    for column, each in enumerate([nlp, adapted := spacy.load(out)]):
        parses = "".join(map(format_conllu, parse_gold_words(each, read_conllu(treebank))))
        correct, total, _ = official_counts(treebank.read_text(), parses)["LAS"]
        assert rows["LAS"][column] == f"{100 * correct / total:.2f}"
    assert float(rows["LAS"][2]) > 0
    assert "ELAS" in rows
    assert adapted.meta["performance"]["dep_las"] == pytest.approx(correct / total, abs=1e-4)


def test_a_stopped_run_resumes_to_the_same_pipeline(clbt, pipeline, tmp_path, monkeypatch):
    def run(name, *more):
        return clbt("adapt", pipeline, tiny.TREEBANK, "--epochs", 6, "-o", tmp_path / name, *more)

    def update(*arguments):
        updates.append(None)
        if len(updates) == 4:
            raise KeyboardInterrupt
        return real(*arguments)

    run("whole")
    updates, real = [], Parser.loss
    monkeypatch.setattr(Parser, "loss", update)
    monkeypatch.setattr(Checkpoint, "SECONDS", 0)
    assert run("stopped").error
    state = (tmp_path / "stopped.checkpoint").read_bytes()
    assert "Resuming from step 3" in run("stopped").err
    assert len(updates) == 4 + 3
    assert same_weights(*(spacy.load(tmp_path / name) for name in ("whole", "stopped")))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["stopped", "whole"]
    (tmp_path / "other.checkpoint").write_bytes(state)
    assert "starts afresh" in run("other", "--seed", 1).err


def test_checkpoint_of_format_1_opens_and_a_newer_or_cut_off_one_is_refused(tmp_path):
    nlp = spacy.load(tiny.FIXTURES / "format-2/pipeline")
    nlp.remove_pipe("clbt_word_encoder")  # It would make the fixture large.
    path = tiny.FIXTURES / "format-1/adaptation.checkpoint"
    checkpoint = Checkpoint(path, "fixture")
    assert checkpoint.step == 1
    restore_state(nlp, checkpoint.load())
    stored, state = load_file(path), collect_state(nlp, moments=True)
    learned = [name for name in stored if name.endswith(("/weight", "/exp_avg"))]
    assert learned and all(torch.equal(state[name], stored[name]) for name in learned)
    save_file({}, tmp_path / "newer", {"checkpoint": "2"})
    with pytest.raises(ClbtError, match="Upgrade"):
        Checkpoint(tmp_path / "newer", "fixture")
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ClbtError, match="is damaged"):
        Checkpoint(tmp_path / "cut", "fixture")


def test_licences_reach_meta_json(clbt, encoder, pipeline, treebank, tmp_path):
    (folder := tmp_path / "UD_Old_Elvish-Songs").mkdir()
    shutil.copy(treebank, folder / "qya_songs-ud-train.conllu")
    (folder / "README.md").write_bytes(
        b"License: see below\r\n=== Machine-readable metadata ===\r\n"
        b"License: CC BY-NC 4.0\r\nContributors: Doe, Jo\r\n"
    )
    with pytest.warns(UserWarning, match="The licence of mine.conllu is not known"):
        clbt("adapt", pipeline, folder, treebank, "--epochs", 1, "-o", tmp_path / "new")
    meta = json.loads((tmp_path / "new/meta.json").read_text())
    assert meta["license"] == "unknown; CC BY-NC 4.0"
    assert [(source["name"], source.get("author")) for source in meta["sources"]] == [
        (Path(encoder).name, None),
        ("UD Old Elvish Songs", "Doe, Jo"),
        ("mine.conllu", None),
    ]


def test_a_listed_treebank_is_known_by_its_name_or_its_content(tmp_path, treebank, monkeypatch):
    (tmp_path / "workflow").mkdir()
    row = 'name = "Tamil-TTB"\nlicense = "CC BY-NC-SA 3.0"\nauthor = "Loganathan Ramasamy"'
    (tmp_path / "workflow/treebanks.toml").write_text(f"[ta_ttb]\n{row}")
    (tmp_path / "workflow/assets.sha256").write_text(f"{sha256(treebank)}  a/ta_ttb-ud-dev.conllu")
    monkeypatch.setattr(credits, "_PACKAGE", tmp_path)
    named = shutil.copy(tiny.TREEBANK, tmp_path / "ta_ttb-ud-train.conllu")
    nlp = spacy.blank("xx")
    credits.credit_data(nlp, None, [treebank, named])
    assert [source["name"] for source in nlp.meta["sources"]] == ["UD Tamil TTB"]
    assert nlp.meta["license"] == "CC BY-NC-SA 3.0"


@pytest.mark.parametrize(
    ("right", "typo"),
    [("VERB", "VREB"), ("root", "rot"), ("lee\t_\tVERB\t_\t_", "lee\t_\tVERB\t_\tplural")],
)
def test_typo_in_a_label_is_refused_with_its_line(clbt, pipeline, tmp_path, right, typo):
    (path := tmp_path / "mine.conllu").write_text(CORRECTED + CORRECTED.replace(right, typo))
    error = clbt("adapt", pipeline, path, "-o", tmp_path / "out").error
    assert f"{path}, line 7: word 3 has the" in error


def test_dev_score_counts_the_features_that_the_official_one_leaves_out(nlp, treebank):
    treebank.write_text(CORRECTED.replace("INTJ\t_\t_", "INTJ\t_\tNounClass=Bantu1"))
    with pytest.warns(UserWarning, match="also has"):
        adapted = adapt_pipeline(nlp, treebank, dev=treebank, epochs=1, lang="eng")
    before = adapted.meta["adaptation"]["before"]
    assert before["UFeats"] - before["AllFeats"] == pytest.approx(100 / 3, abs=0.01)
    assert adapted.meta["lang"] == "en"
