import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModel, AutoTokenizer

from spacy_clbt import ClbtError
from spacy_clbt.batching import batch_by_length
from spacy_clbt.core.encoder_io import dump_encoder, load_pretrained, restore_checkpoint
from spacy_clbt.nn.layers import BiLSTM, FastDropout
from spacy_clbt.nn.readers import PackedReader, PaddedReader
from spacy_clbt.pipeline.stored_encoder import StoredEncoder

XLMR = "FacebookAI/xlm-roberta-base"
SENTENCES = [["Ana", "do", "n't", "unbelievably"], ["tea"], ["books"] * 150]


@pytest.fixture
def model(encoder):
    return load_pretrained(encoder, [1, 2])


@pytest.fixture(scope="module")
def xlmr():
    return load_pretrained(XLMR, [1])


def test_vectors_are_the_first_pieces_of_the_chosen_layers(encoder, model):
    words = SENTENCES[0]
    inputs = AutoTokenizer.from_pretrained(encoder)(
        words, is_split_into_words=True, return_tensors="pt"
    )
    states = AutoModel.from_pretrained(encoder)(**inputs, output_hidden_states=True).hidden_states
    first = [inputs.word_ids().index(i) for i in range(len(words))]
    expected = torch.cat([states[1][0, first], states[2][0, first]], -1)
    torch.testing.assert_close(model.predict(SENTENCES)[0], expected, atol=5e-3, rtol=0)
    assert len(model.transformer.encoder.layer) == 2


@pytest.mark.parametrize("name", ["model", "xlmr"])
def test_packed_rows_give_the_vectors_and_gradients_of_the_model_itself(request, name):
    model, results = request.getfixturevalue(name), []
    windows = [w for words in model.pieces.split(SENTENCES) for w in model.pieces.windows(words)]
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    for reader in (PackedReader, PaddedReader):
        vectors = reader(model.transformer.eval(), model.layers).read(windows)
        results.append((vectors, torch.autograd.grad(vectors.sin().mean(), weights)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


def test_windows_read_each_word_once(model):
    @given(st.lists(st.integers(1, 24), min_size=1, max_size=60))
    def check(lengths):
        words = [[1000 + i] + [7] * (length - 1) for i, length in enumerate(lengths)]
        windows = model.pieces.windows(words)
        assert [w.pieces[i] for w in windows for i in w.read] == [word[0] for word in words]
        assert max(len(window.pieces) for window in windows) <= 64

    check()


def test_real_tokenizer_gives_every_word_ordinary_pieces(xlmr):
    words = [
        "<s>",
        "</s>",
        "<pad>",
        "<mask>",
        "\u200b",
        "\x07",
        "ab-" * 900,
        ",",
        "cafe\u0301",
        "café",
    ]
    (pieces,) = xlmr.pieces.split([words])
    assert all(pieces)
    assert {piece for word in pieces for piece in word}.isdisjoint({0, 1, 2, 250001})
    assert pieces[7] == [xlmr.pieces.tokenizer.token_to_id(",")]
    assert pieces[8] == pieces[9]


def test_bf16_is_close_to_fp32_and_follows_the_weights(model, monkeypatch):
    exact = model.predict(SENTENCES)[0]
    monkeypatch.setenv("CLBT_PRECISION", "bf16")
    rounded = model.predict(SENTENCES)[0]
    assert rounded.dtype == torch.float32
    assert 0 < (rounded - exact).abs().max() < 0.05
    model.transformer.encoder.layer[0].output.dense.weight.data *= 200
    model.weights_changed()
    assert (model.predict(SENTENCES)[0] - exact).abs().max() > 0.5


def test_checkpoint_notices_a_changed_base_model(encoder, model, tmp_path):
    from tiny import make_encoder

    files = dump_encoder(model, omit_frozen=True)
    assert b"word_embeddings" not in files["weights.safetensors"]
    assert restore_checkpoint(files, encoder).fingerprint == model.fingerprint
    with pytest.raises(ClbtError, match="has changed"):
        restore_checkpoint(files, make_encoder(tmp_path, seed=1))


def test_checkpoint_of_a_sentencepiece_model_is_restored(xlmr):
    assert restore_checkpoint(dump_encoder(xlmr, True), XLMR).fingerprint == xlmr.fingerprint


def test_missing_layers_and_models_are_explained(encoder, tmp_path):
    with pytest.raises(ClbtError, match="has layers 0 to 3"):
        load_pretrained(encoder, [4])
    with pytest.raises(ClbtError, match="Cannot load the encoder"):
        load_pretrained(str(tmp_path), [1])


def test_cache_encodes_once_and_rebuilds_a_cut_off_file(encoder, model, tmp_path, monkeypatch):
    expected, predict, calls = model.predict(SENTENCES), model.predict, []
    monkeypatch.setattr(model, "predict", lambda s: calls.append(len(s)) or predict(s))
    model.cached_in(tmp_path).fill(SENTENCES[:2])
    torch.testing.assert_close(
        model.cached_in(tmp_path).read(SENTENCES), expected, atol=3e-3, rtol=0
    )
    assert calls == [2, 1]
    for path in tmp_path.rglob("*.safetensors"):
        path.write_bytes(path.read_bytes()[:-1])
    torch.testing.assert_close(
        model.cached_in(tmp_path).read(SENTENCES), expected, atol=3e-3, rtol=0
    )
    assert calls == [2, 1, 3]
    other = load_pretrained(encoder, [2]).cached_in(tmp_path)
    assert other.read(SENTENCES)[1].shape == (1, 32)


@given(st.lists(st.integers(1, 60)), st.integers(0, 20))
def test_batches_keep_to_their_budget(lengths, slack):
    batches = list(batch_by_length(lengths, 50, slack))
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    for batch in batches:
        padded = len(batch) * max(lengths[i] for i in batch)
        assert padded <= 50 or len(batch) == 1
        assert not slack or padded - sum(lengths[i] for i in batch) <= slack


def test_bilstm_equals_torchs_on_the_unpadded_sentence():
    ours, theirs = BiLSTM(4, 3, 1, 0), torch.nn.LSTM(4, 3, batch_first=True, bidirectional=True)
    backward = {f"{name}_reverse": w for name, w in ours.backwards[0].state_dict().items()}
    theirs.load_state_dict(ours.forwards[0].state_dict() | backward)
    inputs = torch.randn(2, 5, 4, generator=torch.manual_seed(0))
    torch.testing.assert_close(ours(inputs, torch.tensor([5, 3]))[1, :3], theirs(inputs[1, :3])[0])


def test_fast_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = FastDropout(0.25)(torch.ones(333, 301))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("precision", ["fp32", "auto"])
@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_long_sentence_keeps_to_the_encoders_positions(
    encoder, tmp_path, kind, precision, monkeypatch
):
    monkeypatch.setenv("CLBT_PRECISION", precision)
    AutoTokenizer.from_pretrained(encoder, model_max_length=512).save_pretrained(tmp_path)
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "vocab_size": 200}
    config = AutoConfig.for_model(kind, num_hidden_layers=1, max_position_embeddings=128, **shape)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    model = load_pretrained(str(tmp_path), [1])
    for one in (model, StoredEncoder(dump_encoder(model, False), False).built()):
        assert one.predict([["books"] * 400])[0].shape == (400, 8)
        assert len(one.pieces.windows([[7]] * 400)[0].pieces) == (128 if kind == "bert" else 126)


def test_each_precision_has_a_cache_of_its_own(model, tmp_path, monkeypatch):
    found = []
    for precision in ("bf16", "fp32"):
        monkeypatch.setenv("CLBT_PRECISION", precision)
        found.append(model.cached_in(tmp_path).read(SENTENCES)[0])
        assert torch.equal(found[-1], model.predict(SENTENCES)[0].half().float())
    assert not torch.equal(*found)
