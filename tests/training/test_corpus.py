import gzip
from collections import Counter
from itertools import islice

import pytest
import spacy
import tiny
from spacy.cli.train import train

from spacy_clbt import ClbtError, format_conllu
from spacy_clbt.pipeline.doc.trees import annotations_of
from spacy_clbt.pipeline.training.corpus import corpus, count_steps, sampler


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data/inner").mkdir(parents=True)
    (tmp_path / "data/es_tiny-ud-train.conllu").write_bytes(tiny.TREEBANK.read_bytes())
    invented = "".join(map(format_conllu, tiny.invented_treebank(80))).encode()
    (tmp_path / "data/inner/mine.conllu.gz").write_bytes(gzip.compress(invented))
    (tmp_path / "data/README.md").write_text("No treebank.")
    return str(tmp_path / "data")


def gold(examples):
    return [sentence for example in examples for sentence in annotations_of(example.reference)]


def test_examples_of_a_folder_know_their_language_and_treebank(folder, tmp_path):
    origins = Counter((s.lang, s.treebank) for s in gold(corpus(folder)(spacy.blank("fi"))))
    assert origins == {("es", "es_tiny"): 5, ("fi", "mine"): 80}
    assert count_steps(folder, epochs=2, words=1) == 2 * 85
    (tmp_path / "empty").mkdir()
    with pytest.raises(ClbtError, match="has no file that ends in"):
        list(corpus(str(tmp_path / "empty"))(spacy.blank("fi")))


@pytest.mark.parametrize(("exponent", "boost"), [(0, 1), (0.5, 1), (1, 1), (1, 4)])
def test_sampler_gives_each_language_its_share_of_the_words(folder, exponent, boost):
    def words(sentences, lang):
        return sum(len(sentence.words) for sentence in sentences if sentence.lang == lang)

    whole = gold(corpus(folder)(spacy.blank("xx")))
    drawn = gold(islice(sampler(folder, exponent, {"es": boost})(spacy.blank("xx")), 5000))
    odds = boost * (words(whole, "es") / words(whole, "xx")) ** exponent
    assert words(drawn, "es") / words(drawn, "xx") == pytest.approx(odds, rel=0.07, abs=0.01)
    small = Counter(sentence.comments for sentence in drawn if sentence.lang == "es")
    assert max(small.values()) - min(small.values()) <= 1
    assert drawn[:20] == gold(
        islice(sampler(folder, exponent, {"es": boost})(spacy.blank("xx")), 20)
    )


def test_spacy_trains_on_the_endless_sampler(encoder, folder, tmp_path):
    more = {
        "paths.train": folder,
        "steps.at_least": 3,
        "steps.epochs": 0,
        "training.max_epochs": -1,
    }
    config = spacy.util.load_config(
        tiny.ROOT / "configs/finetuned.cfg", tiny.overrides(encoder, **more)
    )
    whole = dict(config["corpora"]["train"])
    config["initialize"]["components"] = {"dep_graph": {"corpus": whole}}
    # At this exponent the small treebank, which alone has `obj`, is never drawn.
    config["corpora"]["train"].update({"@readers": "spacy_clbt.sampler.v1", "exponent": 10.0})
    config.to_disk(tmp_path / "endless.cfg", interpolate=False)
    train(tmp_path / "endless.cfg", tmp_path / "out")
    assert "obj" in spacy.load(tmp_path / "out/model-last").get_pipe("dep_graph").labels


def test_folder_names_what_it_passes_over_and_keeps_out_of_hidden_folders(folder, tmp_path):
    for name in ("MORE.CONLL", ".ipynb_checkpoints/copy.conllu"):
        (path := tmp_path / "data" / name).parent.mkdir(exist_ok=True)
        path.write_bytes(tiny.TREEBANK.read_bytes())
    with pytest.warns(match="Passed over in .*: README.md$"):
        assert count_steps(folder, epochs=1, words=1) == 90
