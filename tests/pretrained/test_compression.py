import pytest
import torch

from spacy_clbt.pretrained.compression import compress, decompress


# The least mean squared error of a uniform quantiser on a normal distribution (Max 1960).
@pytest.mark.parametrize(("bits", "error"), [(1, 0.363), (2, 0.119), (3, 0.0374), (4, 0.0115)])
def test_size_and_error_are_those_of_the_bits(bits, error):
    weight = torch.randn(64, 1000, generator=torch.Generator().manual_seed(0))
    weight *= torch.arange(1, 65)[:, None]
    stored = compress({"w": weight}, bits)
    assert stored["w:levels"].nbytes == weight.numel() * bits // 8
    lost = (decompress(stored)["w"] - weight).square().mean(1) / weight.square().mean(1)
    assert float(lost.mean()) == pytest.approx(error, rel=0.1)


def test_eight_bits_keep_any_shape_and_outliers():
    weights = {"cube": torch.arange(105.0).view(3, 5, 7) ** 2, "zero": torch.zeros(2, 3)}
    weights["bias"] = torch.tensor([0.5, -1.0])
    for name, weight in decompress(compress(weights, 8)).items():
        assert torch.allclose(weight, weights[name], atol=float(weights[name].max()) / 250 + 1e-6)
