import os
import weakref
from itertools import repeat

import pytest
import torch

from spacy_clbt import ClbtError
from spacy_clbt.nn.least_squares import Sums
from spacy_clbt.transfer import MapKind
from spacy_clbt.transfer.maps.fitting import fit_map
from spacy_clbt.transfer.maps.linking import Linked
from spacy_clbt.transfer.maps.methods import fit_by_descent, fit_shrunk, read_map
from spacy_clbt.transfer.parallel import Pair
from spacy_clbt.workflow.assets import find_assets


def rotation(rows, columns):
    torch.manual_seed(0)
    return torch.nn.init.orthogonal_(torch.empty(rows, columns))


def batches(weight, count, size=50):
    """Pairs of four words, in reverse order, whose vectors `weight` relates exactly."""
    for b in range(count):
        batch = []
        for i in range(size):
            target, words = torch.randn(4, weight.shape[1]), [f"{b}.{i}.{k}" for k in range(4)]
            links = [(3 - k, k) for k in range(4)]
            batch.append(Linked(Pair(words, words), (target @ weight.T).flip(0), target, links))
        yield batch


@pytest.mark.parametrize("kind", [MapKind.svd, MapKind.ridge])
@pytest.mark.parametrize("shape", [(8, 8), (8, 5)])
def test_planted_map_is_found(kind, shape):
    planted = rotation(*shape)
    weight, report = fit_map(batches(planted, 40), kind)
    torch.testing.assert_close(weight, planted, atol=0.05, rtol=0)
    assert report[:3] == (2000, 1.0, 200)
    assert report.after > 0.9
    assert report.before is None if shape == (8, 5) else report.before < 0.1


def test_descent_is_adam_on_the_mean_squared_distance():
    torch.manual_seed(0)
    x, y = torch.randn(30, 4), torch.randn(30, 3)
    expected = torch.eye(3, 4, requires_grad=True)
    adam = torch.optim.Adam([expected], lr=0.001, weight_decay=0.01)
    for _ in range(50):
        adam.zero_grad()
        (x @ expected.T - y).square().sum(1).mean().backward()
        adam.step()
    torch.testing.assert_close(fit_by_descent(repeat(Sums.of(x, y)), None, 50), expected.detach())


def test_descent_learns_a_map_that_is_no_rotation():
    planted = torch.eye(6) + 0.2 * rotation(6, 6)
    torch.testing.assert_close(
        fit_map(batches(planted, 4), MapKind.gd)[0], planted, atol=0.02, rtol=0
    )


def test_shrunk_map_is_a_rotation_nearer_the_identity_the_scarcer_the_links():
    planted, x = rotation(8, 8), torch.randn(1000, 8)
    maps = [fit_shrunk(Sums.of(x[:n], x[:n] @ planted.T)) for n in (3, 1000)]
    torch.testing.assert_close(maps[1] @ maps[1].T, torch.eye(8), atol=1e-5, rtol=0)
    few, many, full = ((weight - torch.eye(8)).norm() for weight in (*maps, planted))
    assert few < 0.3 < many < full


@pytest.mark.parametrize("kind", ["shrunk", "svd", "ridge", "gd"])
def test_one_pair_gives_a_warning_and_a_finite_map(kind):
    with pytest.warns(UserWarning, match="Too few sentence pairs: 1 gave 4"):
        weight, report = fit_map(batches(rotation(8, 8), 1, size=1), MapKind(kind))
    assert weight.isfinite().all()
    assert "not measured" in report.lines()[-1]


@pytest.mark.parametrize("kind", [MapKind.svd, MapKind.gd])
def test_fit_lets_go_of_each_batch(kind):
    seen, alive = [], []

    def watched():
        for batch in batches(rotation(4, 4), 30):
            seen.extend(weakref.ref(item.target) for item in batch)
            alive.append(sum(ref() is not None for ref in seen))
            yield batch

    fit_map(watched(), kind)
    assert max(alive) <= 2 * 50


def test_pickled_code_is_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": MakesFolder()}, tmp_path / "map.pkl")
    with pytest.raises(ClbtError, match="is not a map"):
        read_map(tmp_path / "map.pkl")
    assert not (tmp_path / "ran").exists()


def test_authors_svd_map_is_read_as_a_rotation(mirror):
    weight = read_map(mirror / find_assets("*/svd.es-en/*")[0])
    torch.testing.assert_close(weight @ weight.T, torch.eye(768), atol=1e-3, rtol=0)
