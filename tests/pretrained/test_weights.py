"""The multilingual recipe in small: from two treebanks to weights, and pipelines from those."""

import codecs
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import spacy
import tiny
import torch
from spacy.util import load_config

from spacy_clbt import ClbtError, format_conllu, read_conllu, transfer_pipeline
from spacy_clbt.decode.arcs import Decoding
from spacy_clbt.nn.word_forming import FormingShape
from spacy_clbt.pipeline.blank import blank_pipeline, word_splitter
from spacy_clbt.pipeline.loading import core_of, parse_gold_words
from spacy_clbt.pipeline.shipped import building
from spacy_clbt.pipeline.shipped.building import build_pipeline
from spacy_clbt.pretrained.weights import Weights, write_weights
from spacy_clbt.ud import Analysis
from spacy_clbt.ud.analysis import graph_of_words
from spacy_clbt.workflow import multilingual_recipe, projected, recipes, training_data
from spacy_clbt.workflow.multilingual_recipe import Stage, TrainingData, run_stage
from spacy_clbt.workflow.staging import stage_assets

GOLD = list(read_conllu(tiny.TREEBANK))


@pytest.fixture(scope="module", autouse=True)
def split_by_rules():
    """The shipped segmenter would be unpacked anew into each test's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(building, "learned_pipeline", lambda code, folder: blank_pipeline(code))
        yield


@pytest.fixture(scope="module")
def project(encoder, tmp_path_factory):
    root = tmp_path_factory.mktemp("recipe")
    shutil.copytree(tiny.SAMPLE, root / "assets/sample")
    stage_assets(root / "assets", root / "assets", "es", "sample", None, "multilingual")
    english = tiny.TREEBANK.read_text().replace("\tPROPN\t_\t_", "\tPROPN\t_\tNumber=Plur")
    (root / "own").mkdir()
    (root / "own/en_tiny-ud-train.conllu").write_text(english * 4)
    other = "".join(map(format_conllu, tiny.invented_treebank(20)))
    (root / "own/fi_made-ud-train.conllu").write_text(other.replace("\tdep\t", "\tdep:odd\t"))
    start = tiny.initialized(
        encoder,
    )
    models = (start.get_pipe_config(name)["model"] for name in ("clbt_word_encoder", "dep_graph"))
    facts = dict(zip(("encoder", "parser"), models, strict=True), batch_size=8, sources=[])
    write_weights(core_of(start), facts, root / "start")
    stage = Stage(150, 60, 0.02, 0, forming=FormingShape(4, 1, 1))
    tags = ["NE=B-PER", "NE=O", "NE=O"]
    names = {"en": [Analysis.of_words(["Ana", "likes", "tea"], misc=tags)]}

    def keep_parses(parser, *arguments):
        parser.decoding = Decoding("en", True)
        (root / "whole.conllu").write_text("".join(map(format_conllu, parser.parse(GOLD))))
        write_weights(parser, *arguments)

    replaced = {
        "Stage": lambda: stage,
        "_CLOSING": multilingual_recipe._CLOSING._replace(steps=40, words=60),
        "listed_treebanks": list,
        "source_sentences": lambda assets: {},
        "projected_trees": lambda *arguments: {"ca": [graph_of_words(["tea"]), GOLD[0]]},
        "write_weights": keep_parses,
    }
    folders = recipes.Folders(root / "configs", root / "assets", root / "corpus", root / "out")
    with pytest.MonkeyPatch.context() as patch, pytest.warns(UserWarning, match="licence of"):
        patch.setattr(recipes, "shipped_weights", partial(Weights, root / "start"))
        patch.setattr(training_data, "sentences_with_names", lambda assets, split: names)
        for name, value in replaced.items():
            patch.setattr(multilingual_recipe, name, value)
        recipes.run_recipe("multilingual", folders, root / "own", -1)
    return root


@pytest.fixture
def weights(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLBT_CACHE", str(tmp_path / "cache"))
    return Weights(shutil.copytree(project / "out/weights", tmp_path / "weights"))


def test_weights_hold_what_has_learned_and_parse_as_the_checkpoint(project, weights):
    stored = (weights.folder / "encoder.safetensors").read_bytes()
    assert (b"layer.1." in stored, b"layer.0." in stored, b"embeddings" in stored) == (1, 0, 0)
    parses = (
        read_conllu(project / "whole.conllu"),
        parse_gold_words(spacy.load(project / "out/model-last"), GOLD),
    )
    arcs = ([(w.head, w.deprel, w.feats) for graph in own for w in graph.words] for own in parses)
    same = [before == after for before, after in zip(*arcs, strict=True)]
    assert sum(same) > 0.9 * len(same)


def test_stage_learns_names_and_shifts_only_the_pieces_that_it_read(weights):
    parser = weights.parser("en")
    (parsed,) = parser.parse([graph_of_words(["Ana", "likes", "tea"])])
    assert [word.misc for word in parsed.words] == ["NE=B-PER", None, None]
    (encoder,) = parser.encoders.values()
    pieces = list(map(encoder.pieces.tokenizer.token_to_id, ["ana", "##9"]))
    assert encoder.transformer.forming.shifts.weight[pieces].any(1).tolist() == [True, False]
    forming = encoder.transformer.forming
    assert forming.shape.languages == ["en", "fi"]  # XLM-R knows ca.
    assert forming.shape.contexts.keys() == {"ca", "en", "fi"}
    assert forming.languages.weight.any(1).tolist() == [False, True, True]
    assert (weights.manifest["languages"], weights.manifest["projected"]) == (["en", "fi"], ["ca"])


def test_next_stage_goes_on_from_the_weights_and_drops_a_treebank_that_is_gone(weights, tmp_path):
    english = [Analysis.of(graph).but(lang="en") for graph in GOLD]
    data = TrainingData({"en": english}, {}, {})
    later = run_stage(weights, data, [], Stage(2, 60, 1e-5), tmp_path / "next")
    assert later.manifest["languages"] == ["en"]
    before, after = (own.encoder().transformer.forming.shifts.weight for own in (weights, later))
    assert 0 < (after - before).float().norm() < 0.2 * before.float().norm()
    (parsed,) = later.parser("en").parse([graph_of_words(["Ana", "likes", "tea"])])
    assert parsed.words[0].misc == "NE=B-PER"


@pytest.mark.parametrize("is_known", [True, False])
def test_translations_vote_on_the_trees_of_a_language(weights, tmp_path, monkeypatch, is_known):
    """Each voter is English, and the language is English in capitals or in a cipher."""
    lines = (tiny.SAMPLE / "en.txt").read_text(encoding="utf-8")
    texts = {"en": lines, "gl": lines.upper() if is_known else codecs.encode(lines, "rot13")}
    monkeypatch.setattr(projected, "facts", lambda: {"projected": {"gl": "en"}, "ntrex": texts})
    monkeypatch.setattr(projected, "parallel_lines", lambda lang, _: texts[lang].splitlines())
    monkeypatch.setattr(projected, "learned_pipeline", lambda lang: blank_pipeline("en"))
    trees = projected.projected_trees(weights, tmp_path, tmp_path / "out")["gl"]
    back = str.lower if is_known else partial(codecs.encode, encoding="rot13")
    originals = {line.lower().replace(" ", ""): line for line in lines.splitlines()}
    split, pairs = word_splitter(blank_pipeline("en"), False), []
    for tree in trees:
        words = split(originals[back("".join(word.form for word in tree.words)).lower()])
        if len(words) == len(tree.words):
            (wanted,) = weights.parser("en").parse([graph_of_words(words)])
            pairs += zip(tree.words, wanted.words, strict=True)
    agree = [own.head == wanted.head for own, wanted in pairs if own.head is not None]
    assert len(trees) == 280  # Of 300 lines, each fifteenth is held out.
    assert sum(agree) > 0.8 * len(agree) > 0.4 * len(pairs)


def test_languages_share_one_encoder_and_keep_their_conventions(weights, tmp_path):
    english, finnish, galician = (build_pipeline(code, weights) for code in ("en", "fi", "gl"))
    assert len(list((tmp_path / "cache").glob("encoder-*/*.safetensors"))) == 1
    assert [nlp.meta["zero_shot"] for nlp in (english, finnish, galician)] == [False, False, True]
    assert ["dep:odd" in nlp.get_pipe("dep_graph").labels for nlp in (english, finnish)] == [0, 1]
    assert [str(nlp("Ana likes tea")[0].morph) for nlp in (english, finnish)] == ["Number=Plur", ""]


def test_feature_goes_only_to_the_tags_that_have_it_in_the_treebanks(weights):
    head = build_pipeline("en", weights).get_pipe("dep_graph").network.heads["features"]
    words = Analysis.of_words(["Ana", "tea"], upos=["PROPN", "NOUN"])
    feats = [head.label(words, ["Number=Plur"] * 2, Decoding(lang)).feats for lang in ("en", "gl")]
    assert feats == [["Number=Plur", None]] * 2


def test_calibration_goes_by_the_kind_of_language(weights):
    kinds = {"source": {"slope": 1, "shift": 0}, "unseen": {"slope": 0, "shift": 0}}
    lines = {"weights": weights.digest, "kinds": kinds}
    (weights.folder / "calibration.json").write_text(json.dumps(lines))
    docs = (build_pipeline(lang, weights)("Ana likes tea") for lang in ("en", "gl"))
    english, galician = ({n.head_probability for n in doc._.dep_graph.nodes} for doc in docs)
    assert galician == {0.5} != english


@pytest.mark.filterwarnings("ignore:Too few", "ignore:The encoder hardly")
@pytest.mark.parametrize("is_known", [True, False])
def test_transfer_chooses_its_way_by_what_the_encoder_knows(weights, tmp_path, is_known):
    """The tiny encoder ignores case, but a cipher of English is new to it."""
    lines = (tiny.SAMPLE / "en.txt").read_text(encoding="utf-8").splitlines()
    translate = str.upper if is_known else partial(codecs.encode, encoding="rot13")
    (plain := tmp_path / "plain.txt").write_text(translate("\n\n".join(lines[:7])))
    source = build_pipeline("en", weights)
    pairs, stored = [(line, translate(line)) for line in lines], source.to_bytes()
    nlp = transfer_pipeline(source, "gl", pairs, unlabeled=plain)
    *_, used, way, estimate = nlp.meta["transfer"]["report"]
    assert used == "Plain sentences: 7 used"
    assert way.endswith("self-trained." if is_known else "learned projected trees.")
    assert re.search(r"30 held-out pairs: \d+ to \d+", estimate)
    tables = [
        own.get_pipe("clbt_word_encoder").encoder.transformer.get_input_embeddings().weight
        for own in (source, nlp)
    ]
    assert torch.equal(*tables) == is_known
    assert source.to_bytes() == stored
    nlp.to_disk(tmp_path / "gl")
    texts = [
        own(translate("Ana likes tea."))._.conllu for own in (nlp, spacy.load(tmp_path / "gl"))
    ]
    assert texts[0] == texts[1]


def test_damaged_cache_is_made_again_and_damaged_weights_are_refused(weights, tmp_path):
    parsed = build_pipeline("en", weights)("Ana likes tea")._.conllu
    (cached,) = (tmp_path / "cache").glob("encoder-*/*.safetensors")
    whole = cached.read_bytes()
    for damaged in (whole[:-9], whole[: len(whole) // 2].ljust(len(whole), b"\0")):
        cached.write_bytes(damaged)
        assert build_pipeline("en", weights)("Ana likes tea")._.conllu == parsed
        assert cached.read_bytes() == whole
    (weights.folder / "parser.safetensors").write_bytes(b"cut")
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(ClbtError, match=r"parser\.safetensors is damaged"):
        build_pipeline("en", weights)


def test_two_first_uses_at_once_unpack_once(weights, capsys):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(build_pipeline, ["en", "en"], [weights] * 2)
    assert re.findall(r"Unpacking the (\w+)", capsys.readouterr().err) == ["parser", "encoder"]
    assert first("Ana likes tea")._.conllu == second("Ana likes tea")._.conllu


def test_cache_that_cannot_be_written_names_the_variable(weights, tmp_path, monkeypatch):
    monkeypatch.setenv("CLBT_CACHE", str(weights.folder / "manifest.json/cache"))
    with pytest.raises(ClbtError, match="Name another folder in CLBT_CACHE"):
        build_pipeline("en", weights)


def test_scores_of_other_weights_are_not_shown(weights):
    for digest, shown in [(weights.digest, {"LAS": 50}), ("other", None)]:
        scores = {"weights": digest, "languages": {"en": {"LAS": 50}}}
        (weights.folder / "scores.json").write_text(json.dumps(scores))
        assert build_pipeline("en", Weights(weights.folder)).meta.get("scores") == shown


def test_recipe_on_the_sample_alone_is_a_demonstration(clbt, encoder, project, tmp_path):
    config = load_config(
        tiny.ROOT / "configs/finetuned.cfg", tiny.overrides(encoder, **{"steps.at_least": 2})
    )
    config.to_disk(tmp_path / "finetuned.cfg", interpolate=False)
    for split in ("train", "dev"):
        clbt("convert", tiny.TREEBANK, tmp_path / f"corpus/{split}.spacy", "--lang", "en")
    out = tmp_path / "out"
    options = ["--corpus", tmp_path / "corpus", "--assets", project / "assets", "-o", out]
    assert (
        "are: pretrained, finetuned" in clbt("recipe", "x", "--configs", tmp_path, *options).error
    )
    assert clbt("recipe", "finetuned", "--configs", tmp_path, *options).error is None
    clbt("assemble", out / "model-last", "-o", tmp_path / "en", "--credits", out / "credits.json")
    with pytest.warns(UserWarning, match="DEMONSTRATION"):
        spacy.load(tmp_path / "en")
