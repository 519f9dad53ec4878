import shutil

import numpy as np
import pytest
import spacy
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_clbt.core.encoder_io import load_pretrained
from spacy_clbt.nn.split_table import SplitTable
from spacy_clbt.pipeline.architectures.networks import word_encoder
from spacy_clbt.pipeline.components.word_encoder import WordEncoderPipe
from spacy_clbt.pipeline.shipped.scripts import able_to_read
from spacy_clbt.workflow.slimming import _foreign_letters, slim_pipeline

XLMR = "FacebookAI/xlm-roberta-base"
OWN = ["Zoë's", "naïve", "quokkas", "cost", "€3", "😀"]
OTHER = ["Жирафы", "медленно", "пережёвывают", "树叶"]


@given(st.integers(0, 1000))
def test_rows_are_exact_or_near(seed):
    draw = np.random.default_rng(seed)
    table = (draw.normal(0, 30, (9, 400)).clip(-127, 127)).astype(np.int8)
    scale, is_exact = (
        draw.uniform(0.01, 1, (9, 1)).astype(np.float16),
        draw.random(9) < seed % 3 / 2,
    )
    split, pieces = SplitTable.of(table, scale, is_exact), draw.integers(0, 9, 20)
    found, wanted = split.rows(pieces) * split.scale[pieces], table[pieces] * scale[pieces]
    errors = np.linalg.norm(np.float32(found - wanted), axis=1) / np.linalg.norm(
        np.float32(wanted), axis=1
    )
    assert ((errors == 0) == is_exact[pieces]).all()
    assert errors.max() < 0.3


@pytest.mark.parametrize(
    ("lang", "own", "other"),
    [("ja", "本をカー3", "a"), ("sr", "čж", "λ"), ("pt_br", "ã,", "ж"), ("grc", "λ", "a")],
)
def test_scripts(lang, own, other):
    assert _foreign_letters(lang).findall(own + other) == [other]
    assert _foreign_letters("xx") is _foreign_letters("qqq") is None


def test_own_script_is_encoded_as_before_and_another_nearly(tmp_path, monkeypatch):
    def pipe():
        return WordEncoderPipe(None, word_encoder(XLMR, [1]), "encoder", False)

    def vectors(name):
        return pipe().from_disk(tmp_path / name / "encoder").model.predict([OWN, OTHER])

    (whole := pipe()).set_encoder(load_pretrained(XLMR, [1]))
    whole.encoder.quantize_table()
    whole.to_disk(tmp_path / "whole/encoder")
    slim_pipeline(shutil.copytree(tmp_path / "whole", tmp_path / "slim"), "en")
    slim_pipeline(tmp_path / "slim", "ru")  # A second time changes nothing.
    sizes = [
        (tmp_path / n / "encoder/weights.safetensors").stat().st_size for n in ("slim", "whole")
    ]
    assert sizes[0] < 0.8 * sizes[1]
    for precision in ("fp32", "int8"):
        monkeypatch.setenv("CLBT_PRECISION", precision)
        before, after = vectors("whole"), vectors("slim")
        assert torch.equal(before[0], after[0])
        assert 0 < (before[1] - after[1]).norm() < 0.2 * before[1].norm()

    # A checkpoint cannot take this table from the base model.
    (learner := pipe().from_disk(tmp_path / "slim/encoder")).omit_frozen = True
    learner.to_disk(tmp_path / "checkpoint/encoder")
    monkeypatch.setenv("CLBT_PRECISION", "fp32")
    assert torch.equal(vectors("checkpoint")[1], vectors("slim")[1])


def test_wheel_gets_its_exact_rows_back_for_another_script(tmp_path):
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("clbt_word_encoder", config={"model": {"name": XLMR, "layers": [1]}})
    pipe.initialize(list, nlp=nlp)
    assert [source["name"] for source in nlp.meta["sources"]] == ["XLM-RoBERTa base"]
    pipe.encoder.quantize_table()
    nlp.to_disk(tmp_path)
    (wanted,) = spacy.load(tmp_path).get_pipe(pipe.name).model.predict([OTHER])
    slim_pipeline(tmp_path, "en")
    slim = spacy.load(tmp_path)
    assert able_to_read(slim, "fr") is slim
    exact, coarse = (
        n.get_pipe(pipe.name).model.predict([OTHER])[0] for n in (able_to_read(slim, "ru"), slim)
    )
    assert torch.equal(exact, wanted)
    assert not torch.equal(coarse, wanted)
