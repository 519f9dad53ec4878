import gzip
import importlib.util
import os
import re
import sys

import numpy as np
import pytest
import spacy
import tiny
import torch
from oracles import assert_well_formed
from spacy.cli.package import package

from spacy_clbt.files import claiming
from spacy_clbt.pipeline.architectures.static_vectors import look_up
from spacy_clbt.pipeline.saving import save_pipeline

pytestmark = pytest.mark.filterwarnings(
    "ignore:Too few", "ignore:The encoder hardly", "ignore:The licence of"
)

ENGLISH, SPANISH = tiny.SAMPLE / "en.txt", tiny.SAMPLE / "es.txt"
TEXTS = ("--source-text", ENGLISH, "--target-text", SPANISH)


@pytest.fixture
def transfer(clbt, pipeline, tmp_path):
    def run(lang, *arguments, source=pipeline, teach=False):
        folder = tmp_path / f"{lang}_clbt_dep"
        arguments += ("--teach" if teach else "--no-teach",)
        outcome = clbt("transfer", source, "--lang", lang, "-o", folder, *arguments)
        assert outcome.error is None
        return spacy.load(folder), outcome.out

    return run


@pytest.fixture(scope="module")
def capitals(tmp_path_factory):
    """A translation with known links: the tiny encoder ignores case."""
    (path := tmp_path_factory.mktemp("capitals") / "xx.txt").write_text(ENGLISH.read_text().upper())
    return path


@pytest.fixture
def same(capitals):
    return "--source-text", ENGLISH, "--target-text", capitals


@pytest.fixture
def table(tmp_path):
    """The sample's first pairs, as one file with the target first."""
    sides = (path.read_text(encoding="utf-8").splitlines()[:30] for path in (SPANISH, ENGLISH))
    rows = ["es\ten", *map("\t".join, zip(*sides, strict=True))]
    (path := tmp_path / "pairs.tsv").write_text("\n".join(rows), encoding="utf-8")
    return path


def weight(nlp):
    return nlp.get_pipe("clbt_projector").weight


def test_writes_a_pipeline_and_a_report(transfer):
    nlp, report = transfer("es", *TEXTS, "--unlabeled", SPANISH, teach=True)
    assert re.search(r"Plain sentences: [23]\d\d used", report)
    assert re.search(r"Estimated LAS, from 30 held-out pairs: \d+ to \d+", report)
    assert nlp.get_pipe("dep_graph").calibration.slope < 1
    assert "Sentence pairs: 300 used, 0 skipped" in report
    assert re.search(
        r"aligned: \d.*\n.*30 held-out pairs: [\d.]+% before the map, [\d.]+% after", report
    )
    torch.testing.assert_close(weight(nlp) @ weight(nlp).T, torch.eye(32), atol=1e-5, rtol=0)
    doc = nlp("Vengo del mercado.")
    assert (nlp.lang, len(doc), len(doc._.dep_graph.sents[0].words)) == ("es", 4, 5)


def test_ud_rules_hold_after_a_transfer_and_until_a_treebank_is_learned(transfer, clbt, tmp_path):
    nlp, _ = transfer("es", "--map", "identity")
    lines = SPANISH.read_text(encoding="utf-8").splitlines()[:60]

    def faults(nlp):
        words = [w for doc in nlp.pipe(lines) for g in doc._.dep_graph.sents for w in g.words]
        leftward = sum(w.deprel in ("conj", "fixed") and w.head > int(w.id) for w in words)
        return leftward + sum(t.head.dep_ == "punct" for doc in nlp.pipe(lines) for t in doc)

    with_rules, nlp.get_pipe("dep_graph").ud_rules = faults(nlp), False
    # The repairs are bounded, and this parser's scores for Spanish are close to noise.
    assert 5 * with_rules < faults(nlp)
    clbt("adapt", tmp_path / "es_clbt_dep", tiny.TREEBANK, "--epochs", 1, "-o", tmp_path / "more")
    assert not spacy.load(tmp_path / "more").get_pipe("dep_graph").ud_rules


def test_language_that_spacy_lacks_keeps_its_code(transfer, tmp_path):
    nlp, _ = transfer("pcm", "--map", "identity")
    assert (nlp.lang, nlp.meta["lang"]) == ("xx", "pcm")
    package(tmp_path / "pcm_clbt_dep", tmp_path, create_sdist=False)
    (init,) = tmp_path.glob("pcm_clbt_dep-*/pcm_clbt_dep/__init__.py")
    (init.parent / "meta.json").write_bytes((init.parent.parent / "meta.json").read_bytes())
    assert_well_formed(spacy.util.load_model_from_init_py(init)("Wetin dey happen?"))


def test_missing_tokenizer_package_is_named(clbt, transfer, pipeline, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pythainlp", None)
    error = clbt("transfer", pipeline, "--lang", "th", "-o", tmp_path / "x", *TEXTS).error
    assert "PyThaiNLP" in error
    assert "--tokenizer" in error
    assert len(transfer("th", *TEXTS, "--tokenized")[0]("a, b")) == 2
    assert len(transfer("th", *TEXTS, "--tokenizer", "spacy.Tokenizer.v1")[0]("a, b")) == 3


@pytest.mark.parametrize("kind", ["ridge", "svd", "gd"])
def test_own_encoder_of_another_width(transfer, same, tmp_path, kind):
    own = tiny.make_encoder(tmp_path / "own", width=48, seed=1)
    nlp, report = transfer("de", *same, "--encoder", own, "--map", kind, teach=kind == "ridge")
    assert weight(nlp).shape == (32, 48)
    assert float(re.search(r"n/a before the map, ([\d.]+)% after", report)[1]) > 15
    assert_well_formed(nlp("Ana mag Tee."))


def test_transferred_pipeline_is_a_source_in_its_turn(transfer, same, tmp_path):
    first = torch.randn(32, 32, generator=torch.manual_seed(0))
    torch.save({"weight": first}, tmp_path / "best_mapping.pkl")
    assert torch.equal(
        weight(transfer("es", "--map-file", tmp_path / "best_mapping.pkl")[0]), first
    )
    nlp, _ = transfer("ca", *same, "--tokenized", source=tmp_path / "es_clbt_dep")
    torch.testing.assert_close(weight(nlp), first, atol=0.05, rtol=0)


def test_links_of_align_are_read_by_transfer(clbt, transfer, encoder, capitals, same, tmp_path):
    links = tmp_path / "links.txt"
    clbt(
        "align", ENGLISH, capitals, "--lang", "xx", "--encoder", encoder, "--tokenized", "-o", links
    )
    lines = links.read_text().splitlines()
    words = ENGLISH.read_text().split("\n")[0].split()
    assert (len(lines), lines[0]) == (300, " ".join(f"{i}-{i}" for i in range(len(words))))
    links.write_text("0-0\n" * 300)
    _, report = transfer("xx", *same, "--tokenized", "--alignments", links)
    assert f"aligned: {300 / len(ENGLISH.read_text().split()):.1%}" in report


@pytest.mark.skipif(not importlib.util.find_spec("eflomal"), reason="needs the eflomal extra")
def test_statistical_alignment_is_one_to_one(clbt, transfer, encoder, tmp_path):
    (text := tmp_path / "a.txt").write_text("\n" + ENGLISH.read_text())
    arguments = ("--lang", "xx", "--encoder", encoder, "--tokenized", "--aligner", "statistical")
    (capitals := tmp_path / "b.txt").write_text(text.read_text().upper())
    lines = clbt("align", text, capitals, *arguments).out.splitlines()
    links = [link.split("-") for line in lines for link in line.split()]
    assert (len(lines), lines[0]) == (301, "")
    assert sum(i == j for i, j in links) > 0.95 * len(text.read_text().split())
    assert "300 used" in transfer("es", *TEXTS, "--aligner", "statistical")[1]


def test_missing_eflomal_is_explained(clbt, encoder, monkeypatch):
    monkeypatch.setitem(sys.modules, "eflomal", None)
    arguments = ("--lang", "es", "--encoder", encoder, "--aligner", "statistical")
    assert "pip install eflomal" in clbt("align", ENGLISH, SPANISH, *arguments).error


@pytest.mark.parametrize("recipe", ["paper_fasttext", "paper_plus_fasttext"])
def test_static_vectors_are_aligned_by_procrustes(clbt, transfer, encoder, tmp_path, recipe):
    rng = np.random.default_rng(0)
    words = sorted(set(ENGLISH.read_text().lower().split()))
    table, rotation = rng.normal(size=(len(words), 12)), np.linalg.qr(rng.normal(size=(12, 12)))[0]
    for name, suffix, rows in (("en.vec", "", table), ("xx.vec", "x", table @ rotation)):
        lines = (" ".join([w + suffix, *map(str, row)]) for w, row in zip(words, rows, strict=True))
        (tmp_path / name).write_text("\n".join([f"{len(words)} 12", *lines]))
    (cipher := tmp_path / "xx.txt").write_text(re.sub(r"(\S+)", r"\1x", ENGLISH.read_text()))
    settings = {
        "paths.vec": str(tmp_path / "en.vec"),
        "components.dep_graph.model.tok2vec.sources.fasttext.width": 12,
    }
    if "plus" in recipe:
        settings["paths.cache"] = None
    english = tiny.initialized(encoder if "plus" in recipe else None, recipe, **settings)
    _, losses = tiny.train(english, 5, upos=True)
    assert losses[-1] < losses[0]
    save_pipeline(english, source := tmp_path / "en_static", "")

    texts = ("--source-text", ENGLISH, "--target-text", cipher, "--tokenized")
    assert (
        "--vectors" in clbt("transfer", source, "--lang", "xx", "-o", tmp_path / "x", *texts).error
    )
    nlp, _ = transfer("xx", *texts, "--vectors", tmp_path / "xx.vec", source=source)
    mapped = look_up(nlp.vocab)([[word + "x" for word in words]])
    torch.testing.assert_close(mapped, look_up(english.vocab)([words]), atol=0.05, rtol=0)
    assert ("clbt_projector" in nlp.pipe_names) == ("plus" in recipe)
    assert_well_formed(nlp(spacy.tokens.Doc(nlp.vocab, ["thex", "dogx"], pos=["DET", "NOUN"])))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Give the parallel text"),
        (TEXTS[:2], "other file too"),
        ((*TEXTS, "--parallel", ENGLISH), "not as both"),
        (("--parallel", ENGLISH, "--map", "identity"), "stand alone"),
        ((*TEXTS, "--lang", "../x"), "not a language code"),
        ((*TEXTS, "--tokenizer", "nope"), "No tokenizer is registered as 'nope'"),
        ((*TEXTS, "--layer", "1"), "--layer chooses"),
        (("--map-file", ENGLISH), "is not a map"),
        ((*TEXTS, "-o", tiny.FIXTURES), "exists and is not a pipeline"),
    ],
)
def test_bad_arguments_write_nothing(clbt, pipeline, tmp_path, arguments, message):
    assert (
        message
        in clbt("transfer", pipeline, "--lang", "es", "-o", tmp_path / "x", *arguments).error
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--source-text", ENGLISH, "--target-text", ENGLISH), "the same file"),
        (("--source-text", ENGLISH, "--target-text", tiny.TREEBANK), "has 300"),
        (("--parallel", ENGLISH), "no tab or |||"),
        (("--parallel", "missing.tsv"), "missing.tsv: No such file"),
        ((*TEXTS, "--alignments", tiny.TREEBANK), "but the parallel text has 300"),
        ((*TEXTS, "-o", ENGLISH / "x"), "Cannot write"),
        ((*TEXTS, "-o", "-"), "not a folder"),
        ((*TEXTS, "--unlabeled", "missing.txt"), "missing.txt: No such file"),
        ((*TEXTS, "--unlabeled", tiny.TREEBANK), "is a treebank, not plain text"),
        ((*TEXTS, "--unlabeled", os.devnull), "has no text"),
        ((*TEXTS, "--unlabeled", SPANISH, "--no-teach"), "and there is none"),
        ((*TEXTS, "-o", tiny.SAMPLE), "holds the input"),
    ],
)
def test_files_are_checked_before_the_weights_are_read(
    clbt, pipeline, tmp_path, arguments, message
):
    for name in ("meta.json", "config.cfg"):
        (tmp_path / name).write_bytes((pipeline / name).read_bytes())
    for source in (tmp_path, "en"):
        command = ["transfer", source, "--lang", "es", "-o", tmp_path / "x", *arguments]
        assert message in clbt(*command).error


def test_one_file_gives_the_links_and_the_map_of_two(clbt, transfer, encoder, table, tmp_path):
    rows = [line.split("\t") for line in table.read_text(encoding="utf-8").splitlines()[1:]]
    en, es = tmp_path / "en.txt", tmp_path / "es.txt"
    for side, path in enumerate((es, en)):
        path.write_text("\n".join(row[side] for row in rows), encoding="utf-8")
    align, links = ("align", "--lang", "es", "--encoder", encoder), tmp_path / "links.gz"
    assert "30 used" in clbt(*align, "--parallel", table, "-o", links).err
    assert gzip.decompress(links.read_bytes()).decode() == clbt(*align, en, es, "-o", "-").out
    from_one, report = transfer("es", "--parallel", table, "--alignments", links)
    from_two, _ = transfer("es", "--source-text", en, "--target-text", es, "--alignments", links)
    assert "30 used, 0 skipped" in report
    assert torch.equal(weight(from_one), weight(from_two))


def test_align_never_loses_a_file(clbt, encoder, table, tmp_path):
    align = ("align", "--lang", "es", "--encoder", encoder, "--parallel", table, "-o")
    (links := tmp_path / "links").write_text("0-0\n")
    assert "would replace the input" in clbt(*align, table).error
    assert "would not be a DocBin" in clbt(*align, tmp_path / "x.spacy").error
    with claiming(links):
        assert "Another run" in clbt(*align, links).error
    table.write_text("en\tes\n")
    with pytest.warns(UserWarning, match="no sentence in .*pairs.tsv"):
        assert clbt(*align, links).error is None
    assert links.read_text() == "0-0\n"
    assert sorted(tmp_path.iterdir()) == [links, table]


def test_earlier_pipeline_outlives_a_second_run_and_empty_text(clbt, transfer, pipeline, tmp_path):
    transfer("es", "--map", "identity")
    (empty := tmp_path / "empty.tsv").touch()
    folder = tmp_path / "es_clbt_dep"
    command = ("transfer", pipeline, "--lang", "gl", "-o", folder)
    with claiming(folder, folder=True):
        assert "Another run" in clbt(*command, "--map", "identity").error
    assert "no usable pair" in clbt(*command, "--parallel", empty).error
    assert spacy.util.get_model_meta(folder)["lang"] == "es"


def test_other_code_and_unknown_licence_show_in_the_meta(transfer):
    with pytest.warns(UserWarning, match="The licence of en.txt, es.txt is not known"):
        nlp, _ = transfer("cym", *TEXTS)
    assert nlp.meta["lang"] == "cy"
    assert {"name": "es.txt", "license": "unknown"} in nlp.meta["sources"]
    assert "unknown" in nlp.meta["license"]
